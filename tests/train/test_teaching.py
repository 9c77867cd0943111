import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent import Classifier, DataError
from edgesent.examples import read_texts
from edgesent.tables import ReadOptions
from edgesent.tokenizer import is_blank
from edgesent_train import teaching
from edgesent_train.corpus import load_corpus
from edgesent_train.run import Run
from edgesent_train.softlabels import SoftLabels, header_line, read_soft_labels, score_lines
from edgesent_train.teaching import teach
from edgesent_train.vectors import read_vectors, write_vectors
from support.corpora import FILLER, SENTIMENT_WORDS, make_reviews

SENTIMENTS = ("negative", "positive")
SMALL = ["-N", 16, "-K", 4, "--embedding", 16]
TEXTS = [f"text number {number}" for number in range(40)]


def by_length(texts):
    return np.array([[1 / len(text), 1 - 1 / len(text)] for text in texts], np.float32)


def write_soft_labels(path, labels, rows):
    scores = np.array(list(rows.values()), np.float32)
    path.write_bytes(header_line(labels) + score_lines(SoftLabels(list(rows), scores)))
    return path


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "_PART_CHARACTERS", 100)

    def tiring(texts):
        if TEXTS[20] in texts:
            raise KeyboardInterrupt
        return by_length(texts)

    with pytest.raises(KeyboardInterrupt):
        teach(TEXTS, tiring, "teacher", SENTIMENTS, tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()
    return tmp_path / "out.jsonl.partial"


@pytest.mark.parametrize(("kept", "skipped"), [(None, 16), (-5, 15), (10, 0), (0, 0)])
def test_teaching_resumes_wherever_it_was_cut_off(interrupted, tmp_path, kept, skipped):
    interrupted.write_bytes(interrupted.read_bytes()[:kept])
    asked = []

    def recording(texts):
        asked.extend(texts)
        return by_length(texts)

    teach(TEXTS, recording, "teacher", SENTIMENTS, tmp_path / "out.jsonl")
    teach(TEXTS, by_length, "teacher", SENTIMENTS, tmp_path / "unbroken.jsonl")
    assert asked == TEXTS[skipped:]
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "unbroken.jsonl").read_bytes()
    assert not interrupted.exists()


@pytest.mark.parametrize(("texts", "teacher"), [(TEXTS[1:], "teacher"), (TEXTS, "another")])
def test_other_unfinished_work_is_neither_continued_nor_lost(interrupted, texts, teacher):
    before = interrupted.read_bytes()
    with pytest.raises(DataError, match="unfinished work"):
        teach(texts, by_length, teacher, SENTIMENTS, interrupted.with_suffix(""))
    assert interrupted.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.txt", '\ufeffGood, "fast"; kind\r\n\r\nNot so good\r\n'),
        ("a.csv", 'id,Comment\n1,"Good, ""fast""; kind"\n2,\n3,Not so good\n'),
        ("a.jsonl", '{"text": "Good, \\"fast\\"; kind"}\n{"text": "Not so good"}'),
    ],
)
def test_texts_come_whole_from_lines_or_a_column(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents.encode())
    assert read_texts(tmp_path / name, ReadOptions()) == ['Good, "fast"; kind', "Not so good"]


@given(st.lists(st.text(min_size=1).filter(lambda text: not is_blank(text)), min_size=1))
def test_any_text_survives_a_soft_label_file(tmp_path, texts):
    teach(texts, by_length, "teacher", SENTIMENTS, tmp_path / "out.jsonl")
    rows = read_soft_labels([tmp_path / "out.jsonl"], SENTIMENTS)
    assert rows.texts == texts
    np.testing.assert_equal(rows.scores, by_length(texts))


@pytest.mark.parametrize(
    ("labels", "scores", "classes", "expected"),
    [
        (["POSITIVE", "NEGATIVE"], [0.9, 0.1], SENTIMENTS, [0.1, 0.9]),
        (["0", "1"], [0.9, 0.1], SENTIMENTS, [0.9, 0.1]),
        (["neg", "Neutral", "pos"], [0.1, 0.6, 0.3], SENTIMENTS, [0.4, 0.6]),
        (["neg", "neg", "pos"], [0.1, 0.6, 0.3], SENTIMENTS, [0.7, 0.3]),
        (["neutral", "b", "a"], [0.1, 0.6, 0.3], ("a", "b", "neutral"), [0.3, 0.6, 0.1]),
    ],
)
def test_a_teachers_labels_become_the_classes(tmp_path, labels, scores, classes, expected):
    path = write_soft_labels(tmp_path / "soft.jsonl", labels, {"text": scores})
    assert read_soft_labels([path], classes).scores[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "line 1"),
        ('{"text": "good", "label": 1}', "line 1"),
        ('{"format": 2}', "upgrade"),
        ('{"format": 1, "labels": ["joy", "anger"]}', "--labels"),
        ('{"format": 1, "labels": ["positive", "neutral"]}', "the class 'negative'"),
        ('{"format": 1, "labels": ["0", "1"]}\n{"text": "a", "scores": [3, -2]}', "line 2"),
        ('{"format": 1, "labels": ["0", "1"]}\n\n{"text": " ", "scores": [1, 0]}', "line 3"),
        ('{"format": 1, "labels": ["0", "1"]}\n{"text": "a", "scores": [1', "line 2"),
    ],
)
def test_a_bad_soft_label_file_is_refused_with_its_cause(tmp_path, contents, cause):
    (tmp_path / "soft.jsonl").write_text(contents)
    with pytest.raises(DataError, match=cause):
        read_soft_labels([tmp_path / "soft.jsonl"], SENTIMENTS)


def test_no_dev_or_test_text_is_learned_from_soft_labels(reviews, tmp_path):
    plain = load_corpus(str(reviews), ReadOptions(), 0)
    texts = [plain.dev.texts[0].upper(), plain.test.texts[0], "something else"]
    path = write_soft_labels(tmp_path / "soft.jsonl", SENTIMENTS, {text: [0, 1] for text in texts})
    assert load_corpus(str(reviews), ReadOptions(), 0, [path]).taught.texts == ["something else"]


def test_a_student_learns_what_only_the_soft_labels_say(cli, reviews, tmp_path):
    words = {0.03: ["ghastly"], 0.5: ["tuesday"], 0.97: ["splendid"]}
    rows = {row["text"]: [1 - row["label"], row["label"]] for row in make_reviews(words, 900)}
    soft = write_soft_labels(tmp_path / "soft.jsonl", SENTIMENTS, rows)
    run, model = tmp_path / "run", tmp_path / "model.tflite"
    options = ["--soft-labels", soft, "--window", 2, "--stride", 2, "--epochs", 8, *SMALL]
    assert cli("train", reviews, "--out", run, *options).status == 0
    assert cli("convert", run, "--out", model).status == 0
    classifier = Classifier.load(model)
    chances = [classifier.predict(f"it was {w}").scores["positive"] for (w,) in words.values()]
    assert chances == pytest.approx(list(words), abs=0.3)


@pytest.mark.parametrize("header", ["", "4 2\n", "\ufeff4 2\r\n"])
def test_vectors_are_read_with_or_without_a_count_line(tmp_path, header):
    (tmp_path / "v").write_bytes(f"{header}Good 1 -1 \nx 9 9\n\ngood 5 5\n4 -1 1\n".encode())
    assert read_vectors(tmp_path / "v", ["bad", "good", "4"]).tolist() == [[0, 0], [1, -1], [-1, 1]]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"good 1 2\nbad 1\n", "line 2"),
        (b"good\n", "line 1"),
        (b"good 1 nan\n", "line 1"),
        (b"bon 1 2\n", "no word"),
        (b"2 2\ngood \x80\xff\x00", "binary"),
    ],
)
def test_a_bad_vector_file_is_refused_with_its_cause(tmp_path, contents, cause):
    (tmp_path / "v").write_bytes(contents)
    with pytest.raises(DataError, match=cause):
        read_vectors(tmp_path / "v", ["bad", "good"])


def test_pretrained_vectors_carry_over_to_words_that_no_label_explains(cli, reviews, tmp_path):
    moods = {word: 2 * label - 1 for label, words in SENTIMENT_WORDS.items() for word in words}
    moods |= {"ghastly": -1, "splendid": 1} | dict.fromkeys(FILLER, 0)
    vectors = np.random.default_rng(0).normal(0, 0.1, (len(moods), 4))
    vectors[:, 0] += list(moods.values())
    write_vectors(tmp_path / "words.vec", list(moods), vectors)
    # A word joins the vocabulary only from three different texts.
    both = {f"ghastly splendid {rest}": [0.5, 0.5] for rest in ("b c d", "e f g", "h k l")}
    soft = write_soft_labels(tmp_path / "soft.jsonl", SENTIMENTS, both)
    run, model = tmp_path / "run", tmp_path / "model.tflite"
    command = ["train", reviews, "--out", run, "--soft-labels", soft, "--epochs", 3, *SMALL]

    assert "cannot read" in cli(*command, "--vectors", tmp_path / "mistyped.vec").err
    assert not run.exists()
    assert cli(*command, "--vectors", tmp_path / "words.vec").status == 0
    assert "a start from words.vec" in cli(*command).err
    assert cli("convert", run, "--out", model).status == 0
    predictions = Classifier.load(model).predict_many(["it was ghastly", "it was splendid"])
    assert [(p.label, p.confidence > 0.9) for p in predictions] == [(s, True) for s in SENTIMENTS]


@pytest.mark.parametrize("names", [SENTIMENTS, ("complaint", "thanks")])
def test_the_shipped_network_adapts_from_a_few_rows(cli, tmp_path, names):
    rows = make_reviews(dict(zip(names, SENTIMENT_WORDS.values(), strict=True)), 120)
    (data := tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run, model = tmp_path / "run", tmp_path / "model.tflite"
    assert "leave out --n" in cli("train", data, "--out", run, "--from", "en", "-N", 9).err
    assert cli("train", data, "--out", run, "--from", "en", "--epochs", 2).status == 0
    assert Run.open(run).settings.units == Run.find("en").settings.units
    assert cli("convert", run, "--out", model).status == 0
    predictions = Classifier.load(model).predict_many(["A dreadful meal", "Superb, thank you"])
    assert tuple(prediction.label for prediction in predictions) == names
