"""Measuring a model on labelled texts."""

import os

from edgesent.classifier import Classifier
from edgesent.evaluation import ModelEvaluation, evaluate_predictions
from edgesent.label_matching import match_labels
from edgesent.model import Model
from edgesent.prediction import main_labels
from edgesent.tables import ReadOptions
from edgesent_train.sources import load_test_examples


def evaluate(
    data: str | os.PathLike[str],
    model: Model | str | os.PathLike[str] = "auto",
    options: ReadOptions | None = None,
) -> ModelEvaluation:
    """`data` is a file, a folder of splits or a hub dataset. `model` may be a name or a path."""
    model = model if isinstance(model, Model) else Classifier.load(model)
    examples = load_test_examples(os.fspath(data), options or ReadOptions())
    predictions = model.predict_many(examples.texts)
    match = match_labels(examples.labels, main_labels(predictions))
    return evaluate_predictions(model.model_id, predictions, match)
