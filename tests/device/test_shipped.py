"""The shipped models, on model-labelled cases that they never learned from."""

import json
from functools import cache
from statistics import mean

import pytest

from edgesent import Classifier
from edgesent.metrics import softmax
from edgesent_bench.records import RECORDS
from edgesent_train.network import Network
from edgesent_train.run import Run
from recipes.sources import NEUTRAL, cases

LANGUAGES = ("en", "zh")

load = cache(Classifier.load)


def texts_of(language):
    return [text for rows in cases(language).values() for text, _ in rows]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_file_is_a_small_int8_trapezoid_and_the_one_on_record(language):
    facts = load(language).file.describe()
    assert facts["bytes"] <= 1_000_000
    assert facts["quantization"] == "int8"
    assert facts["units"] == sorted(set(facts["units"]), reverse=True)
    record = json.loads((RECORDS / f"{language}.json").read_text())
    assert record[language]["sha256"] == facts["sha256"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_float_weights_are_the_files(language):
    run, classifier, texts = Run.find(language), load(language), texts_of(language)
    assert sum(path.stat().st_size for path in run.folder.iterdir()) < 3_000_000
    encode = run.tokenizer().encode
    texts = [text for text in texts if encode(text).readable]
    logits = Network.from_weights(run.weights()).logits([encode(text).ids for text in texts])
    expected = softmax(logits / classifier.file.metadata.temperature)[:, 1]
    scores = [prediction.scores["positive"] for prediction in classifier.predict_many(texts)]
    assert abs(scores - expected).mean() < 0.01


@pytest.mark.parametrize(
    ("language", "kind"), [(language, kind) for language in LANGUAGES for kind in cases(language)]
)
def test_each_kind_of_input_is_mostly_right(language, kind):
    texts, ratings = zip(*cases(language)[kind], strict=True)
    right = [
        prediction.uncertain if rating == NEUTRAL else (prediction.label == "positive") == rating
        for prediction, rating in zip(load(language).predict_many(texts), ratings, strict=True)
    ]
    assert mean(right) >= 0.75


@pytest.mark.parametrize(
    ("language", "text", "answer"),
    [
        ("en", "not bad", "positive"),
        ("en", "Wouldn’t recommend", "negative"),
        ("en", "TERRIBLE", "negative"),
        ("en", "sooo gooood", "positive"),
        ("en", "😡", "negative"),
        ("en", ":)", "positive"),
        ("en", "The shop opens at nine", "uncertain"),
        ("zh", "不错", "positive"),
        ("zh", "太差了", "negative"),
        ("zh", "👍", "positive"),
    ],
)
def test_everyday_answers(language, text, answer):
    prediction = load(language).predict(text)
    assert ("uncertain" if prediction.uncertain else prediction.label) == answer


@pytest.mark.parametrize(("model", "other"), [("en", "zh"), ("zh", "en")])
def test_the_other_language_is_uncertain(model, other):
    worded = [rows for kind, rows in cases(other).items() if "alone" not in kind]
    texts = [text for rows in worded for text, _ in rows]
    predictions = load(model).predict_many(texts)
    assert [text for text, p in zip(texts, predictions, strict=True) if not p.uncertain] == []
