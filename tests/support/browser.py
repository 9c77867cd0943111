"""Chromium, driven by Playwright."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.tools import require

SCREEN_HEIGHT = 800
PHONE, LAPTOP = ({"width": width, "height": SCREEN_HEIGHT} for width in (400, 1100))


@contextmanager
def chromium():
    program = require("chromium", "`sudo apt install chromium`")
    with sync_playwright() as playwright:
        # Playwright turns this cache off, but visitors' back buttons have it.
        yield playwright.chromium.launch(
            executable_path=program, ignore_default_args=["--disable-back-forward-cache"]
        )


def on_phone_and_laptop(path, expression):
    """The value of a JavaScript expression about the document `page`, on each of two screens."""
    with chromium() as browser:
        page, values = browser.new_page(), []
        page.goto(path.as_uri())
        for screen in (PHONE, LAPTOP):
            page.set_viewport_size(screen)
            values.append(page.evaluate(f"(page => ({expression}))(document)"))
        return values
