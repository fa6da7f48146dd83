"""Converts an attached image to a format and size that every model API accepts and that a chat can store."""

import base64
import io

from vitrina import Image, ToolError

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
SIDE = 1568  # The APIs scale anything larger down themselves.
STORED_BYTES = 500_000
PIXELS = 40_000_000


def prepare(data: bytes) -> tuple[Image, str]:
    """Return an upright, opaque copy without metadata (such as a photo's location), and a note on how it was read."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    too_large = ToolError(f"The image has over {PIXELS // 1_000_000} million pixels. Scale it down.")
    try:
        with Pillow.open(io.BytesIO(data), formats=FORMATS) as original:
            how = f"a {original.format} image of {original.width} × {original.height} pixels"
            if getattr(original, "n_frames", 1) > 1:
                how += ", first frame only"
            size = original.size
            original.draft("RGB", (SIDE, SIDE))  # A JPEG can be decoded small, whatever its size.
            if original.width * original.height > PIXELS:
                raise too_large
            picture = ImageOps.exif_transpose(original)
            if picture.mode.startswith("I;16"):  # Converting would clip it to white.
                picture = picture.convert("I").point(lambda value: value / 256)
            picture = picture.convert("RGBA")
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise ToolError("The image is damaged, or is not what its name says. Export it as JPEG or PNG.") from None

    side = SIDE
    kinds = ["JPEG"] if original.format == "JPEG" else ["PNG", "JPEG"]  # PNG keeps small print sharp.
    while True:
        picture.thumbnail((side, side))
        flat = Pillow.new("RGB", picture.size, "white")
        flat.paste(picture, mask=picture)
        scaled = f", scaled to {flat.width} × {flat.height}" if max(flat.size) < max(size) else ""
        for kind in kinds:
            saved = io.BytesIO()
            flat.save(saved, kind, quality=85)
            if saved.tell() <= STORED_BYTES:
                encoded = base64.b64encode(saved.getvalue()).decode()
                return Image("image/png" if kind == "PNG" else "image/jpeg", encoded), how + scaled
        side = max(flat.size) * 3 // 4
