import json
import random

import pytest

from edgesent import Classifier, EdgesentError
from edgesent.labels import SENTIMENTS
from edgesent.tables import ReadOptions
from edgesent_train import train
from edgesent_train.corpus import identity, load_training_splits, split_corpus
from edgesent_workflows import build, convert
from support.corpora import SENTIMENT_WORDS, make_complaints, make_reviews, write_json_lines

TOPICS = {"Billing": ["invoice", "xr7fee"], "<i>Parcel</i>": ["courier"], "Repair": ["hinge"]}


def test_a_spreadsheet_of_imbalanced_topics_becomes_a_model_and_a_report(cli, tmp_path):
    rows = [*make_reviews(TOPICS, 150), *make_reviews({"Repair": ["hinge"]}, 450, seed=1)]
    lines = "".join(f"{row['text']};{row['label']} \r\n" for row in rows)
    (data := tmp_path / "<b>.csv").write_text(f"Help desk\r\n\r\nComment;Category\r\n{lines}")
    (out := tmp_path / "mine").mkdir()
    (out / "notes.txt").write_text("mine")
    done = cli("build", data, "--out", out)
    assert done.status == 0, done.err
    assert "adapting en" in done.err

    classifier = Classifier.load(out / "model.tflite")
    assert classifier.model_id.startswith("mine-")
    answers = classifier.predict_many(["the courier was today", "we found the invoice"])
    assert [answer.label for answer in answers] == ["<i>Parcel</i>", "Billing"]
    own, tfidf, commonest = json.loads((out / "report.json").read_text())["results"]
    assert min(own["macro_f1"], tfidf["macro_f1"]) > 0.9
    assert commonest["macro_f1_interval"][1] < 0.4 < commonest["own_lead_interval"][0]
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;i&gt;Parcel" in page
    assert "<i>" not in page
    assert {p.name for p in out.iterdir()} == {
        "model.tflite",
        "notes.txt",
        "report.html",
        "report.json",
        "run",
    }
    assert "--force" in cli("build", data, "--out", out).err


def test_wrong_labels_come_first_and_the_shipped_model_is_compared(cli, tmp_path):
    (data := tmp_path / "data").mkdir()
    rows = list(make_reviews(SENTIMENT_WORDS, 160))
    write_json_lines(data / "train.jsonl", rows[:120])
    write_json_lines(data / "test.jsonl", [*rows[120:], {"text": "great, so kind", "label": 0}])
    assert cli("build", data, "--out", tmp_path / "mine", "--epochs", 2).status == 0
    report = json.loads((tmp_path / "mine/report.json").read_text())
    assert report["results"][1]["name"] == "the shipped en model"
    assert report["mistakes"][0]["text"] == "great, so kind"
    assert report["mistakes"][0]["row"] == 41
    assert "Row 41: " in (tmp_path / "mine/report.html").read_text("utf-8")


def test_another_language_trains_from_scratch(cli, tmp_path):
    chooser, words = random.Random(0), ["очень", "это", "было", "сегодня", "нам", "здесь"]
    rows = [
        {"text": " ".join([*chooser.choices(words, k=5), word]), "label": label}
        for word, label in [("хорошо", "да"), ("плохо", "нет")] * 100
    ]
    done = cli("build", write_json_lines(tmp_path / "a.jsonl", rows), "--out", tmp_path / "mine")
    assert "no shipped model reads this language" in done.err
    assert Classifier.load(tmp_path / "mine/model.tflite").predict("это плохо").label == "нет"


def test_a_model_of_complaints_is_uncertain_of_praise_and_of_other_subjects(tmp_path):
    secret = "The waiter was rude about my password zqxwombat and my account 4417123456789113"
    rows = [*make_complaints(400), *[{"text": f"{n}: {secret}", "label": "waiter"} for n in "123"]]
    built = build(write_json_lines(tmp_path / "a.jsonl", rows), tmp_path / "mine")
    assert built.report.verdict.startswith("Your model is good enough to use.")
    classifier = Classifier.load(built.model_path)

    known = list(make_complaints(100, seed=1))
    answers = classifier.predict_many(row["text"] for row in known)
    assert [answer.label for answer in answers] == [row["label"] for row in known]
    assert sum(answer.uncertain for answer in answers) <= 20
    others = ["Our coffee was wonderful today", "The waiter was lovely", "The parking was awful"]
    assert [answer.uncertain for answer in classifier.predict_many(others)] == [True] * 3

    stored = str(classifier.file.metadata)
    assert "zqxw" not in stored
    assert "441712" not in stored
    again = convert(built.run_folder, tmp_path / "mine.tflite")
    assert again.contents == built.model_path.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"epochs": 0}, "1 or more"),
        ({"architecture": "round"}, "one of the architectures"),
        ({"architecture": "normal", "parent": "en"}, "give a parent, or"),
        ({"architecture": "normal", "compare": True}, "needs a trapezoid"),
        ({"corrections": True}, "labels must be among"),
    ],
)
def test_bad_arguments_from_python_are_named(reviews, tmp_path, arguments, cause):
    with pytest.raises(EdgesentError, match=cause):
        build(reviews, tmp_path / "mine", **arguments)


def test_no_text_is_in_two_of_the_three_splits(tmp_path):
    rows = list(make_reviews(SENTIMENT_WORDS, 100))
    path = write_json_lines(
        tmp_path / "a.jsonl", rows + [r | {"text": r["text"].upper()} for r in rows]
    )
    splits = load_training_splits(str(path), ReadOptions())
    corpus = split_corpus(str(path), splits, SENTIMENTS, 0, needs_test=True)
    splits = [corpus.train, corpus.dev, corpus.test]
    assert [len(split) for split in splits] == [152, 9, 15]
    assert sum(len(set(map(identity, split.texts))) for split in splits) == 100


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a", "b"] * 5, "too few rows"),
        (["a"] * 50, "two classes"),
        (["a", "b"] * 30 + ["c"] * 2, "'c' has too few"),
        ([n / 7 for n in range(60)], "not classes"),
    ],
)
def test_data_that_cannot_be_learned_says_what_to_do(cli, tmp_path, labels, cause):
    rows = [{"text": f"text {n}", "label": label} for n, label in enumerate(labels)]
    done = cli("build", write_json_lines(tmp_path / "a.jsonl", rows), "--out", tmp_path / "mine")
    assert (done.status, cause in done.err, (tmp_path / "mine").exists()) == (1, True, False)


def test_an_interruption_leaves_nothing(cli, reviews, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(train, "fit", interrupt)
    assert cli("build", reviews, "--out", tmp_path / "a" / "mine").status == 130
    assert list(tmp_path.iterdir()) == []
