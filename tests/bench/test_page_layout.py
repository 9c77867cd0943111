from pathlib import Path

import pytest

from edgesent_bench.reports.page import write_report
from support.browser import SCREEN_HEIGHT, on_phone_and_laptop

STORED = Path(__file__).parents[1] / "stored"
LAYOUT = """[
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
    page.querySelector(".verdict").getBoundingClientRect().bottom,
    page.querySelector("aside").getBoundingClientRect().top,
]"""


@pytest.mark.parametrize("name", ["bench-2", "ensemble-result-1"])
def test_the_first_screen_holds_only_the_users_result_on_a_phone_and_a_laptop(tmp_path, name):
    write_report([STORED / f"{name}.json"], page := tmp_path / "report.html")
    for overflow, end_of_headline, start_of_ours in on_phone_and_laptop(page, LAYOUT):
        assert overflow == 0
        assert end_of_headline < SCREEN_HEIGHT < start_of_ours
