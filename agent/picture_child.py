"""The child process of pictures.py. It reads an image, and writes a small enough PNG or JPEG, or fails."""

import io
import sys

from PIL import Image, ImageOps


def fitted(content: bytes, side: int, most_bytes: int) -> bytes:
    """An upright copy without metadata, on white: a transparent plot would vanish in the dark theme."""
    original = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP"))
    original.draft("RGB", (side, side))  # A JPEG can be decoded small, whatever its size.
    picture: Image.Image = original
    if picture.mode.startswith("I;16"):  # Converting would clip it to white.
        picture = picture.convert("I").point(lambda value: value / 256)
    if picture.mode != "RGB":
        picture = picture.convert("RGBA")
    picture.thumbnail((side, side))
    picture = ImageOps.exif_transpose(picture)
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    while True:
        for kind in ("JPEG",) if original.format == "JPEG" else ("PNG", "JPEG"):
            saved = io.BytesIO()
            flat.save(saved, kind, quality=85)
            if saved.tell() <= most_bytes:
                return saved.getvalue()
        flat.thumbnail((max(flat.size) * 3 // 4,) * 2)


if __name__ == "__main__":
    side, most_bytes, memory = map(int, sys.argv[1:])
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    sys.stdout.buffer.write(fitted(sys.stdin.buffer.read(), side, most_bytes))
