"""Measuring a page's layout in Chromium."""

import json
import re

from support.tools import output_of, require

SCREEN_HEIGHT = 800
_WIDTHS = (400, 1100)
# A report may run no script, so this page holds it in frames and measures those.
_MEASURING_PAGE = """<!doctype html><body>{frames}<script>
onload = () => document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({{contentDocument: page}}) => ({expression})))
</script>"""


def on_phone_and_laptop(path, expression):
    """The value of a JavaScript expression about the document `page`, on each of two screens."""
    chromium = require("chromium", "`sudo apt install chromium`")
    frames = (
        f"<iframe src={path.name} width={w} height={SCREEN_HEIGHT}></iframe>" for w in _WIDTHS
    )
    measuring = path.with_name("measure.html")
    measuring.write_text(_MEASURING_PAGE.format(frames="".join(frames), expression=expression))
    shown = output_of(
        *(chromium, "--headless", "--no-sandbox", "--disable-background-networking"),
        *(f"--user-data-dir={path.with_name('profile')}", "--allow-file-access-from-files"),
        *("--dump-dom", measuring.as_uri()),
    )
    return json.loads(re.search(r"<body>(.*)</body>", shown)[1])
