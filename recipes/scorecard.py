"""The figures of a model card."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.labels import SENTIMENTS
from edgesent.metrics import Estimate, evaluate, selective_metrics
from edgesent.prediction import score_rows
from edgesent_train.softlabels import read_soft_labels
from recipes.sources import NEUTRAL, Rated, Subjects
from recipes.steps import ask


def of_model(model: Path, subjects: Subjects) -> dict[str, Any]:
    classifier = Classifier.load(model)
    card = {}
    for subject, rows in subjects.items():
        predictions = classifier.predict_many(text for text, _ in rows)
        scores = score_rows(predictions)
        card[subject] = _figures(rows, scores, [p.uncertain for p in predictions])
    facts = classifier.file.describe()
    del facts["path"]
    return facts | {"subjects": card}


def of_teacher(teacher: str | Path, subjects: Subjects, out: Path) -> dict[str, Any]:
    ask("teach", teacher, lambda: (text for rows in subjects.values() for text, _ in rows), out)
    ends = np.cumsum([len(rows) for rows in subjects.values()])
    parts = np.split(read_soft_labels([out], SENTIMENTS).scores, ends[:-1])
    card = {
        subject: _figures(rows, scores, None)
        for (subject, rows), scores in zip(subjects.items(), parts, strict=True)
    }
    return {"subjects": card}


def lead(ours: Sequence[Path], theirs: Sequence[Path], test: Examples) -> Estimate:
    """In accuracy. Its margin takes in the choice of rows and, given several, of seeds."""

    def right(model: Path) -> list[bool]:
        predictions = Classifier.load(model).predict_many(test.texts)
        return [p.label == label for p, label in zip(predictions, test.labels, strict=True)]

    sides = [np.array([right(model) for model in models], float) for models in (ours, theirs)]
    by_row = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    variance = by_row.var(ddof=1) / len(by_row)
    variance += sum(side.mean(axis=1).var(ddof=1) / len(side) for side in sides if len(side) > 1)
    return Estimate(round(float(by_row.mean()), 5), round(1.96 * float(np.sqrt(variance)), 5))


def _figures(rows: Sequence[Rated], scores: ArrayLike, flags: list[bool] | None) -> dict[str, Any]:
    ratings = np.array([rating for _, rating in rows])
    polar, figures = ratings != NEUTRAL, dict[str, Any]()
    if polar.any():
        truth, polar_scores = ratings[polar].astype(int), np.asarray(scores)[polar]
        result = vars(evaluate(truth, polar_scores, SENTIMENTS))
        figures = {name: result[name] for name in ("rows", "accuracy", "calibration_error")}
        if flags:
            figures |= selective_metrics(
                polar_scores.argmax(axis=1) == truth, np.array(flags)[polar]
            )
    if flags and not polar.all():
        neutral = np.array(flags)[~polar]
        figures |= {"neutral_rows": len(neutral), "neutral_uncertain_share": float(neutral.mean())}
    return {name: figure and round(figure, 4) for name, figure in figures.items()}
