"""The pictures in a tool's result: finding them, and making each one an image that every model API accepts."""

import base64
import io
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any

from vitrina.agent.displays import Display, Image, Note
from vitrina.agent.errors import ToolError
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.programs import run_in_child
from vitrina.agent.tool import Output

MOST_IMAGES = 10
SIDE = 1568  # The APIs scale anything larger down themselves.
FIGURE_DPI = 144
FITTER = "vitrina.agent.image_fitting"
FITTER_SECONDS = 60
SIGNATURES: dict[Any, bytes] = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
}


def media_type(content: bytes | bytearray | memoryview) -> Any:
    """Recognise an image by its first bytes, since labels can be wrong. SVG is left out, as it can hold scripts."""
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, content)), None)


def picture_in(value: Any, class_names: Collection[str]) -> object | None:
    """The picture that a value is or, like a plot's axes, belongs to."""
    if "matplotlib.Artist" in class_names:
        return value.get_figure(root=True)  # type: ignore[no-any-return]
    if "seaborn._BaseGrid" in class_names:
        return value.figure  # type: ignore[no-any-return]
    is_image_file = isinstance(value, bytes | bytearray) and media_type(value)
    return value if is_image_file or isinstance(value, Image) or "PIL.Image" in class_names else None


def as_image(picture: Any) -> Image:
    """An image of what `picture_in` found. It may not be fit for a model yet."""
    if isinstance(picture, Image):
        return picture
    if isinstance(picture, bytes | bytearray):
        return Image(media_type(picture), base64.b64encode(picture).decode())
    file = io.BytesIO()
    if hasattr(picture, "savefig"):
        dpi = min(FIGURE_DPI, SIDE / max(picture.get_size_inches()))
        picture.savefig(file, format="png", dpi=dpi, bbox_inches="tight")  # as a notebook does, so no label is clipped
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(picture)  # or it would keep every call's figure for good
    else:
        in_png = picture.mode in ("1", "L", "LA", "P", "I;16", "RGB", "RGBA")
        (picture if in_png else picture.convert("RGB")).save(file, "PNG", compress_level=1, exif=picture.getexif())
    return as_image(file.getvalue())


def mention(number: int) -> str:
    """What stands for an image in a result's text."""
    return f"[Image {number}]"


async def fit_for_models(output: Output, access: Access) -> Output:
    """The output with each of its images made acceptable, or else left out with a note that says so."""
    displays: list[Display] = []
    notes: list[str] = []
    number = shown = 0
    for display in output.displays:
        if display.kind != "image":
            displays.append(display)
            continue
        number += 1
        if number <= MOST_IMAGES and (image := await _fitted(display, access)):
            displays.append(image)
            shown += 1
        elif number <= MOST_IMAGES:
            notes.append(f"Image {number} was left out, as it is damaged or too large.")
    if not number:
        return output
    if number > MOST_IMAGES:
        notes.append(f"Only the first {MOST_IMAGES} of {number:,} images were kept.")
    displays += map(Note, notes)
    if shown:
        images = "this image" if shown == 1 else f"these {shown} images"
        notes.append(f"The person can see {images}. So can you, but only if you take images.")
    return Output(f"{output.text}\n\n[{' '.join(notes)}]", *displays, effects=output.effects)


async def _fitted(image: Image, access: Access) -> Image | None:
    """Only decoding shows that an image is sound. A small file can take much memory, so a child process does that."""
    with TemporaryFile() as file, suppress(ValueError, ToolError, TimeoutError, MemoryError, ChildProcessError):
        await in_thread(lambda: file.write(base64.b64decode(image.data)))
        fitted = await run_in_child(FITTER, {"most_bytes": limits.IMAGE_BYTES}, access, FITTER_SECONDS, file)
        return Image(fitted["media_type"], fitted["data"])
    return None
