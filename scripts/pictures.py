"""Retake the README's pictures from real runs of the tours: `uv run python -m scripts.pictures`."""

import tempfile

from playwright.sync_api import sync_playwright

from tests.browser_rig import APP, ROOT, free_port, launch_browser, serve

FOLDER = ROOT / "docs" / "pictures"


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        settings = {"VITRINA_HOME": home, "VITRINA_MODEL": "anthropic", "ANTHROPIC_API_KEY": ""}
        with serve(APP, settings | {"OLLAMA_HOST": f"127.0.0.1:{free_port()}"}) as (url, _):
            browser = launch_browser(playwright)
            for name, tour, theme, height in (("chat", "Chart", "light", 990), ("inspector", "Log", "dark", 1080)):
                page = browser.new_page(viewport={"width": 1280, "height": height}, color_scheme=theme)
                page.goto(url)
                page.get_by_role("button", name=f"{tour} tour").click()
                page.locator(".v-footer").wait_for(timeout=120_000)
                if name == "inspector":
                    page.get_by_role("button", name="Inspect", exact=True).click()
                    page.get_by_text("Request and reply").wait_for()
                page.mouse.move(0, 0)
                page.wait_for_timeout(2000)
                page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
