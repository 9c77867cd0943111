"""Files as each released format wrote them. Add new ones to `stored`; never rewrite the old."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from edgesent import Classifier
from edgesent.tables import ReadOptions
from edgesent_console.database import Database
from edgesent_console.selection import Selection
from edgesent_console.store import Store
from edgesent_ensemble.ensemble import Ensemble
from edgesent_train.corpus import load_corpus
from edgesent_train.run import Run
from edgesent_train.softlabels import read_soft_labels
from edgesent_train.train import fit

STORED = Path(__file__).with_name("stored")


def assert_scores_as_stored(model):
    classifier = Classifier.load(model)
    for text, scores in json.loads((STORED / "scores-1.json").read_text("utf-8")).items():
        assert classifier.predict(text).scores == pytest.approx(scores, abs=0.02)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_gives_its_scores_and_its_language(version):
    assert_scores_as_stored(model := STORED / f"model-{version}.tflite")
    assert Classifier.load(model).languages == ("en",)


def test_a_format_1_console_database_opens_whole(tmp_path):
    store = Store(Database(shutil.copy(STORED / "console-1.db", tmp_path / "comments.db")))
    waiting, corrected, mixed = store.find(Selection(), 9)
    assert store.waiting(9) == [waiting]
    assert (corrected.text, corrected.label, corrected.is_done) == ("太慢了", "negative", True)
    assert (mixed.time, mixed.place, mixed.language) == (1_772_636_767, "Terrace", "en")
    assert mixed.opinions("negative") == ["but the toilets were filthy"]
    assert store.find(Selection(theme=("negative", "Toilets"), search="cafe"), 9) == [mixed]
    assert (store.count(Selection()), store.keep_days, store.places()) == (3, 36_500, ["Terrace"])


def test_a_format_1_soft_label_file_is_read():
    rows = read_soft_labels([STORED / "soft-labels-1.jsonl"], ("negative", "positive"))
    assert rows.texts == ["Quick and kind", "太慢了"]
    assert rows.scores.tolist() == [[0.125, 0.875], [0.75, 0.25]]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_ensemble_gives_its_scores(version):
    expected = json.loads((STORED / f"ensemble-scores-{version}.json").read_text("utf-8"))
    predictions = Ensemble(STORED / f"ensemble-{version}").predict_each(expected)
    for prediction, scores in zip(predictions, expected.values(), strict=True):
        assert prediction.scores == pytest.approx(scores, abs=0.02)


def test_a_format_1_ensemble_result_is_reported(cli, tmp_path):
    page = tmp_path / "page.html"
    assert cli("report", STORED / "ensemble-result-1.json", "--out", page).status == 0
    assert "corpus-1.jsonl, 120 test rows" in page.read_text("utf-8")


def test_a_format_1_run_converts_and_resumes(cli, tmp_path):
    folder = shutil.copytree(STORED / "run-1", tmp_path / "run")
    assert cli("convert", folder, "--out", tmp_path / "model.tflite").status == 0
    assert_scores_as_stored(tmp_path / "model.tflite")

    stored = Run.open(folder)
    before = stored.history()
    corpus = load_corpus(str(STORED / "corpus-1.jsonl"), ReadOptions(), stored.settings.seed)
    longer = replace(stored.settings, epochs=len(before) + 1, patience=99)
    assert fit(replace(stored, settings=longer), corpus)[:-1] == before
    assert corpus.fingerprint() == stored.data["sha256"]
