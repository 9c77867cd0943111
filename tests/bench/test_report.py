import json
import re
from dataclasses import asdict, replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesent.errors import DataError
from edgesent.files import write_json
from edgesent_bench.reports.findings import findings
from edgesent_bench.reports.page import write_report
from edgesent_bench.reports.significance import accuracy_lead, rows_needed
from edgesent_bench.results.loading import load_result
from edgesent_bench.timing.accuracy import score

STORED = Path(__file__).parents[1] / "stored"
BUNDLED_RUN = load_result(STORED / "bench-2.json")
OURS = "the edgesent project's own figures"


def own_model(architecture, correct, times=(100, 101, 99), **changes):
    """A user's model that got the rows in `correct` right."""
    scores = [[1.0, 0.0] if right else [0.0, 1.0] for right in correct]
    measured = score(("negative", "positive"), scores, ["negative"] * len(scores))
    names = {"name": f"my-{architecture}, int8", "model": f"my-{architecture}", "bundled_as": None}
    like = BUNDLED_RUN.results[architecture == "normal"]
    return replace(like, **vars(measured) | names | changes, round_processor_us=list(times))


def own_run(won=0, lost=0, rows=500, times=(100, 101, 99), **changes):
    """The trapezoid alone got `won` rows right, and the normal network alone `lost` rows."""
    shared = [True] * (rows - won - lost - 50) + [False] * 50
    normal = own_model("normal", [False] * won + [True] * lost + shared, [100] * len(times))
    trapezoid = own_model("trapezoid", [True] * won + [False] * lost + shared, times, **changes)
    return replace(BUNDLED_RUN, results=[normal, trapezoid], data="cafe.csv", rounds=len(times))


def headline(run):
    return findings(run)[0].text


def page_of(run, folder):
    write_json(folder / "run.json", run)
    write_report([folder / "run.json"], folder / "page.html")
    return (folder / "page.html").read_text("utf-8")


def test_the_top_of_the_page_holds_only_the_users_run(tmp_path):
    top, below = unescape(page_of(own_run(won=20, lost=25), tmp_path)).split(OURS)
    assert "<h1>The trapezoid (my-trapezoid) against the normal network (my-normal)</h1>" in top
    assert "got 85.0% of 500 rows of cafe.csv right, against 86.0%" in top
    assert "1.0 points behind" in top
    assert not re.search("SST-2|sst2|the paper|en-normal", top)
    assert "SST-2" in below


@pytest.mark.parametrize(
    ("won", "lost", "rows", "words"),
    [
        (20, 25, 500, "too few to tell the two apart: it would take about 7,300 rows"),
        (5, 30, 500, "5.0 points behind, which is more than chance"),
        (30, 5, 500, "5.0 points ahead, which is more than chance"),
        (0, 0, 60, "level, but these rows are too few"),
        (20, 21, 20_000, "equally accurate, to within 0.1 points"),
    ],
)
def test_the_headline_follows_the_rows(won, lost, rows, words):
    assert words in headline(own_run(won, lost, rows))


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ([80, 81, 79], "20% less time, which is more than the noise"),
        ([110, 111, 109], "10% more time, which is more than the noise"),
        ([60, 110, 70], "3 rounds are too few to tell the two apart: it would take about 16 "),
        ([80], "one round cannot tell the two apart"),
        ([100.2, 99.9, 100], "equally fast"),
    ],
)
def test_the_headline_follows_the_rounds(times, words):
    assert words in headline(own_run(times=times))


def test_the_advised_rows_usually_find_the_gap_and_equal_models_seldom_show_one():
    def share_told_apart(won, lost, rows):
        draws = np.random.default_rng(0).multinomial(rows, [won, lost, 1 - won - lost], 400)
        first, second = own_run().results
        leads = (
            accuracy_lead(
                replace(first, rows=rows, correct_rows=f"{(1 << w) - 1:x}"),
                replace(second, rows=rows, correct_rows=f"{(1 << n) - 1 << w:x}"),
            )
            for w, n, _ in draws.tolist()
        )
        return np.mean([abs(lead.value) > lead.margin for lead in leads])

    advised = rows_needed(accuracy_lead(*own_run(won=20, lost=25).results), 500, gap=0.01)
    assert 0.75 < share_told_apart(0.04, 0.05, advised) < 0.9
    assert share_told_apart(0.045, 0.045, 500) < 0.07


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"other_answers": {"neutral": 7, "mixed": 3}}, "right by polarity"),
        ({"compared_labels": ["negative", "neutral", "positive"]}, "cannot be compared"),
        ({"may_have_seen_data": True}, "my-trapezoid learned from a file of this name"),
    ],
)
def test_the_headline_says_how_the_rows_were_scored(changes, words):
    assert words in headline(own_run(**changes))


def test_neutral_and_mixed_answers_stand_beside_the_accuracy(tmp_path):
    page = page_of(own_run(other_answers={"neutral": 77, "mixed": 33}), tmp_path)
    assert "<th>said neutral</th><th>said mixed</th>" in page
    assert "<td>500</td><td>77</td><td>33</td>" in page


def test_a_users_models_come_before_the_bundled_pairs():
    run = replace(BUNDLED_RUN, results=BUNDLED_RUN.results + own_run().results)
    assert [[model.short_name for model in finding.pair] for finding in findings(run)] == [
        ["my-trapezoid", "my-normal"],
        ["en", "en-normal"],
        ["trapezoid", "normal"],
    ]


def test_a_run_without_labels_shows_no_accuracy(tmp_path):
    unscored = [replace(r, accuracy=None, accuracy_interval=None) for r in BUNDLED_RUN.results]
    top = unescape(page_of(replace(BUNDLED_RUN, data=None, results=unscored), tmp_path))
    assert "Accuracy was not measured" in top
    assert not re.search(r"Per cent right|points|90\.1", top.split(OURS)[0])
    write_report([tmp_path / "run.json"], tmp_path / "chart.svg")
    assert "Median µs for a text" in ElementTree.parse(tmp_path / "chart.svg").getroot()[0].text


def test_an_ensembles_result_gives_its_own_headline_and_no_chart(cli, tmp_path):
    result = STORED / "ensemble-result-1.json"
    refused = cli("report", result, "--out", tmp_path / "chart.svg")
    assert (refused.status, list(tmp_path.iterdir())) == (1, [])
    assert "needs a result of `edgesent bench --data`" in refused.err
    assert "100.0% of 120 rows" in cli("report", result, "--out", tmp_path / "page.html").out


def test_the_page_stands_alone_and_keeps_names_as_text(cli, tmp_path):
    run = json.loads((STORED / "bench-2.json").read_text("utf-8"))
    run["machine"]["processor"] = run["results"][-1]["name"] = "<script>x</script>"
    (result := tmp_path / "pi.json").write_text(json.dumps(run))
    assert cli("report", result, result, "--out", tmp_path / "page.html").status == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<h2>Measured on &lt;script&gt;") == 2
    assert not any(part in page for part in ("<script", "src=", "href="))
    assert cli("report", result, "--out", tmp_path / "chart.svg").status == 0
    assert ElementTree.parse(tmp_path / "chart.svg").getroot().tag.endswith("}svg")


def holds(loaded, stored):
    """Whether every stored value is still there."""
    if isinstance(stored, dict):
        return all(holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return all(holds(*pair) for pair in zip(loaded, stored, strict=True))
    return loaded == stored


@pytest.mark.parametrize("name", ["bench-1", "bench-2", "ensemble-result-1"])
def test_a_stored_result_opens_whole(cli, tmp_path, name):
    path = STORED / f"{name}.json"
    stored = json.loads(path.read_bytes())
    if name == "bench-1":
        stored["format"] = 2
        for result in stored["results"]:
            long_texts = zip((100, 1000, 10_000, 50_000), result.pop("long_texts").values())  # noqa: B905
            result["lengths"] = [
                {"tokens": n, "p50_us": 1e3 * f.pop("ms"), **f} for n, f in long_texts
            ]
    assert holds(asdict(load_result(path)), stored)
    assert cli("report", path, "--out", tmp_path / "page.html").status == 0


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("[]", "damaged"),
        ('{"format": 3}', "upgrade edgesent"),
        ('{"format": 2, "machine": {"a": 1}, "results": [{}]}', "missing value"),
    ],
)
def test_a_bad_result_is_named(cli, tmp_path, contents, cause):
    (result := tmp_path / "pi.json").write_text(contents)
    done = cli("report", result, "--out", tmp_path / "page.html")
    assert (done.status, cause in done.err, list(tmp_path.iterdir())) == (1, True, [result])


@settings(max_examples=60)
@given(
    name=st.sampled_from(["bench-1", "bench-2", "ensemble-result-1"]),
    wrong=st.sampled_from([None, 0, -1, 1e300, "", "x", [], {}, [0]]),
    data=st.data(),
)
def test_any_changed_value_gives_a_chart_or_a_one_line_error(tmp_path, name, wrong, data):
    def changed(value):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        if not keys:
            return wrong
        key = data.draw(st.sampled_from(keys))
        is_deeper = isinstance(value[key], dict | list) and data.draw(st.integers(0, 4))
        value[key] = changed(value[key]) if is_deeper else wrong
        return value

    write_json(tmp_path / "run.json", changed(json.loads((STORED / f"{name}.json").read_bytes())))
    try:
        outcome = write_report([tmp_path / "run.json"], tmp_path / "chart.svg").text
    except DataError as error:
        outcome = str(error)
    assert outcome
    assert "\n" not in outcome
