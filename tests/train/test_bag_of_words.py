"""The bag-of-words branch, as the exported graph computes it. Nothing here needs TensorFlow."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgesent.engine import Engine
from edgesent.metrics import softmax
from edgesent.tokenizer import RESERVED_PIECES
from edgesent_convert.graph import build_graph
from edgesent_train.bag_of_words import BagOfWords
from edgesent_train.batching import Encoded
from edgesent_train.linear import fit_bag_of_words
from edgesent_train.run import Run
from edgesent_train.weights import SelectionHead
from support.corpora import random_weights

STORED = Path(__file__).parents[1] / "stored"
# The last word of each topic is in no training row.
TOPICS = [
    ["coffee", "tea", "latte", "espresso"],
    ["price", "cost", "expensive", "prices"],
    ["toilet", "restroom", "shower", "bathroom"],
]
FILLER = ["the", "was", "and", "very", "today", "we", "it", "all"]
PIECES = [*RESERVED_PIECES, *FILLER, *(word for words in TOPICS for word in words)]


def scores(weights, sequences, int8=False):
    return np.array(Engine(build_graph(weights, 1.0, int8), weights.window).score_many(sequences))


def ids(text):
    return list(map(PIECES.index, text.split()))


def rows(count, seed):
    rng, truth = np.random.default_rng(seed), np.arange(count, dtype=np.int32) % len(TOPICS)
    words = ([*rng.choice(FILLER, rng.integers(2, 9)), rng.choice(TOPICS[t][:-1])] for t in truth)
    return Encoded([ids(" ".join(rng.permutation(text))) for text in words], truth)


@pytest.fixture(scope="module")
def topic_weights():
    network, dev = random_weights((6, 4), 3, len(PIECES), window=(3, 3)), rows(30, 1)
    logits = np.log(scores(network, dev.sequences))
    return fit_bag_of_words(PIECES, rows(150, 0), dev, logits, topics=True).added_to(network)


@pytest.mark.parametrize(("units", "labels"), [((9, 6, 3), 4), ((5,), 2)])
def test_the_branch_adds_its_words_to_the_networks_logits(units, labels):
    weights, rng = random_weights(units, labels), np.random.default_rng(0)
    outputs = len(weights.head_bias)
    words, head = rng.normal(0, 0.02, (50, 2)), rng.normal(0, 10, (2, outputs))
    bag = BagOfWords(*(np.float32(part) for part in (words, head, np.ones(outputs), 0.25)))
    text = rng.integers(2, 50, 30).tolist()
    summed = np.pad(words[text].sum(axis=0) @ head + 1, (labels - outputs, 0))
    expected = softmax(0.75 * np.log(scores(weights, [text])) + 0.25 * summed)
    np.testing.assert_allclose(scores(bag.added_to(weights), [text]), expected, atol=0.01)


def test_a_word_that_no_row_holds_goes_with_its_synonyms(topic_weights):
    texts = [ids(f"the {words[-1]} was very") for words in TOPICS]
    assert scores(topic_weights, texts, int8=True).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_topic_word_counts_for_less_in_a_long_text(topic_weights):
    short, long = scores(topic_weights, [ids("the coffee was"), ids(f"coffee {'it was ' * 20}")])
    assert short[0] > 0.8
    assert long[0] < short[0] - 0.1


def test_a_network_that_is_always_right_outweighs_a_useless_branch():
    train, dev = rows(150, 0), rows(60, 1)
    train, dev = (replace(e, truth=np.sort(e.truth)) for e in (train, dev))
    assert fit_bag_of_words(PIECES, train, dev, 3 * np.eye(3)[dev.truth], topics=False).share < 0.6


@pytest.mark.parametrize("labels", [2, 5])
@pytest.mark.parametrize(("bias", "selected"), [(20, 1), (0, 0.5), (-20, 0)])
def test_the_selection_head_moves_the_scores_towards_a_guess(labels, bias, selected):
    weights, texts = random_weights((4,), labels), [[3, 4, 5], [9]]
    head = SelectionHead(np.zeros((8, 1), np.float32), np.float32([bias]))
    expected = selected * scores(weights, texts, int8=True) + (1 - selected) / labels
    np.testing.assert_allclose(
        scores(replace(weights, selection=head), texts, int8=True), expected, atol=1e-3
    )


@pytest.mark.parametrize(("version", "name"), [(1, "tally-scores-1"), (2, "run-scores-2")])
def test_a_stored_run_with_a_branch_gives_its_scores(tmp_path, version, name):
    run = Run.open(shutil.copytree(STORED / f"run-{version}", tmp_path / "run"))
    if version == 1:
        shutil.copy(STORED / "tally-1.npz", run.folder / "tally.npz")
    expected = json.loads((STORED / f"{name}.json").read_text())
    texts = [run.tokenizer().encode(text).ids for text in expected]
    np.testing.assert_allclose(
        scores(run.weights_to_export(), texts), [*expected.values()], atol=1e-3
    )
