"""Pictures in results, and what a model may be sent of them."""

import base64
import io
import json
import random

import PIL.Image
import pytest
from matplotlib.figure import Figure

from vitrina import Image, Output, ToolContext, tool
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access


def file_of(picture, kind):
    file = io.BytesIO()
    picture.save(file, kind)
    return file.getvalue()


def opened(image):
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(image.data)))
    assert image.media_type == picture.get_format_mimetype() in ("image/png", "image/jpeg")
    return picture


@pytest.fixture
def returning(run, context):
    def returning(value, context=context):
        def give():
            return value

        return run(tool(give), context)

    return returning


def test_figures_pictures_and_image_files_become_images_wherever_they_are(returning):
    axes = Figure().subplots(1, 2)
    red = PIL.Image.new("RGB", (30, 20), "red")
    result = returning({"axes": axes, "picture": red.convert("CMYK"), "file": file_of(red, "GIF")})
    data, _, note = result.text.partition("\n\n")
    assert json.loads(data) == {"axes": ["[Image 1]"] * 2, "picture": "[Image 2]", "file": "[Image 3]"}
    assert note == "[The person can see these 3 images. So can you, but only if you take images.]"
    assert [opened(image).getpixel((0, 0)) for image in result.images] == [(255, 255, 255), (255, 0, 0), (255, 0, 0)]


def test_a_large_or_mislabelled_image_is_made_acceptable_also_for_a_visitor(returning, tmp_path):
    noise = PIL.Image.frombytes("L", (3000, 1000), random.Random(0).randbytes(3_000_000))
    image = Image("image/webp", base64.b64encode(file_of(noise, "PNG")).decode())
    (fitted,) = returning(image, ToolContext(tmp_path, Access())).images
    assert max(opened(fitted).size) <= 1568 and len(base64.b64decode(fitted.data)) <= limits.IMAGE_BYTES


def test_a_damaged_image_is_left_out_and_both_the_model_and_the_person_are_told(returning):
    cut_short = file_of(PIL.Image.effect_noise((50, 50), 50), "PNG")[:-500]
    result = returning(Output("Two.", cut_short, Image("image/png", "not base64")))
    assert result.status == "done" and [display.kind for display in result.displays] == ["note", "note"]
    assert "Image 2 was left out" in result.text and "can see" not in result.text


def test_the_number_of_images_is_bounded(returning, monkeypatch):
    monkeypatch.setattr("vitrina.agent.pictures.MOST_IMAGES", 1)
    pictures = [PIL.Image.new("1", (1, 1)) for _ in range(2)]
    for value, words in [(pictures, "An image was left out"), (Output("Two.", *pictures), "first 1 of 2 images")]:
        result = returning(value)
        assert len(result.images) == 1 and words in result.text


def test_a_png_whose_metadata_has_a_wrong_checksum_is_kept(returning):
    png = file_of(PIL.Image.new("RGB", (3, 2)), "PNG")
    (image,) = returning(png[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + png[33:]).displays
    assert opened(image).size == (3, 2)
