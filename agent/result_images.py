"""Which of the tools' images go to the model. Every request repeats the whole chat, so only the newest can."""

import base64
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from vitrina.agent.displays import Image
from vitrina.agent.transcript import Result

# These are within the limits of Anthropic, OpenAI and Bedrock. Sizes are of the base64 text.
MOST_IMAGES = 20
ALL_CHARACTERS = 12_000_000
IMAGE_CHARACTERS = 5_000_000
LONGEST_SIDE = 8000

JPEG_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
JPEG_SEGMENTS = 100


def with_newest_images(results: Sequence[Result], most: int, model_sees: bool) -> list[Result]:
    """The results with at most `most` images in all. A result that loses any says so in its text."""
    places, characters = min(most, MOST_IMAGES), ALL_CHARACTERS
    sent = []
    for result in reversed(results):
        kept, why = [], ""
        for image in result.images:
            if not model_sees:
                why = "this model cannot see images"
            elif result.status != "done":  # Claude refuses an error that holds an image.
                why = "the call failed"
            elif places <= 0 or characters < min(len(image.data), IMAGE_CHARACTERS):
                why, places = "the request has no room for more", 0
            elif len(image.data) > IMAGE_CHARACTERS or max(size_in_header(image) or (0, 0)) > LONGEST_SIDE:
                why = "too large to send"
            else:
                kept.append(image)
                places, characters = places - 1, characters - len(image.data)
        if why:
            note = f"[Images left out: {len(result.images) - len(kept)} of {len(result.images)} ({why}).]"
            result = replace(result, text=f"{result.text}\n\n{note}".lstrip(), displays=tuple(kept))
        sent.append(result)
    return sent[::-1]


def size_in_header(image: Image) -> tuple[int, int] | None:
    """The width and height in a PNG's or JPEG's header. No pixel is decoded."""
    with suppress(ValueError, struct.error):
        data = base64.b64decode(image.data)
        if data.startswith(b"\x89PNG") and data[12:16] == b"IHDR":
            width, height = struct.unpack_from(">II", data, 16)
            return width, height
        at = 2
        for _ in range(JPEG_SEGMENTS if data.startswith(b"\xff\xd8") else 0):
            start, kind, length, height, width = struct.unpack_from(">BBHxHH", data, at)
            if start != 0xFF or kind < 0xC0 or kind == 0xFF:
                break
            if kind in JPEG_FRAMES and height:
                return width, height
            at += 2 + length
    return None
