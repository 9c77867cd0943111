"""Whether a user's own model helped: it and the alternatives, on rows that none learned from."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from edgesent.classifier import Classifier, score_rows
from edgesent.labels import class_indices
from edgesent.metrics import central_interval, doubt, evaluate, resampled_macro_f1
from edgesent_train.baseline import tfidf_scores
from edgesent_train.corpus import Corpus

FORMAT_VERSION = 1
OWN = "your model"

_MAX_MISTAKES = 25


def compare(own: Classifier, corpus: Corpus, shipped: Classifier | None) -> dict[str, Any]:
    test, classes = corpus.test, corpus.classes
    truth = np.array(class_indices(test.labels, classes))
    predictions = own.predict_many(test.texts)
    scores = {OWN: score_rows(predictions)}
    if shipped and shipped.labels == classes:
        name = f"the shipped {shipped.file.metadata.name} model"
        scores[name] = score_rows(shipped.predict_many(test.texts))
    scores["a TF-IDF baseline"] = tfidf_scores(corpus)
    counts = np.bincount(class_indices(corpus.train.labels, classes))
    scores["the commonest label"] = np.tile(counts / counts.sum(), (len(test), 1))

    draws = {name: resampled_macro_f1(truth, rows) for name, rows in scores.items()}
    results = [
        {
            "name": name,
            **asdict(evaluate(truth, rows, classes)),
            "macro_f1_interval": central_interval(draws[name]),
            "own_lead_interval": central_interval(draws[OWN] - draws[name]),
        }
        for name, rows in scores.items()
    ]
    right = scores[OWN].argmax(axis=1) == truth
    mistakes: list[dict[str, Any]] = [
        {"text": text, "label": label, "answer": p.label, "confidence": round(p.confidence, 4)}
        for text, label, p in zip(test.texts, test.labels, predictions, strict=True)
        if p.label != label
    ]
    mistakes.sort(key=lambda mistake: mistake["confidence"], reverse=True)
    return {
        "format": FORMAT_VERSION,
        "verdict": _verdict(results),
        "model": {key: value for key, value in own.file.describe().items() if key != "path"},
        "results": results,
        **doubt(right, [prediction.uncertain for prediction in predictions]),
        "mistakes": mistakes[:_MAX_MISTAKES],
    }


def _verdict(results: Sequence[dict[str, Any]]) -> str:
    own, *others = results
    standings: dict[str, list[str]] = {}
    for other in others:
        low, high = other["own_lead_interval"]
        standing = "better than" if low > 0 else "worse than" if high < 0 else "within chance of"
        standings.setdefault(standing, []).append(other["name"])
    compared = "; ".join(f"{word} {' and '.join(names)}" for word, names in standings.items())
    advice = ""
    if "worse than" in standings:
        advice = " Add rows or correct labels before you rely on it."
    elif "within chance of" in standings:
        advice = " More rows would tell them apart."
    return (
        f"Your model got {own['accuracy']:.1%} of {own['rows']:,} held-out rows right. "
        f"By macro-F1 it is {compared}.{advice}"
    )
