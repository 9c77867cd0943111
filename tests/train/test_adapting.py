"""Choosing what to start from, and recognizing what the labels stand for."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from edgesent.examples import Examples
from edgesent.labels import FOUR_SENTIMENTS, SENTIMENTS
from edgesent.tokenizer import Tokenizer
from edgesent_train.adapting import initialization_from, matching_outputs
from edgesent_train.task import Task, own_classes, recognize_task
from support.corpora import SENTIMENT_WORDS, make_complaints, make_reviews, random_weights


def examples_of(rows):
    rows = list(rows)
    return Examples([row["text"] for row in rows], [str(row["label"]) for row in rows])


@pytest.mark.parametrize(("one", "classes"), [(1, SENTIMENTS), (0, ("0", "1"))])
def test_a_1_is_positive_only_if_it_reads_so(classifier, one, classes):
    rows = ({**row, "label": int(row["label"] == one)} for row in make_reviews(SENTIMENT_WORDS, 60))
    assert own_classes(examples_of(rows), classifier) == classes


@pytest.mark.parametrize(
    ("classes", "labels", "outputs"),
    [
        (SENTIMENTS, FOUR_SENTIMENTS, [[0], [2]]),
        (("Good", "bad", "NEU"), FOUR_SENTIMENTS, [[2], [0], [1]]),
        (sorted(FOUR_SENTIMENTS), FOUR_SENTIMENTS, [[3], [0], [1], [2]]),
        (FOUR_SENTIMENTS, SENTIMENTS, [[0], [0, 1], [1], [0, 1]]),
        (("a", "b"), ("a", "b"), [[0], [1]]),
        (("0", "1"), FOUR_SENTIMENTS, None),
        (("bad", "good", "very good"), FOUR_SENTIMENTS, None),
        (("billing", "negative"), FOUR_SENTIMENTS, None),
        (SENTIMENTS, ("a", "b"), None),
    ],
)
def test_classes_are_matched_to_a_parents_outputs(classes, labels, outputs):
    assert matching_outputs(classes, labels) == outputs


def starting_head(labels, classes):
    weights = random_weights((4,), len(labels))
    parent = SimpleNamespace(
        name="parent", labels=labels, weights=lambda: weights, tokenizer=lambda: Tokenizer(["a"])
    )
    corpus = SimpleNamespace(classes=classes, train=Examples())
    return weights, initialization_from(parent, corpus).weights


def test_two_labels_start_from_the_polarity_of_four():
    parent, child = starting_head(FOUR_SENTIMENTS, SENTIMENTS)
    np.testing.assert_allclose(child.head_kernel, parent.head_kernel @ [[-1], [0], [1], [0]])
    np.testing.assert_allclose(child.head_bias, [parent.head_bias @ [-1, 0, 1, 0]])


def test_neutral_starts_between_the_two_labels_of_a_parent():
    parent, child = starting_head(SENTIMENTS, FOUR_SENTIMENTS[:3])
    summaries = np.random.default_rng(0).normal(size=(100, 8))
    polarity = (summaries @ parent.head_kernel + parent.head_bias)[:, 0]
    answers = (summaries @ child.head_kernel + child.head_bias).argmax(axis=1)
    assert answers.tolist() == np.digitize(polarity, [-2, 2]).tolist()


def test_the_task_is_recognized_from_the_texts(classifier):
    moods = examples_of(make_reviews({"sad": SENTIMENT_WORDS[0], "glad": SENTIMENT_WORDS[1]}, 80))
    complaints = examples_of(make_complaints(80))
    praise = [f"The {label} was wonderful, and we loved it" for label in complaints.labels]
    both = Examples(complaints.texts + 2 * praise, 3 * complaints.labels)
    numbered = replace(both, labels=[str(sorted({*both.labels}).index(n)) for n in both.labels])
    tasks = [
        recognize_task(rows, sorted(set(rows.labels)), classifier)
        for rows in (moods, complaints, both, numbered)
    ]
    assert tasks == [Task.SENTIMENT, Task.COMPLAINTS, Task.TOPICS, Task.TOPICS]
