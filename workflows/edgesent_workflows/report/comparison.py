"""Measuring a user's own model and its alternatives, on rows that none of them learned from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.label_matching import match_labels
from edgesent.labels import class_indices, label_key
from edgesent.metrics import (
    Reals,
    central_interval,
    evaluate,
    resampled_macro_f1,
    selective_metrics,
)
from edgesent.parts import sentiment_columns
from edgesent.prediction import Prediction, score_rows
from edgesent_bench.reports.significance import paired_lead
from edgesent_bench.timing.host import processor
from edgesent_bench.timing.latency import time_model
from edgesent_train.adapting import matching_outputs
from edgesent_train.baseline import tfidf_scores
from edgesent_train.corpus import Corpus
from edgesent_workflows.fitting import Fitted
from edgesent_workflows.report.advice import (
    corrections_steps,
    corrections_verdict,
    next_steps,
    verdict,
)
from edgesent_workflows.report.figures import (
    BASELINE,
    COMMONEST,
    NORMAL,
    OWN,
    Corrections,
    LabelResult,
    Mistake,
    Report,
    Result,
    Speed,
    Twins,
)

_MAX_MISTAKES = 25
_WEAK_BELOW_F1 = 0.65


def make_report(own: Fitted, corpus: Corpus, shipped: Classifier | None) -> Report:
    alternatives, notes = _alternatives(corpus, shipped)
    report = _figures(own, corpus, alternatives, own.predictions)
    results, labels = report.results, report.labels
    return replace(
        report,
        verdict=verdict(results, labels, report.uncertain_share, report.accuracy_when_sure),
        next_steps=next_steps(results, labels),
        notes=notes,
    )


def corrections_report(own: Fitted, corpus: Corpus, before: Classifier, is_shipped: bool) -> Report:
    """Its mistakes are the corrections that the finished model has not learned."""
    rows, general = corpus.train, corpus.dev
    name = f"the shipped {before.file.metadata.name} model" if is_shipped else "your earlier model"
    earlier = score_rows(before.predict_many(rows.texts))[:, sentiment_columns(before.labels)]
    answers = own.model.predict_many(rows.texts)
    report = _figures(own, corpus, {name: earlier}, answers)
    figures = Corrections(
        int(_right(answers, rows).sum()),
        len(general),
        *(
            float(_right(m.predict_many(general.texts), general).mean())
            for m in (before, own.model)
        ),
    )
    return replace(
        report,
        verdict=corrections_verdict(report.results, figures),
        next_steps=corrections_steps(report.results, figures),
        corrections=figures,
    )


def compare_twins(trapezoid: Fitted, normal: Fitted, corpus: Corpus, method: str) -> Twins:
    scores = {OWN: score_rows(trapezoid.predictions), NORMAL: score_rows(normal.predictions)}
    ours, theirs = (_right(each.predictions, corpus.tested) for each in (trapezoid, normal))
    lead = paired_lead(int((ours > theirs).sum()), int((ours < theirs).sum()), len(ours))
    return Twins(normal.model.model_id, method, _compare(corpus, scores)[1], lead)


def _figures(
    own: Fitted, corpus: Corpus, alternatives: dict[str, Reals], answers: Sequence[Prediction]
) -> Report:
    """A report without its advice. Its mistakes are those among `answers`."""
    rows, file = corpus.tested, own.model.file
    results = _compare(corpus, {OWN: score_rows(own.predictions), **alternatives})
    uncertain_share, accuracy_when_sure = selective_metrics(
        _right(own.predictions, rows), [prediction.uncertain for prediction in own.predictions]
    ).values()
    return Report(
        verdict="",
        next_steps=[],
        model={key: value for key, value in file.describe().items() if key != "path"},
        results=results,
        notes=[],
        labels=label_results(results[0], corpus.train),
        uncertain_share=uncertain_share or 0.0,
        accuracy_when_sure=accuracy_when_sure,
        mistakes=_mistakes(rows, answers)[:_MAX_MISTAKES],
        speed=Speed(processor=processor(), **vars(time_model(file.path, rows.texts))),
    )


def _right(predictions: Sequence[Prediction], rows: Examples) -> NDArray[np.bool_]:
    pairs = zip(predictions, rows.labels, strict=True)
    return np.array([label_key(each.label) == label_key(label) for each, label in pairs])


def _alternatives(corpus: Corpus, shipped: Classifier | None) -> tuple[dict[str, Reals], list[str]]:
    """Each one's scores for the test rows, and how the shipped model's labels were matched."""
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
    truth = np.array(class_indices(corpus.tested.labels, corpus.classes))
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
