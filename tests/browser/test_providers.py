"""A first request that a server refuses, or is slow to answer, as the person sees it."""

import io
import re

from PIL import Image
from playwright.sync_api import expect


def test_a_long_wait_is_counted_up_and_a_pause_is_counted_down(model, tab):
    tab.send(model.play({"wait": 60}))
    for seconds in (6, 8):
        expect(tab.locator(".v-working")).to_have_text(re.compile(rf"No word from Anthropic for [{seconds}-9] s"))
    tab.click("Stop")
    tab.settle()
    tab.send(model.play({"refuse": [429, "Please try again in 40s."]}))
    expect(tab.locator(".v-working")).to_have_text(re.compile(r"rate limit was reached. Trying again in 3[0-8] s"))
    tab.click("Stop")
    tab.sees("You stopped this turn")


def test_an_image_that_is_refused_is_left_out_with_a_note(model, tab):
    Image.new("RGB", (40, 40), "red").save(picture := io.BytesIO(), "PNG")
    tab.attach("red.png", picture.getvalue())
    tab.ask(model.play({"status": [[404, "No endpoints found that support image input"]], "text": "Blind."}), "Blind.")
    expect(tab.main.get_by_text("would not take the images")).to_have_count(1)
    tab.click("Inspect")
    tab.sees("The server refused images")


def test_a_provider_links_to_its_keys_and_bedrock_takes_a_region(model, tab):
    tab.pick("Provider", "Groq")
    expect(tab.sidebar.get_by_role("link", name="Get a free key")).to_have_attribute("href", re.compile("groq.com"))
    tab.pick("Provider", "Amazon Bedrock")
    expect(tab.sidebar.get_by_role("link", name="Get a")).to_have_count(0)
    tab.type("Region", "eu-west-3")
    tab.ask(model.play({"refuse": [403, "Authentication failed"]}), "did not accept the API key in eu-west-3")


def test_a_key_pasted_after_the_question_brings_the_answer_and_the_list_of_models(model, own_app, visit):
    tab = visit(own_app(GROQ_BASE_URL=f"{model.url}/v1", VITRINA_MODEL="groq").url)
    tab.ask(model.play("Hello."), "needs an API key")
    tab.type("API key", "key")
    tab.sees("Hello.")
    tab.settle()
    tab.pick("Model", "scripted-2")
    expect(tab.sidebar.get_by_role("combobox", name="Model")).to_have_value("scripted-2")
