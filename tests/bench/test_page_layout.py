import json
import re
from pathlib import Path

import pytest

from edgesent_bench.reports.page import write_report
from support.tools import output_of, require

STORED = Path(__file__).parents[1] / "stored"
SCREEN_HEIGHT = 800
# The report may run no script, so this page holds it in frames and measures those.
MEASURING_PAGE = """<!doctype html><body>{frames}<script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
  .map(({{contentDocument: page}}) => ({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    headlineEnd: page.querySelector(".verdict").getBoundingClientRect().bottom,
    oursStart: page.querySelector("aside").getBoundingClientRect().top,
  }})))
</script>"""


@pytest.mark.parametrize("name", ["bench-2", "ensemble-result-1"])
def test_the_first_screen_holds_only_the_users_result_on_a_phone_and_a_laptop(tmp_path, name):
    chromium = require("chromium", "`sudo apt install chromium`")
    write_report([STORED / f"{name}.json"], tmp_path / "report.html")
    frames = (
        f"<iframe src=report.html width={w} height={SCREEN_HEIGHT}></iframe>" for w in (400, 1100)
    )
    (page := tmp_path / "measure.html").write_text(MEASURING_PAGE.format(frames="".join(frames)))
    shown = output_of(
        *(chromium, "--headless", "--no-sandbox", "--disable-background-networking"),
        *(f"--user-data-dir={tmp_path}/profile", "--allow-file-access-from-files"),
        *("--dump-dom", page.as_uri()),
    )
    phone, laptop = json.loads(re.search(r"<body>(.*)</body>", shown)[1])
    for layout in (phone, laptop):
        assert layout["overflow"] == 0
        assert layout["headlineEnd"] < SCREEN_HEIGHT < layout["oursStart"]
