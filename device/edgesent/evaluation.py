"""Measuring a model's predictions against a data file's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edgesent.label_matching import LabelMatch
from edgesent.metrics import Evaluation, evaluate, selective_metrics
from edgesent.prediction import Prediction, main_labels, score_rows


@dataclass(frozen=True)
class ModelEvaluation(Evaluation):
    model: str
    uncertain_share: float
    accuracy_when_sure: float | None
    other_answers: dict[str, int]
    """How often the model answered with each label that was not compared."""
    notes: tuple[str, ...]
    """How the data's labels were matched to the model's, and which languages it has."""


def evaluate_predictions(
    model_id: str, predictions: Sequence[Prediction], match: LabelMatch
) -> ModelEvaluation:
    """There is a prediction for every row of the data."""
    scores, compared = match.scores(score_rows(predictions)), [predictions[r] for r in match.rows]
    uncertain_share, accuracy_when_sure = selective_metrics(
        scores.argmax(axis=1) == match.truth, [prediction.uncertain for prediction in compared]
    ).values()
    answers = Counter(prediction.label for prediction in compared)
    others = [label for label in main_labels(predictions) if label not in match.labels]
    return ModelEvaluation(
        **vars(evaluate(match.truth, scores, match.labels)),
        model=model_id,
        uncertain_share=uncertain_share or 0.0,
        accuracy_when_sure=accuracy_when_sure,
        other_answers={label: answers[label] for label in others},
        notes=(*match.notes, *_routing_notes(predictions)),
    )


def _routing_notes(predictions: Sequence[Prediction]) -> Iterator[str]:
    languages = Counter(prediction.language or "others" for prediction in predictions)
    if len(languages) > 1:
        counts = ", ".join(f"{language} {rows:,}" for language, rows in languages.most_common())
        yield f"Rows by language: {counts}."
    labels = set(main_labels(predictions))
    if rows := sum(prediction.scores.keys() != labels for prediction in predictions):
        yield f"For {rows:,} of the rows, the language's model has different labels."
