"""What is reserved for a request's input."""

import base64
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow

from vitrina import Image
from vitrina.agent import providers
from vitrina.agent.context import Prompt, Request
from vitrina.agent.hosting import bounds
from vitrina.agent.hosting.ledger import Quote
from vitrina.agent.transcript import Setup


def picture(kind, width, height, **options):
    noise = Pillow.frombytes("L", (width, height), random.Random(1).randbytes(width * height))
    noise.save(saved := io.BytesIO(), kind, **options)
    return Image(f"image/{kind.lower()}", base64.b64encode(saved.getvalue()).decode())


def tokens(model, text="Hi", images=()):
    request = Request(Setup(model, "", (), 100, 10**6), [Prompt(0, text, images)])
    return bounds.input_tokens(request, providers.find(model).body(request))


@pytest.mark.parametrize(("kind", "options"), [("PNG", {}), ("JPEG", {}), ("JPEG", {"progressive": True})])
def test_an_images_size_comes_from_its_header(kind, options):
    assert bounds.image_size(picture(kind, 301, 57, **options)) == (301, 57)


@pytest.mark.parametrize("data", ["", "not base64 é", "/9j/", "/9j/4AAA" * 50, picture("GIF", 9, 9).data])
def test_an_image_of_unknown_size_counts_as_a_very_large_one(data):
    assert bounds.image_size(Image("image/jpeg", data)) == bounds.UNKNOWN_SIZE


@pytest.mark.parametrize(
    ("model", "billed", "most"),
    [
        ("anthropic:claude-sonnet-5-6", 1568 * 1176 // 750, 3000),
        ("bedrock:global.anthropic.claude-sonnet-5-6", 1568 * 1176 // 750, 3000),
        ("openai:gpt-6-luna", 49 * 37, 5000),
        ("openai:gpt-4o-mini", 2833 + 4 * 5667, 50_000),
        ("gemini:gemini-3.8-flash", 6 * 258, 8000),
    ],
)
def test_a_photo_is_reserved_for_by_its_pixels_and_not_its_bytes(model, billed, most):
    photo = picture("JPEG", 1568, 1176, quality=20)
    assert len(photo.data) > 300_000 and 2 * billed <= tokens(model, images=(photo, photo)) - tokens(model) < 2 * most


@given(st.text())
def test_text_is_reserved_for_by_its_bytes_at_least(text):
    assert tokens("anthropic:claude", text) - tokens("anthropic:claude", "") >= len(text.encode())


@given(st.integers(0, 10**7), st.integers(1, 10**7), st.integers(16, 128_000), st.integers(0, 10**7))
def test_a_shortened_output_costs_no_more_than_is_left(input, output, most, spare):
    quote = Quote(input, output, most)
    left = quote.least + spare
    assert quote.cost_of(quote.tokens_for(left)) <= left and quote.tokens_for(left) >= min(most, 256)
