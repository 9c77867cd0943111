"""The logic of parts, with a model that knows four words. test_shipped.py has the real one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.model import Model
from edgesent.parts import pool, sentiment_columns
from edgesent.prediction import prediction_of


class Keywords(Model):
    def __init__(self, labels=FOUR_SENTIMENTS):
        self.labels = labels

    def _encode(self, text):
        return text

    def _predict(self, texts):
        for text in texts:
            praise = "good" in text or text == "Thanks."
            label = ("neutral", "positive", "negative", "mixed")[praise + 2 * ("bad" in text)]
            scores = [0.91 if name.lower() == label else 0.03 for name in self.labels]
            yield prediction_of(self.labels, scores, 0.5, readable=True)


def parts(text, model=None):
    return [(text[p.start : p.end], p.label) for p in (model or Keywords()).parts(text)]


def test_a_mixed_sentence_is_cut_between_its_clauses():
    assert parts("We came. A good view, the bed bad but good tea") == [
        ("We came.", "neutral"),
        ("A good view,", "positive"),
        ("the bed bad", "negative"),
        ("but good tea", "positive"),
    ]


def test_a_mixed_sentence_with_no_clauses_is_cut_between_words():
    assert parts("good bad") == [("good", "positive"), ("bad", "negative")]
    assert parts("goodbad") == [("goodbad", "mixed")]


def test_thanks_after_a_complaint_is_not_praise():
    assert parts("bad tea. Thanks.") == [("bad tea.", "negative"), ("Thanks.", "neutral")]


def test_a_users_labels_may_be_spelt_and_ordered_otherwise():
    model = Keywords(("Mixed", "Negative", "Neutral", "Positive"))
    assert parts("good, bad", model) == [("good,", "Positive"), ("bad", "Negative")]


def test_any_other_model_labels_each_sentence():
    model = Keywords(("negative", "neutral", "positive"))
    assert parts("good. bad.", model) == [("good.", "positive"), ("bad.", "negative")]


class Arbitrary(Keywords):
    def _predict(self, texts):
        for text in texts:
            scores = np.random.default_rng([*text.encode()]).dirichlet([0.5] * 4)
            yield prediction_of(self.labels, scores.tolist(), 0.5, readable=True)


@given(st.lists(st.sampled_from(["a", "B", "c,", "d.", "but", "😀", "\n"]), max_size=15))
def test_parts_add_up_to_the_label_whatever_the_model_says(words):
    text = " ".join(["a", *words])
    found = Arbitrary().parts(text)
    opinions = {part.label for part in found} - {"neutral"}
    implied = "mixed" if len(opinions) > 1 else next(iter(opinions), "neutral")
    assert implied == Arbitrary().predict(text).label
    assert " ".join(text[part.start : part.end] for part in found).split() == text.split()
    assert all(0 <= part.confidence <= 1 for part in found)


@pytest.mark.parametrize(
    ("passages", "label"),
    [
        (["neutral"] * 200, "neutral"),
        (["neutral"] * 100 + ["negative"] + ["neutral"] * 100, "negative"),
        (["positive"] * 100 + ["neutral"], "positive"),
        (["positive"] * 100 + ["negative"] + ["positive"] * 100, "mixed"),
        (["neutral", "mixed"], "mixed"),
    ],
)
def test_one_passage_among_many_counts(passages, label):
    rows = 0.03 + 0.88 * (np.array(passages)[:, None] == FOUR_SENTIMENTS)
    scores = pool(rows, sentiment_columns(FOUR_SENTIMENTS))
    assert FOUR_SENTIMENTS[np.argmax(scores)] == label
    assert sum(scores) == pytest.approx(1)
