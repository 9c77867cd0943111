"""`build --compare`, and timing its folder on another machine."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgesent import Classifier, modelfile
from edgesent.metrics import Estimate
from edgesent_bench.bundled import bundled_models
from edgesent_train import forward
from edgesent_train.run import Run
from edgesent_train.twins import widened
from edgesent_workflows import build, folder
from edgesent_workflows.report.twins import recommendation
from support.browser import on_phone_and_laptop
from support.corpora import make_complaints, random_weights, write_json_lines

STORED = Path(__file__).parents[1] / "stored" / "build-report-1"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("compare")
    data = write_json_lines(scratch / "a.jsonl", make_complaints(300))
    return build(data, scratch / "mine", compare=True)


def test_both_twins_learn_the_rows(built):
    twins, out = built.report.twins, built.model_path.parent
    normal = Classifier.load(out / "normal/model.tflite")
    assert normal.file.describe()["data"]["started_from"] == "en-normal"
    assert normal.predict("The coffee was awful").label == "coffee"
    times = twins.times[0]
    assert times.trapezoid.parameters.network < times.normal.parameters.network
    assert twins.recommendation.startswith("Use the trapezoid")


def test_a_copy_of_the_folder_is_timed_into_the_same_page(cli, built, tmp_path):
    copy = shutil.copytree(built.model_path.parent, tmp_path / "copy")
    figures = copy / "report.json"
    figures.write_text(figures.read_text().replace(built.report.speed.processor, "A laptop"))
    assert "Use the trapezoid" in cli("compare", copy, "--rounds", 2).out
    script = """[
        [...page.querySelectorAll("h3")].map(e => e.textContent),
        page.documentElement.scrollWidth - page.documentElement.clientWidth,
    ]"""
    for machines, overflow in on_phone_and_laptop(copy / "report.html", script):
        assert (machines, overflow) == ([f"On {built.report.speed.processor}", "On A laptop"], 0)

    shutil.copy(modelfile.read("en").path, copy / "model.tflite")
    assert "not those of its report" in cli("compare", copy).err
    figures.write_text("[]")
    assert "is not a report" in cli("compare", copy).err


@pytest.mark.parametrize(
    ("lead", "words"),
    [(0.05, "it was more accurate"), (-0.01, "cannot tell the two"), (-0.05, "Use the normal")],
)
def test_the_recommendation_follows_the_interval(lead, words):
    report = folder.read_report(STORED)
    twins = replace(report.twins, accuracy_lead=Estimate(lead, 0.02))
    assert words in recommendation(report.results[0], twins)


def test_the_bundled_twin_has_the_shipped_vocabulary():
    twin = modelfile.read(bundled_models()["en-normal"])
    assert Classifier(twin).tokenizer.pieces == Run.find("en").tokenizer().pieces


def test_a_widened_network_gives_the_same_answers():
    narrow, sequences = random_weights((7, 5, 3), 4, window=(3, 2)), [[4], [*range(2, 20)]]
    wide = widened(narrow, 0)
    assert [layer.units for layer in wide.layers] == [7, 7, 7]
    expected = forward.logits(narrow, sequences)
    np.testing.assert_allclose(forward.logits(wide, sequences), expected, atol=1e-5)
