"""Measuring a user's own model and its alternatives, on rows that none of them learned from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.label_matching import match_labels
from edgesent.labels import class_indices
from edgesent.metrics import (
    Reals,
    central_interval,
    evaluate,
    resampled_macro_f1,
    selective_metrics,
)
from edgesent.prediction import Prediction, score_rows
from edgesent_bench.timing.host import processor
from edgesent_bench.timing.latency import time_model
from edgesent_train.adapting import matching_outputs
from edgesent_train.corpus import Corpus
from edgesent_workflows.report.advice import next_steps, verdict
from edgesent_workflows.report.figures import (
    BASELINE,
    COMMONEST,
    OWN,
    LabelResult,
    Mistake,
    Report,
    Result,
    Speed,
)

_MAX_MISTAKES = 25
_WEAK_BELOW_F1 = 0.65


def make_report(own: Classifier, corpus: Corpus, shipped: Classifier | None) -> Report:
    test, predictions = corpus.test, own.predict_many(corpus.test.texts)
    alternatives, notes = _alternatives(corpus, shipped)
    results = _compare(corpus, {OWN: score_rows(predictions), **alternatives})
    labels, mistakes = label_results(results[0], corpus.train), _mistakes(test, predictions)
    uncertain_share, accuracy_when_sure = selective_metrics(
        [p.label == label for p, label in zip(predictions, test.labels, strict=True)],
        [prediction.uncertain for prediction in predictions],
    ).values()
    uncertain_share = uncertain_share or 0.0
    return Report(
        verdict=verdict(results, labels, uncertain_share, accuracy_when_sure),
        next_steps=next_steps(results, labels),
        model={key: value for key, value in own.file.describe().items() if key != "path"},
        results=results,
        notes=notes,
        labels=labels,
        uncertain_share=uncertain_share,
        accuracy_when_sure=accuracy_when_sure,
        mistakes=mistakes[:_MAX_MISTAKES],
        speed=Speed(processor=processor(), **vars(time_model(own.file.path, test.texts))),
    )


def _alternatives(corpus: Corpus, shipped: Classifier | None) -> tuple[dict[str, Reals], list[str]]:
    """Each one's scores for the test rows, and how the shipped model's labels were matched."""
    from edgesent_train.baseline import tfidf_scores  # scikit-learn is slow to import

    scores, notes = {}, []
    outputs = matching_outputs(corpus.classes, shipped.labels) if shipped else None
    if shipped and outputs and all(len(sources) == 1 for sources in outputs):
        name = f"the shipped {shipped.file.metadata.name} model"
        matched = score_rows(shipped.predict_many(corpus.test.texts))[:, np.ravel(outputs)] + 1e-30
        scores[name] = matched / matched.sum(axis=1, keepdims=True)
        notes = [f"For {name}: {n}" for n in match_labels(corpus.classes, shipped.labels).notes]
    scores[BASELINE] = tfidf_scores(corpus)
    counts = np.bincount(class_indices(corpus.train.labels, corpus.classes))
    scores[COMMONEST] = np.tile(counts / counts.sum(), (len(corpus.test), 1))
    return scores, notes


def _compare(corpus: Corpus, scores: dict[str, Reals]) -> list[Result]:
    truth = np.array(class_indices(corpus.test.labels, corpus.classes))
    draws = {name: resampled_macro_f1(truth, rows) for name, rows in scores.items()}
    return [
        Result(
            **vars(evaluate(truth, rows, corpus.classes)),
            name=name,
            macro_f1_interval=central_interval(draws[name]),
            own_lead_interval=central_interval(draws[OWN] - draws[name]),
        )
        for name, rows in scores.items()
    ]


def label_results(own: Result, train: Examples) -> list[LabelResult]:
    confusion, training_rows = np.array(own.confusion), Counter(train.labels)
    errors = confusion - np.diag(confusion.diagonal())
    results = [
        LabelResult(
            label,
            training_rows[label],
            test_rows=metrics.rows,
            found=int(confusion[at, at]),
            given=int(confusion[:, at].sum()),
            mistaken_for=own.labels[errors[at].argmax()] if errors[at].any() else None,
            is_weak=metrics.rows > 0 and metrics.f1 < _WEAK_BELOW_F1,
        )
        for at, (label, metrics) in enumerate(own.per_label.items())
    ]
    return sorted(results, key=lambda each: (not each.test_rows, own.per_label[each.label].f1))


def _mistakes(test: Examples, predictions: Sequence[Prediction]) -> list[Mistake]:
    """The most confident comes first."""
    numbers: Sequence[int | None] = test.row_numbers or [None] * len(test)
    rows = zip(numbers, test.texts, test.labels, predictions, strict=True)
    mistakes = [
        Mistake(number, text, label, prediction.label, round(prediction.confidence, 4))
        for number, text, label, prediction in rows
        if prediction.label != label
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.confidence)
