"""Made-up corpora and weights, small enough to use in any test."""

import json
import random

import numpy as np

from edgesent.plan import Window
from edgesent_train.weights import Layer, Weights

SENTIMENT_WORDS = {0: ["awful", "rude", "dirty", "slow"], 1: ["great", "kind", "clean", "quick"]}
TOPIC_WORDS = {
    "Billing": ["invoice", "refund"],
    "Praise": ["thanks", "lovely"],
    "Repair": ["broken"],
}
FILLER = ["the", "staff", "room", "was", "and", "very", "today", "food", "we", "found", "it", "all"]


def make_reviews(words, rows, seed=0):
    """Rows whose label is given away by one word among fillers."""
    chooser = random.Random(seed)
    for _ in range(rows):
        label = chooser.choice(list(words))
        text = [*chooser.choices(FILLER, k=chooser.randint(3, 9)), chooser.choice(words[label])]
        chooser.shuffle(text)
        yield {"text": " ".join(text), "label": label}


def make_complaints(rows, seed=0):
    """Rows whose label is the thing complained of."""
    chooser = random.Random(seed)
    faults = ["terrible", "awful", "disgusting", "horrible", "a disgrace", "very disappointing"]
    times = ["today", "on Monday", "again", "last night", "this morning", "at lunch", "as usual"]
    for _ in range(rows):
        thing, owner = (
            chooser.choice(["coffee", "toilet", "waiter"]),
            chooser.choice(["The", "Our"]),
        )
        text = f"{owner} {thing} was {chooser.choice(faults)} {chooser.choice(times)}"
        yield {"text": text, "label": thing}


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_reviews(path, words, rows, seed=0):
    return write_json_lines(path, make_reviews(words, rows, seed))


def random_weights(units, labels=2, pieces=50, width=10, window=(1, 1)):
    rng = np.random.default_rng(0)

    def draw(*shape):
        return rng.normal(0, 0.4, shape).astype(np.float32)

    inputs = [width, *(2 * size for size in units)]
    layers = tuple(
        Layer(draw(2, below, 4 * size), draw(2, size, 4 * size), draw(2, 4 * size))
        for below, size in zip(inputs, units, strict=False)
    )
    outputs = 1 if labels == 2 else labels
    head = 3 * draw(inputs[-1], outputs), draw(outputs)
    return Weights(draw(pieces, width), layers, *head, Window(*window))
