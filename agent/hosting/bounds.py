"""The most tokens that a request can be billed for, worked out before the provider has counted them."""

import json
import unicodedata
from math import ceil

from vitrina.agent.context import Request
from vitrina.agent.displays import Image
from vitrina.agent.result_images import size_in_header
from vitrina.agent.transcript import Json

PREAMBLE_TOKENS = 1000  # A provider adds instructions of its own, such as how to call tools.
UNKNOWN_SIZE = 8000, 8000  # An imported chat can hold any image.


def input_tokens(request: Request, body: Json) -> int:
    """Text counts by its bytes, and an image by its pixels."""
    images = request.images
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
    return size_in_header(image) or UNKNOWN_SIZE
