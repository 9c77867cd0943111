"""The shipped models, on model-labelled cases that they never learned from."""

import json
from functools import cache
from statistics import mean

import pytest

from edgesent import Classifier
from edgesent.labels import FOUR_SENTIMENTS
from edgesent.metrics import softmax
from edgesent.prediction import score_rows
from edgesent.segmentation import MAX_SHORT_CHARACTERS
from edgesent.tokenizer import split_words
from edgesent_bench.records import RECORDS
from edgesent_train.network import Network
from edgesent_train.run import Run
from recipes.feedback_data import MANNERS
from recipes.sources import cases, emoji_words

FILES = {"en": "en", "zh": "zh", "multi": "de"}
LANGUAGES = ("en", "zh", "de", "es", "fr", "nl", "pt")
# These have two labels, though some hold both praise and a complaint.
BY_POLARITY = ("but clause", "paragraphs")

load = cache(Classifier.load)


def texts_of(language):
    return [text for rows in cases(language).values() for text, _ in rows]


def test_all_the_shipped_files_take_seven_megabytes_at_most():
    assert sum(path.stat().st_size for path in load("en").file.path.parent.iterdir()) <= 7_000_000
    assert len(load("en").file.contents) <= 1_200_000


@pytest.mark.parametrize("name", FILES)
def test_the_file_is_an_int8_trapezoid_and_the_one_on_record(name):
    facts = load(name).file.describe()
    assert facts["labels"] == list(FOUR_SENTIMENTS)
    assert facts["quantization"] == "int8"
    assert facts["units"] == sorted(set(facts["units"]), reverse=True)
    record = json.loads((RECORDS / f"{name}.json").read_text())
    assert record[name]["sha256"] == facts["sha256"]


@pytest.mark.parametrize(("name", "language"), FILES.items())
def test_the_float_weights_are_the_files(name, language):
    run, classifier, texts = Run.find(name), load(language), texts_of(language)
    encode = run.tokenizer().encode
    texts = [text for text in texts if encode(text).readable and len(text) <= MAX_SHORT_CHARACTERS]
    logits = Network.from_weights(run.weights()).logits([encode(text).ids for text in texts])
    expected = softmax(logits / classifier.file.metadata.temperature)
    scores = score_rows(classifier.predict_many(texts))
    assert abs(scores - expected).mean() < 0.01


@pytest.mark.parametrize(
    ("language", "kind"), [(language, kind) for language in LANGUAGES for kind in cases(language)]
)
def test_each_kind_of_input_is_mostly_right(language, kind):
    texts, labels = zip(*cases(language)[kind], strict=True)
    right = []
    for prediction, label in zip(load(language).predict_many(texts), labels, strict=True):
        scores = prediction.scores
        if kind in BY_POLARITY:
            right.append((scores["positive"] > scores["negative"]) == (label == "positive"))
        else:
            right.append(prediction.label == label)
    assert mean(right) >= (0.6 if kind == "long" else 0.75)  # a weak spot on the model's card


@pytest.mark.parametrize(
    ("language", "text", "answer"),
    [
        ("en", "not bad at all", "positive"),
        ("en", "Wouldn’t recommend", "negative"),
        ("en", "TERRIBLE", "negative"),
        ("en", "sooo gooood", "positive"),
        ("en", "😡", "negative"),
        ("en", ":)", "positive"),
        ("en", "The shop opens at nine", "neutral"),
        ("en", "What time do you close on Sunday?", "neutral"),
        ("en", "Beautiful museum, dirty toilets", "mixed"),
        ("en", "Cold and late. Thank you.", "negative"),
        ("en", "You charged my card twice", "negative"),
        ("en", "1 star", "negative"),
        ("zh", "不错", "positive"),
        ("zh", "太差了", "negative"),
        ("zh", "👍", "positive"),
    ],
)
def test_everyday_answers(language, text, answer):
    prediction = load(language).predict(text)
    assert ("uncertain" if prediction.uncertain else prediction.label) == answer


@pytest.mark.parametrize(
    ("language", "praise", "but", "complaint"),
    [
        ("de", "Der Kaffee war lecker,", " aber ", "die Toiletten waren schmutzig"),
        ("es", "El café estaba riquísimo,", " pero ", "los baños estaban sucios"),
        ("fr", "Le café était délicieux,", " mais ", "les toilettes étaient sales"),
        ("nl", "De koffie was heerlijk,", " maar ", "de toiletten waren vies"),
        ("pt", "O café estava delicioso,", " mas ", "os banheiros estavam sujos"),
        ("zh", "咖啡非常好喝，", "但是", "洗手间特别脏"),
    ],
)
def test_each_language_is_found_unasked_and_has_parts(language, praise, but, complaint):
    text = praise + but + complaint
    answers = load().predict_many([praise, complaint, text])
    assert [p.label for p in answers] == ["positive", "negative", "mixed"]
    assert {p.language for p in answers} == {language}
    assert [(text[p.start : p.end], p.label) for p in load().parts(text)] == [
        (praise, "positive"),
        ((but + complaint).strip(), "negative"),
    ]


def test_traditional_characters_get_the_scores_of_simplified_ones():
    texts = ["服務態度很差，這個價錢不劃算", "服务态度很差，这个价钱不划算"]
    traditional, simplified = load("zh").predict_many(texts)
    assert traditional.scores == pytest.approx(simplified.scores)


@pytest.mark.parametrize("manners", MANNERS)
def test_good_manners_change_few_labels(manners):
    texts = [text for text, _ in cases("en")["everyday"]]
    bare, polite = (load("en").predict_many(map(form.format, texts)) for form in ("{}", manners))
    assert mean(a.label == b.label for a, b in zip(bare, polite, strict=True)) >= 0.9


@pytest.mark.parametrize(
    ("filler", "label"),
    [("We took the bus into town. ", "negative"), ("The staff were lovely. ", "mixed")],
)
def test_a_complaint_in_the_middle_of_a_long_text_is_found(filler, label):
    complaint = "The soup was cold and the waiter was rude."
    text = f"{filler * 200}{complaint} {filler * 200}"
    assert load("en").predict(text).label == label
    parts = load("en").parts(text)
    assert [text[p.start : p.end] for p in parts if p.label == "negative"] == [complaint]


def test_parts_say_which_stretch_is_the_complaint():
    text = "😀 Great coffee, but the toilets were filthy"
    assert [(text[p.start : p.end], p.label) for p in load("en").parts(text)] == [
        ("😀 Great coffee,", "positive"),
        ("but the toilets were filthy", "negative"),
    ]


@pytest.mark.parametrize(("model", "other"), [("en", "zh"), ("zh", "en")])
def test_the_other_language_is_uncertain(model, other):
    worded = [rows for kind, rows in cases(other).items() if "alone" not in kind]
    shared = set(emoji_words())  # both models read these
    texts = [text for rows in worded for text, _ in rows if shared.isdisjoint(split_words(text))]
    predictions = load(model).predict_many(texts)
    assert [text for text, p in zip(texts, predictions, strict=True) if not p.uncertain] == []
