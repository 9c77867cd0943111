import json
import random
import shutil
import sys

import numpy as np
import pytest

from edgesent import Client, RequestError
from edgesent.tables import ReadOptions
from edgesent_bench.processes import Process
from edgesent_cli.main import main
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.text import Preparer, language_of
from edgesent_ensemble.training import train
from edgesent_train.corpus import load_corpus
from support.corpora import TOPIC_WORDS, make_reviews, write_json_lines, write_reviews


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    write_reviews(folder / "train.jsonl", TOPIC_WORDS, 400)
    unseen = [row | {"text": f"{row['text']} zebra"} for row in make_reviews(TOPIC_WORDS, 60, 1)]
    write_json_lines(folder / "test.jsonl", unseen)
    return folder


@pytest.fixture(scope="module")
def trained(topics):
    run = topics.with_name("ensemble")
    assert main(["ensemble", "train", str(topics), "--out", str(run), "--folds", "1"]) == 0
    return run


@pytest.fixture(scope="module")
def ensemble(trained):
    return Ensemble(trained)


def test_it_learns_and_its_result_feeds_the_report(cli, topics, trained, tmp_path):
    result = tmp_path / "result.json"
    done = cli("ensemble", "evaluate", topics, "--model", trained, "--json", "--out", result)
    answer, stored = json.loads(done.out), json.loads(result.read_text())
    assert (answer["rows"], answer["accuracy"]) == (60, stored["stacks"]["all"]["accuracy"])
    assert answer["accuracy"] > 0.95
    assert all(stored["members"][name]["accuracy"] > 0.8 for name in ("cnn", "bilstm", "ngrams"))
    assert cli("report", result, "--out", tmp_path / "page.html").status == 0
    assert f"{topics.name}, 60 test rows" in (tmp_path / "page.html").read_text("utf-8")


def test_nothing_stored_is_a_pickle_or_from_the_test_rows(trained):
    for file in trained.glob("*.npz"):
        arrays = np.load(file, allow_pickle=False).values()
        assert not any(b"zebra" in array.tobytes() for array in arrays)


def test_a_text_gets_one_answer_in_any_company_and_any_process(
    ensemble, trained, mosquitto, keep, tmp_path
):
    text = "we found the invoice today"
    (alone,) = ensemble.predict_each([text])
    empty, _, among, foreign = ensemble.predict_each([" ", "room " * 300, text, "очень плохо"])
    assert (alone.label, among.scores) == ("Billing", pytest.approx(alone.scores, abs=1e-5))
    assert (isinstance(empty, RequestError), foreign.uncertain) == (True, True)

    command = [sys.executable, "-m", "edgesent_cli", "ensemble", "serve", "--model", trained]
    command += ["--broker", mosquitto.url, "--name", "server"]
    keep(Process(command, tmp_path / "server.log")).wait_to_say(" answers on ")
    reply = keep(Client(mosquitto.url, "server", timeout=60)).ask(text)
    assert reply["model"] == ensemble.model_id
    assert reply["scores"] == pytest.approx(alone.scores, abs=1e-5)


def test_a_run_resumes_where_it_stopped(cli, topics, trained, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    for name in ("ngrams.0", "held-out", "second-level"):
        (run / f"{name}.npz").unlink()
    assert "not finished" in cli("ensemble", "predict", "hi", "--model", run).err
    command = "ensemble", "train", topics, "--out", run, "--folds", 1
    assert "other data or settings" in cli(*command, "--members", "paper").err
    assert cli(*command).err.count("working on") == 3
    assert cli("ensemble", "predict", "it was broken", "--model", run).out.startswith("Repair")


@pytest.mark.parametrize("folds", [1, 3])
def test_shuffled_labels_give_chance_accuracy(tmp_path, folds):
    """The n-gram member learns its own rows by heart, so any leak would show."""
    chooser, words = random.Random(0), [f"w{n}" for n in range(1500)]
    rows = [
        {"text": " ".join(chooser.choices(words, k=12)), "label": chooser.randrange(2)}
        for _ in range(1400)
    ]
    data = write_json_lines(tmp_path / "rows.jsonl", rows[:1000] * 2)
    recipe = Recipe(members=("svm", "ngrams"), folds=folds)
    folder = train(load_corpus(str(data), ReadOptions(), 0), recipe, tmp_path / "run")
    held_out = folder.read("held-out")
    assert 0.35 < (held_out["ngrams"].argmax(axis=1) == held_out["truth"]).mean() < 0.65
    answers = list(Ensemble(folder.path).predict_each(row["text"] for row in rows[1000:]))
    right = [
        (p.label == "positive") == r["label"] for p, r in zip(answers, rows[1000:], strict=True)
    ]
    assert 0.42 < np.mean(right) < 0.58


def test_cleaning_keeps_negations_and_both_ends():
    prepare = Preparer(Recipe(language="en", most_words=4))
    assert prepare("It is <b>not</b> the best &amp; https://a.example/x").words == [
        "not",
        "best",
        "&",
    ]
    assert prepare("one two three four five six").words == ["one", "two", "five", "six"]


def test_chinese_is_cut_with_the_users_words_and_leaves_no_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = "云朵酥的包装不好[泪]"
    assert (language_of([text]), language_of(["Not good"])) == ("zh", "en")
    words = Preparer(Recipe(language="zh", dictionary=("云朵酥 99",)))(text).words
    assert (words, list(tmp_path.iterdir())) == (["云朵酥", "包装", "不好", "[泪]"], [])


def test_too_few_rows_are_refused(cli, tmp_path):
    data = write_reviews(tmp_path / "few.jsonl", TOPIC_WORDS, 30)
    assert "add rows" in cli("ensemble", "train", data, "--out", tmp_path / "run").err
    assert not (tmp_path / "run").exists()
