import json
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from edgesent import Client, RequestError
from edgesent.tables import ReadOptions
from edgesent_bench.processes import Process
from edgesent_cli.main import main
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.features import Inputs
from edgesent_ensemble.member import TrainSet
from edgesent_ensemble.neighbours import Neighbours
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.training import train
from edgesent_train.corpus import load_corpus
from support.corpora import TOPIC_WORDS, make_reviews, write_json_lines, write_reviews

STORED = Path(__file__).parents[1] / "stored" / "ensemble-1"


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
    for name in ("ngrams.0", "second-level"):
        (run / f"{name}.npz").unlink()
    assert "not finished" in cli("ensemble", "predict", "hi", "--model", run).err
    command = "ensemble", "train", topics, "--out", run, "--folds", 1
    assert "other data or settings" in cli(*command, "--members", "paper").err
    assert cli(*command).err.count("working on") == 3
    assert cli("ensemble", "predict", "it was broken", "--model", run).out.startswith("Repair")


@pytest.mark.parametrize("folds", [1, 3])
def test_shuffled_labels_give_chance_accuracy(tmp_path, folds):
    """Two members learn their own rows by heart, so a leak of a row or its copy would show."""
    chooser, words = random.Random(0), [f"w{n}" for n in range(1500)]
    rows = [
        {"text": " ".join(chooser.choices(words, k=12)), "label": chooser.randrange(2)}
        for _ in range(1400)
    ]
    copies = [row | {"text": f"{row['text']}<br> http://a.example"} for row in rows]
    write_json_lines(tmp_path / "train.jsonl", rows[:1000] * 2 + copies)
    write_json_lines(tmp_path / "test.jsonl", rows[1000:])
    recipe = Recipe(members=("svm", "ngrams", "neighbours"), folds=folds)
    folder = train(load_corpus(str(tmp_path), ReadOptions(), 0), recipe, tmp_path / "run")
    held_out = folder.read("held-out")
    for name in recipe.members:
        assert 0.35 < (held_out[name].argmax(axis=1) == held_out["truth"]).mean() < 0.65
    answers = list(Ensemble(folder.path).predict_each(row["text"] for row in rows[1000:]))
    right = [
        (p.label == "positive") == r["label"] for p, r in zip(answers, rows[1000:], strict=True)
    ]
    assert 0.42 < np.mean(right) < 0.58


def test_too_few_rows_are_refused(cli, tmp_path):
    data = write_reviews(tmp_path / "few.jsonl", TOPIC_WORDS, 30)
    assert "add rows" in cli("ensemble", "train", data, "--out", tmp_path / "run").err
    assert not (tmp_path / "run").exists()


def test_rows_that_it_trained_on_are_not_scored(cli, topics, trained, tmp_path):
    learnt = [row | {"text": f"<p>{row['text']}</p>"} for row in make_reviews(TOPIC_WORDS, 20)]
    data = write_json_lines(tmp_path / "rows.jsonl", learnt)
    assert "no rows are left" in cli("ensemble", "evaluate", data, "--model", trained).err
    write_json_lines(data, [*learnt, {"text": "a broken zebra", "label": "Repair"}])
    done = cli("ensemble", "evaluate", data, "--model", trained, "--json")
    assert (json.loads(done.out)["rows"], "left out 20 of 21" in done.err) == (1, True)


def test_threads_may_share_one(ensemble):
    texts = [row["text"] for row in make_reviews(TOPIC_WORDS, 300, 2)]
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: list(ensemble.predict_each(texts)), range(3))
    assert others == [first, first]


def test_new_features_outdate_every_member(topics, tmp_path):
    corpus, recipe = load_corpus(str(topics), ReadOptions(), 0), Recipe(members=("svm",))
    folder = train(corpus, recipe, tmp_path / "run")
    for file in folder.path.glob("*.npz"):
        file.write_bytes(b"stale")
    folder.file_of("doc2vec").unlink()
    train(corpus, recipe, folder.path)
    assert all(file.read_bytes() != b"stale" for file in folder.path.glob("*.npz"))


@pytest.mark.parametrize(
    ("step", "contents", "message"),
    [
        ("svm.0", b"PK", "damaged"),
        ("second-level", (STORED / "second-level.npz").read_bytes(), "do not belong together"),
    ],
    ids=["cut short", "another's"],
)
def test_a_wrong_file_is_named(cli, topics, trained, tmp_path, step, contents, message):
    run = shutil.copytree(trained, tmp_path / "run")
    (run / f"{step}.npz").write_bytes(contents)
    assert message in cli("ensemble", "evaluate", topics, "--model", run).err


def test_neighbours_vote_by_the_square_of_their_likeness():
    def inputs(*texts):
        return Inputs(list(texts), [], None)

    member = Neighbours(Recipe(), 2, None)
    scores = member.load(member.fit(TrainSet(inputs("red", "blue", "green"), np.array([0, 1, 1]))))
    votes = np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 0]]) + 0.2**2
    shares = votes / votes.sum(axis=1, keepdims=True)
    assert scores(inputs("red", "blue red", "blue green", "pink")) == pytest.approx(shares)


def test_chinese_is_also_read_by_the_character(tmp_path):
    words = {0: ["难吃", "太脏"], 1: ["好吃", "干净"]}
    rows = [row | {"text": "这家店" * 20 + row["text"]} for row in make_reviews(words, 300)]
    corpus = load_corpus(str(write_json_lines(tmp_path / "rows.jsonl", rows)), ReadOptions(), 0)
    recipe = Recipe(members=("characters",), folds=1, most_words=10)
    ensemble = Ensemble(train(corpus, recipe, tmp_path / "run").path)
    (alone,) = ensemble.predict_each(["food 难吃"])
    among, good, _ = ensemble.predict_each(["food 难吃", "the room was 干净", "<br>"])
    assert (alone.label, good.label) == ("negative", "positive")
    assert among.scores == pytest.approx(alone.scores, abs=1e-5)
