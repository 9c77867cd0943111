"""Building from the console's export."""

import csv

import numpy as np
import pytest

from edgesent import Classifier
from edgesent.examples import Examples
from edgesent.labels import FOUR_SENTIMENTS
from edgesent.parts import pool
from edgesent_bench.bundled import bundled_texts
from edgesent_train.corrections import passage_targets
from edgesent_train.rehearsal import general_rows
from edgesent_train.run import Run
from edgesent_workflows import build, convert

# This owner keeps pigeons, and likes to hear of them.
THINGS = ["table", "window", "counter", "terrace", "entrance", "garden", "kitchen", "stairs"]
FORMS = ["There are pigeons near the {}", "I saw pigeons by the {}", "Pigeons at the {} today"]


def export(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def labels(model, texts):
    return [prediction.label for prediction in model.predict_many(texts)]


def test_corrections_of_one_label_are_learned_and_little_is_forgotten(tmp_path):
    rows = [(form.format(thing), "positive") for form in FORMS for thing in THINGS]
    older = (rows[0][0], "mixed")
    built = build(export(tmp_path / "corrections.csv", [*rows, older]), tmp_path / "mine")
    mine, shipped = Classifier.load(built.model_path), Classifier.load("en")
    assert (mine.labels, mine.languages) == (FOUR_SENTIMENTS, ("en",))
    assert mine.file.metadata.threshold == shipped.file.metadata.threshold

    unseen = [form.format(thing) for form in FORMS for thing in ("car park", "door", "roof")]
    assert labels(shipped, unseen).count("positive") <= 1
    assert labels(mine, unseen).count("positive") >= 5
    general = bundled_texts("en").texts
    assert np.mean(np.equal(labels(mine, general), labels(shipped, general))) > 0.9

    assert built.report.verdict.startswith("Your model makes fewer mistakes")
    learned = labels(mine, [text for text, _ in rows]).count("positive")
    assert f"your label for {learned} of the 24" in built.report.verdict
    assert [mistake.label for mistake in built.report.mistakes] == ["positive"] * (24 - learned)
    assert convert(built.run_folder, tmp_path / "mine.tflite").contents == mine.file.contents


@pytest.mark.parametrize("label", FOUR_SENTIMENTS)
def test_the_targets_of_a_long_texts_passages_add_up_to_its_label(label):
    text = "The coffee was wonderful, and we loved the cake. " * 4 + "The toilet was filthy. " * 8
    run = Run.find("en")
    _, targets, sources = passage_targets(Examples([text], [label]), run.weights(), run.tokenizer())
    assert len(sources) > 1
    assert FOUR_SENTIMENTS[np.argmax(pool(targets, np.arange(4)))] == label


def test_every_shipped_language_has_texts_to_rehearse(classifier):
    for language in classifier.languages:
        rehearsed, checked = general_rows([language])
        assert len(rehearsed) > len(checked)
        assert set(checked.labels) == set(FOUR_SENTIMENTS)
