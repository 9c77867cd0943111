import json
import random

import numpy as np
import pytest

from edgesent import Classifier
from edgesent.engine import Engine
from edgesent.examples import Examples
from edgesent.metrics import softmax
from edgesent.tables import ReadOptions
from edgesent_convert.graph import build_graph
from edgesent_train import train
from edgesent_train.adapting import own_classes, shipped_run_for
from edgesent_train.bag_of_words import BagOfWords
from edgesent_train.corpus import identity, load_corpus
from recipes.sources import cases
from support.corpora import SENTIMENT_WORDS, make_reviews, random_weights, write_json_lines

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


def test_wrong_labels_head_the_mistakes_beside_the_shipped_model(cli, tmp_path):
    (data := tmp_path / "data").mkdir()
    rows = list(make_reviews(SENTIMENT_WORDS, 160))
    write_json_lines(data / "train.jsonl", rows[:120])
    write_json_lines(data / "test.jsonl", [*rows[120:], {"text": "great, so kind", "label": 0}])
    assert cli("build", data, "--out", tmp_path / "mine", "--epochs", 2).status == 0
    report = json.loads((tmp_path / "mine/report.json").read_text())
    assert report["results"][1]["name"] == "the shipped en model"
    assert report["mistakes"][0]["text"] == "great, so kind"


def test_another_language_trains_from_scratch(cli, tmp_path):
    chooser, words = random.Random(0), ["очень", "это", "было", "сегодня", "нам", "здесь"]
    rows = [
        {"text": " ".join([*chooser.choices(words, k=5), word]), "label": label}
        for word, label in [("хорошо", "да"), ("плохо", "нет")] * 100
    ]
    done = cli("build", write_json_lines(tmp_path / "a.jsonl", rows), "--out", tmp_path / "mine")
    assert "no shipped model reads this language" in done.err
    assert Classifier.load(tmp_path / "mine/model.tflite").predict("это плохо").label == "нет"


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([text for rows in cases("en").values() for text, _ in rows], "en"),
        ([text for rows in cases("zh").values() for text, _ in rows], "zh"),
        (["Le service est lent et la chambre était sale", "Un accueil très aimable, merci"], None),
        (["La comida llegó fría y el camarero no vino", "Muy buen trato, volveremos"], None),
        (["Das Paket kam zu spät und war beschädigt", "Wir sind sehr zufrieden"], None),
        (["店員さんがとても親切でした", "料理が冷めていて残念です"], None),
    ],
)
def test_the_language_chooses_the_start(texts, language):
    run = shipped_run_for(texts)
    assert (run and run.folder.name) == language


@pytest.mark.parametrize(("one", "classes"), [(1, ("negative", "positive")), (0, ("0", "1"))])
def test_a_1_is_positive_only_if_it_reads_so(one, classes):
    rows = list(make_reviews(SENTIMENT_WORDS, 60))
    labels = [str(int(row["label"] == one)) for row in rows]
    assert own_classes(Examples([row["text"] for row in rows], labels)) == classes


def test_no_text_is_in_two_of_the_three_splits(tmp_path):
    rows = list(make_reviews(SENTIMENT_WORDS, 100))
    path = write_json_lines(
        tmp_path / "a.jsonl", rows + [r | {"text": r["text"].upper()} for r in rows]
    )
    corpus = load_corpus(str(path), ReadOptions(), 0, needs_test=True)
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


@pytest.mark.parametrize(("units", "labels"), [((9, 6, 3), 4), ((5,), 2)])
def test_a_tally_adds_its_words_to_the_networks_logits(units, labels):
    weights, rng = random_weights(units, labels), np.random.default_rng(0)
    outputs = len(weights.head_bias)
    words, head = rng.normal(0, 0.02, (50, 2)), rng.normal(0, 10, (2, outputs))
    bag = BagOfWords(*(np.float32(part) for part in (words, head, np.ones(outputs), 0.25)))
    ids = rng.integers(2, 50, 30).tolist()

    def scores(of):
        return np.array(Engine(build_graph(of, 1.0, int8=False), of.window).score(ids))

    summed = np.pad(words[ids].sum(axis=0) @ head + 1, (labels - outputs, 0))
    expected = softmax(np.array([0.75 * np.log(scores(weights)) + 0.25 * summed]))[0]
    np.testing.assert_allclose(scores(bag.added_to(weights)), expected, atol=0.01)
