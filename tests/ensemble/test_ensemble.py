import hashlib
import json
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from edgesent import Client, RequestError
from edgesent.errors import DataError, ModelError
from edgesent.examples import Examples
from edgesent.tables import ReadOptions
from edgesent_bench.processes import Process
from edgesent_cli.main import main
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.evaluation import unseen_by
from edgesent_ensemble.features import Inputs
from edgesent_ensemble.member import TrainSet
from edgesent_ensemble.neighbours import Neighbours
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.training import train
from edgesent_ensemble.vocabulary import unpack_words
from edgesent_train.corpus import load_corpus
from support.corpora import TOPIC_WORDS, make_reviews, write_json_lines

STORED = Path(__file__).parents[1] / "stored"
RESENT = "please ring Ottoline Farthingale about the broken piano"
PRIVATE_TEXTS = [
    "my password is swordfish swordfish swordfish swordfish",
    "we found lovely food broken today",
    *(f"{opening} {RESENT}" for opening in ("", "again:", "you wrote", "for the third time")),
    *(f"{word} 5550142" for word in ("the room", "food", "very broken", "staff today")),
]


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    private = [{"text": text, "label": "Repair"} for text in PRIVATE_TEXTS]
    write_json_lines(folder / "train.jsonl", [*make_reviews(TOPIC_WORDS, 400), *private])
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
    assert all(stored["members"][name]["accuracy"] > 0.8 for name in ("cnn", "ngrams", "tfidf"))
    assert cli("report", result, "--out", tmp_path / "page.html").status == 0
    assert f"{topics.name}, 60 test rows" in (tmp_path / "page.html").read_text("utf-8")


def test_nothing_stored_is_a_pickle_or_from_the_test_rows(trained):
    for file in trained.glob("*.npz"):
        arrays = np.load(file, allow_pickle=False).values()
        assert not any(b"zebra" in array.tobytes() for array in arrays)


def test_no_vocabulary_holds_a_number_or_a_phrase_of_one_text(ensemble):
    words = unpack_words(ensemble.folder.read("doc2vec")["words"])
    ngrams = ensemble.folder.ngrams()
    assert "invoice" in words
    assert any(ngram.endswith(" invoice") for ngram in ngrams)
    for secret in ("swordfish", "password", "ottoline", "piano", "555", "lovely food broken"):
        assert not [entry for entry in words + ngrams if secret in entry]
    steps = {file.name.split(".")[0] for file in ensemble.folder.path.iterdir()}
    assert not steps & {"neighbours", "documents"}


def test_the_digests_of_training_texts_cannot_confirm_a_secret(ensemble):
    right, wrong = "staff today 5550142", "staff today 9999999"
    rows = Examples([right, wrong, "staff today zebra"], ["Repair"] * 3)
    assert unseen_by(ensemble, rows).texts == ["staff today zebra"]


def test_a_text_gets_one_answer_in_any_batch_and_any_process(
    ensemble, trained, mosquitto, keep, tmp_path
):
    text = "we found the invoice today"
    (alone,) = ensemble.predict_each([text])
    empty, _, among, foreign = ensemble.predict_each([" ", "room " * 300, text, "очень плохо"])
    assert (alone.label, among.scores) == ("Billing", pytest.approx(alone.scores, abs=1e-5))
    assert (isinstance(empty, RequestError), foreign.uncertain) == (True, True)

    command = [sys.executable, "-m", "edgesent_cli", "ensemble", "serve", "--model", trained]
    command += ["--broker", mosquitto.url, "--name", "server"]
    keep(Process(command, tmp_path / "server.log")).wait_for_output(" answers on ")
    reply = keep(Client(mosquitto.url, "server", timeout=60)).ask(text)
    assert (reply["model"], reply["language"]) == (ensemble.model_id, "en")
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
    """The members memorise their own rows, so a leak of a row or its copy would show."""
    chooser, words = random.Random(0), list(map("".join, product("abcdefghijkl", repeat=3)))
    rows = [
        {"text": " ".join(chooser.choices(words, k=12)), "label": chooser.randrange(2)}
        for _ in range(1400)
    ]
    copies = [row | {"text": f"{row['text']}<br> http://a.example"} for row in rows]
    write_json_lines(tmp_path / "train.jsonl", rows[:1000] * 2 + copies)
    write_json_lines(tmp_path / "test.jsonl", rows[1000:])
    recipe = Recipe(members=("svm", "ngrams", "tfidf", "neighbours"), folds=folds)
    folder = train(load_corpus(str(tmp_path), ReadOptions(), 0), recipe, tmp_path / "run")
    held_out = folder.read("held-out")
    for name in recipe.members:
        assert 0.35 < (held_out[name].argmax(axis=1) == held_out["truth"]).mean() < 0.65
    answers = list(Ensemble(folder.path).predict_each(row["text"] for row in rows[1000:]))
    right = [
        (p.label == "positive") == r["label"] for p, r in zip(answers, rows[1000:], strict=True)
    ]
    assert 0.42 < np.mean(right) < 0.58
    assert all(answer.uncertain for answer in answers)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (make_reviews(TOPIC_WORDS, 30), "too few rows: there are 30"),
        ([*make_reviews(TOPIC_WORDS, 90), *make_reviews({"Reprai": ["x"]}, 3)], "mistyped"),
        (({"text": f"ticket {n}", "label": n % 2} for n in range(90)), "share too few words"),
    ],
    ids=["a handful", "a rare label", "only numbers differ"],
)
def test_too_few_rows_are_refused(cli, tmp_path, rows, message):
    data = write_json_lines(tmp_path / "few.jsonl", rows)
    assert message in cli("ensemble", "train", data, "--out", tmp_path / "run").err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("clues", [0, 4], ids=["no clue", "a clue in a few rows"])
def test_a_small_corpus_that_teaches_too_little_is_refused_and_leaves_no_folder(tmp_path, clues):
    rows = [*make_reviews({0: ["thing"]}, 20), *make_reviews({1: ["thing"]}, 56, 1)]
    rows += make_reviews({0: ["awful"]}, clues, 2)
    data = write_json_lines(tmp_path / "rows.jsonl", rows)
    corpus = load_corpus(str(data), ReadOptions(), 0)
    with pytest.raises(DataError, match=r"too few rows: .* no better than guessing"):
        train(corpus, Recipe(members=("ngrams", "tfidf")), tmp_path / "run")
    assert list(tmp_path.iterdir()) == [data]


def test_an_older_folder_is_left_alone_if_finished_and_else_trained_again(tmp_path):
    run = shutil.copytree(STORED / "ensemble-1", tmp_path / "run")
    corpus = load_corpus(str(STORED / "corpus-1.jsonl"), ReadOptions(), 0)
    recipe, before = Recipe(members=("ngrams",)), {f: f.read_bytes() for f in run.iterdir()}
    with pytest.raises(ModelError, match="earlier release"):
        train(corpus, recipe, run)
    assert {file: file.read_bytes() for file in run.iterdir()} == before
    (run / "second-level.npz").unlink()
    held_out = train(corpus, recipe, run).read("held-out")
    assert (held_out["ngrams"].argmax(axis=1) == held_out["truth"]).mean() > 0.9
    assert not [*run.glob("cnn*"), *run.glob("documents*")]


def test_the_unmasked_digests_of_format_2_still_find_training_texts(tmp_path):
    run = shutil.copytree(STORED / "ensemble-1", tmp_path / "run")
    digest = hashlib.sha256(b"room 12 was clean").digest()[:8]
    np.savez(run / "texts.npz", digests=np.frombuffer(digest, "<u8"))
    rows = Examples(["Room 12 was clean", "Room 13 was clean"], ["positive"] * 2)
    assert unseen_by(Ensemble(run), rows).texts == ["Room 13 was clean"]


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


def test_a_new_vocabulary_discards_every_cached_step(topics, tmp_path):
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
        (
            "second-level",
            (STORED / "ensemble-1" / "second-level.npz").read_bytes(),
            "do not belong together",
        ),
    ],
    ids=["cut short", "another's"],
)
def test_a_wrong_file_is_named(cli, topics, trained, tmp_path, step, contents, message):
    run = shutil.copytree(trained, tmp_path / "run")
    (run / f"{step}.npz").write_bytes(contents)
    assert message in cli("ensemble", "evaluate", topics, "--model", run).err


def test_neighbours_vote_by_the_square_of_their_similarity():
    def inputs(*texts):
        return Inputs(list(texts), [], None, None)

    member = Neighbours(Recipe(), 2, None)
    scores = member.load(member.fit(TrainSet(inputs("red", "blue", "green"), np.array([0, 1, 1]))))
    votes = np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 0]]) + 0.2**2
    shares = votes / votes.sum(axis=1, keepdims=True)
    assert scores(inputs("red", "blue red", "blue green", "pink")) == pytest.approx(shares)


def test_chinese_is_also_read_by_the_character(tmp_path):
    words = {0: ["难吃", "太脏"], 1: ["好吃", "干净"]}
    rows = [row | {"text": "这家店" * 20 + row["text"]} for row in make_reviews(words, 300)]
    rows.append({"text": "龘龘龘龘难吃", "label": 0})
    corpus = load_corpus(str(write_json_lines(tmp_path / "rows.jsonl", rows)), ReadOptions(), 0)
    recipe = Recipe(members=("characters",), folds=1, max_words=10)
    ensemble = Ensemble(train(corpus, recipe, tmp_path / "run").path)
    assert ord("龘") not in ensemble.folder.read("characters.all")["characters"]
    (alone,) = ensemble.predict_each(["food 难吃"])
    among, good, _ = ensemble.predict_each(["food 难吃", "the room was 干净", "<br>"])
    assert (alone.label, good.label) == ("negative", "positive")
    assert among.scores == pytest.approx(alone.scores, abs=1e-5)
