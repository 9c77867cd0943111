"""A candidate's accuracy, by the same rules as `edgesent evaluate`."""

from collections.abc import Sequence

import numpy as np

from edgesent.errors import DataError
from edgesent.evaluation import evaluate_predictions
from edgesent.label_matching import match_labels
from edgesent.prediction import prediction_of
from edgesent_bench.results.benchmark import Score


def score(model_labels: tuple[str, ...], scores: list[list[float]], labels: Sequence[str]) -> Score:
    """`scores` and `labels` have an entry for each row of the data."""
    if not labels or not model_labels:
        return Score()
    try:
        match = match_labels(labels, model_labels)
    except DataError as error:
        return Score(notes=[f"No accuracy was measured, because {error}."])
    predictions = [prediction_of(model_labels, row, 0, readable=True) for row in scores]
    evaluation = evaluate_predictions("", predictions, match)
    correct = match.scores(np.array(scores)).argmax(axis=1) == match.truth
    return Score(
        accuracy=evaluation.accuracy,
        accuracy_interval=evaluation.accuracy_interval,
        rows=evaluation.rows,
        compared_labels=sorted(match.labels),
        correct_rows=np.packbits(correct).tobytes().hex(),
        other_answers=evaluation.other_answers,
        notes=list(evaluation.notes),
    )
