"""Measuring a model's predictions against a data file's labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from edgesent.label_matching import LabelMatch
from edgesent.metrics import Evaluation, evaluate, selective_metrics
from edgesent.prediction import Prediction, score_rows


@dataclass(frozen=True)
class ModelEvaluation(Evaluation):
    model: str
    uncertain_share: float
    accuracy_when_sure: float | None
    other_answers: dict[str, int]
    """How often the model answered with each label that was not compared."""
    notes: tuple[str, ...]
    """How the data's labels were matched to the model's."""


def evaluate_predictions(
    model_id: str, predictions: Sequence[Prediction], match: LabelMatch
) -> ModelEvaluation:
    """There is a prediction for every row of the data."""
    scores, compared = match.scores(score_rows(predictions)), [predictions[r] for r in match.rows]
    uncertain_share, accuracy_when_sure = selective_metrics(
        scores.argmax(axis=1) == match.truth, [prediction.uncertain for prediction in compared]
    ).values()
    answers = Counter(prediction.label for prediction in compared)
    others = [label for label in predictions[0].scores if label not in match.labels]
    return ModelEvaluation(
        **vars(evaluate(match.truth, scores, match.labels)),
        model=model_id,
        uncertain_share=uncertain_share or 0.0,
        accuracy_when_sure=accuracy_when_sure,
        other_answers={label: answers[label] for label in others},
        notes=match.notes,
    )
