import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from edgesent import Classifier, ModelError, RequestError, modelfile
from edgesent_bench.bundled import bundled_texts

TEXTS = bundled_texts("en").texts


def test_the_shipped_model_tells_praise_from_complaint(classifier):
    praise = classifier.predict("What a wonderful surprise, we loved it")
    assert (praise.label, praise.uncertain) == ("positive", False)
    assert praise.confidence == praise.scores["positive"] > 0.9
    assert sum(praise.scores.values()) == pytest.approx(1)
    assert classifier.predict("The food was awful and the staff were rude").label == "negative"


def test_a_call_leaves_nothing_behind_for_the_next(classifier):
    first = classifier.predict(TEXTS[4])
    classifier.predict(TEXTS[-1])
    classifier.predict_many(TEXTS)
    assert classifier.predict(TEXTS[4]) == first


@pytest.mark.parametrize("count", [0, 1, 3, 8, 9, 26, 65, 2100])
def test_a_batch_gives_what_its_texts_give_alone(classifier, count):
    texts = (TEXTS * 100)[:count]
    for text, together in zip(texts, classifier.predict_many(iter(texts)), strict=True):
        assert together.scores == pytest.approx(classifier.predict(text).scores, abs=1e-5)


@pytest.mark.parametrize(
    "filler", ["the shop opens at nine .", "we took the bus to town and", "it"]
)
def test_the_verdict_at_the_end_of_5000_words_counts(classifier, filler):
    start = " ".join((filler.split() * 5000)[:5000])
    good = classifier.predict(f"{start} but in the end it was wonderful, a real delight.")
    bad = classifier.predict(f"{start} but in the end it was awful, a dull mess.")
    assert (good.label, bad.label) == ("positive", "negative")


def test_threads_can_share_a_classifier(classifier):
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(classifier.predict, TEXTS * 20)) == [*map(classifier.predict, TEXTS)] * 20
        )


@pytest.mark.parametrize(
    "text",
    ["房间很干净", "Очень вкусно", "!!!", "12345", "xqzt vbnm", "Het eten was koud en vies"],
)
def test_unreadable_text_is_uncertain_and_not_confident(text):
    classifier = Classifier.load("en")
    prediction = classifier.predict(text)
    assert prediction.uncertain
    assert prediction.confidence <= classifier.file.metadata.threshold
    assert sum(prediction.scores.values()) == pytest.approx(1)


def test_readable_text_is_uncertain_below_the_threshold(classifier):
    predictions = classifier.predict_many(TEXTS)
    doubts = [p.confidence < classifier.file.metadata.threshold for p in predictions]
    assert [p.uncertain for p in predictions] == doubts
    assert set(doubts) == {True, False}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "empty_text"),
        (" \n\u200b", "empty_text"),
        pytest.param("a " * 25_000 + "a", "too_large", id="long"),
        pytest.param("ﬄﬃﬄﬃﬄ " * 8_000, "too_large", id="ligatures"),
        (None, "bad_request"),
        (b"good", "bad_request"),
    ],
)
def test_a_bad_text_is_refused_and_its_index_named(classifier, text, code):
    with pytest.raises(RequestError) as alone:
        classifier.predict(text)
    with pytest.raises(RequestError, match="item 1: ") as among_others:
        classifier.predict_many(["good", text, "bad"])
    assert alone.value.code == among_others.value.code == code


def test_one_text_is_not_taken_for_a_list_of_letters(classifier):
    with pytest.raises(RequestError, match="list of texts"):
        classifier.predict_many("good")


def test_the_longest_text_takes_little_memory_and_gives_it_back(classifier):
    tracemalloc.start()
    classifier.predict("!" * 50_000)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30 << 20
    assert kept < 1 << 20


def flipped(contents, at):
    damaged = bytearray(contents)
    damaged[at] ^= 1
    return damaged


DAMAGE = {
    "empty": (lambda contents: b"", "not a .tflite"),
    "a web page": (lambda contents: b"<!doctype html>", "not a .tflite"),
    "cut short": (lambda contents: contents[:-1], "cut short"),
    "added to": (lambda contents: contents + b"\n", "damaged"),
    "a weight": (lambda contents: flipped(contents, len(contents) // 2), "checksum"),
    "the vocabulary": (lambda contents: flipped(contents, -5000), "checksum"),
    "the checksum": (lambda contents: flipped(contents, -1), "checksum"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(classifier, tmp_path, damage):
    spoil, cause = DAMAGE[damage]
    (tmp_path / "m.tflite").write_bytes(spoil(classifier.file.contents))
    with pytest.raises(ModelError, match=cause):
        Classifier.load(tmp_path / "m.tflite")


@pytest.mark.parametrize("model", ["klingon", Path()])
def test_a_missing_model_lists_the_shipped_ones(model):
    with pytest.raises(ModelError, match=r"one of: en, .*zh"):
        Classifier.load(model)


def test_a_runtime_that_computes_something_else_is_refused(classifier):
    file = classifier.file
    probes = {
        text: [a + 0.03, b - 0.03, *rest] for text, (a, b, *rest) in file.metadata.probes.items()
    }
    with pytest.raises(ModelError, match="wrong scores on this runtime"):
        Classifier(replace(file, metadata=replace(file.metadata, probes=probes)))


def test_a_file_from_a_later_release_is_refused(classifier, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(modelfile, "FORMAT_VERSION", 99)
        contents = modelfile.pack(b"\0\0\0\0TFL3", classifier.file.metadata)
    with pytest.raises(ModelError, match=r"format 99.*upgrade"):
        modelfile.unpack(contents, Path("later.tflite"))
