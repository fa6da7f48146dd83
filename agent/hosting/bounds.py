"""The most tokens that a request can be billed for, worked out before the provider has counted them."""

import base64
import json
import struct
import unicodedata
from contextlib import suppress
from math import ceil

from vitrina.agent.context import Prompt, Request
from vitrina.agent.displays import Image
from vitrina.agent.transcript import Json

PREAMBLE_TOKENS = 1000  # A provider adds instructions of its own, such as how to call tools.
UNKNOWN_SIZE = 8000, 8000  # An imported chat can hold any image.
JPEG_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
JPEG_SEGMENTS = 100


def input_tokens(request: Request, body: Json) -> int:
    """Text counts by its bytes, and an image by its pixels."""
    images = [image for message in request.messages if isinstance(message, Prompt) for image in message.images]
    text = text_tokens(json.dumps(body, ensure_ascii=False, separators=(",", ":")))
    text -= sum(len(image.data) for image in images)
    return PREAMBLE_TOKENS + text + sum(image_tokens(request.model, *image_size(image)) for image in images)


def text_tokens(text: str) -> int:
    """A token is at least a byte. Some tokenizers normalise the text first, which can make it longer."""
    return max(len(form.encode(errors="replace")) for form in (text, unicodedata.normalize("NFKC", text)))


def image_tokens(model: str, width: int, height: int) -> int:
    """Models cut an image into squares and bill each one. For a family that is not known, the dearest rule holds."""

    def squares(side: int) -> int:
        return ceil(width / side) * ceil(height / side)

    if "claude" in model:  # It scales a large image down.
        return min(ceil(squares(28) * 1.05), 4800) + 50
    if "gpt-4o-mini" in model:  # It has up to eight tiles, at an unusual rate.
        return 2833 + 8 * 5667
    if "gpt-" in model:
        return max(ceil(squares(32) * 2.5), 1500)
    return max(squares(16) + ceil(height / 16), 6500)


def image_size(image: Image) -> tuple[int, int]:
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
    return UNKNOWN_SIZE
