"""Converts an attached image, or a tool's, to a format and size that every model API accepts and a chat can store.

A decoded photo takes tens of megabytes, so this runs in a child process.
"""

import base64
import io
from typing import Any

from PIL import ExifTags, Image, ImageFile, ImageOps

from vitrina.agent.errors import ToolError

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
SIDE = 1568  # The APIs scale anything larger down themselves.
PIXELS = 40_000_000
STRIP_PIXELS = 100_000


def run(source: str | bytes, most_bytes: int) -> dict[str, Any]:
    """Return an upright, opaque copy without metadata (such as a photo's location), and a note on how it was read.

    `source` is a file's path or its content.
    """
    too_large = ToolError(f"The image has over {PIXELS // 1_000_000} million pixels. Scale it down.")
    try:
        with _opened(source) as original:
            size = original.size
            original.draft("RGB", _fitted(original.size, SIDE))  # A JPEG can be decoded small, whatever its size.
            if original.width * original.height > PIXELS:
                raise too_large
            sideways = original.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            width, height = size[::-1] if sideways else size
            how = f"a {original.format} image of {width} × {height} pixels"
            if getattr(original, "n_frames", 1) > 1:
                how += ", first frame only"
            picture = _narrowed(original)
            picture.getexif().update(original.getexif())
            original.close()  # Leaving the block would not free its pixels.
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError, SyntaxError, ValueError, EOFError:
        raise ToolError("The image is damaged, or is not what its name says. Export it as JPEG or PNG.") from None

    picture = ImageOps.exif_transpose(picture)
    side = SIDE
    ways = [("JPEG", 85), ("JPEG", 55)]  # Small print survives a lower quality better than it does fewer pixels.
    if original.format != "JPEG":
        ways.insert(0, ("PNG", 0))
    while True:
        picture.thumbnail((side, side))
        picture.info.clear()
        scaled = f", scaled to {picture.width} × {picture.height}" if max(picture.size) < max(size) else ""
        for kind, quality in ways:
            saved = io.BytesIO()
            picture.save(saved, kind, quality=quality)
            if saved.tell() <= most_bytes:
                data = base64.b64encode(saved.getvalue()).decode()
                return {"media_type": f"image/{kind.lower()}", "data": data, "how": how + scaled}
        side = max(picture.size) * 3 // 4


def _opened(source: str | bytes) -> Image.Image:
    """Like a browser, this overlooks a wrong checksum on a PNG's metadata. Damaged pixels still fail, once read."""
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def _fitted(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _narrowed(original: Image.Image) -> Image.Image:
    """Return the image on white, at about its final size. It goes strip by strip, as a full-size copy may not fit."""
    width, height = original.size
    factor = max(1, round(max(width, height) / SIDE))
    size = _fitted(original.size, SIDE)
    flat = Image.new("RGB", size, "white")
    rows = max(1, STRIP_PIXELS // (width * factor))
    scale, margin = height / size[1], 2 * factor + 2  # The filter looks at the rows around a strip too.
    for top in range(0, size[1], rows):
        bottom = min(top + rows, size[1])
        above = max(0, int(top * scale) - margin)
        strip = original.crop((0, above, width, min(height, int(bottom * scale) + margin)))
        if strip.mode.startswith("I;16"):  # Converting would clip it to white.
            strip = strip.convert("I").point(lambda value: value / 256)
        box = 0, top * scale - above, width, min(strip.height, bottom * scale - above)
        strip = strip.convert("RGBA").resize((size[0], bottom - top), box=box)
        flat.paste(strip, (0, top), strip)
    return flat
