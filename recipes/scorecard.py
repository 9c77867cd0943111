"""The figures of a model card."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgesent.classifier import Classifier
from edgesent.examples import Examples
from edgesent.label_matching import match_labels
from edgesent.labels import FOUR_SENTIMENTS, SENTIMENTS
from edgesent.metrics import Estimate, Reals, evaluate, selective_metrics
from edgesent.prediction import score_rows
from edgesent_train.softlabels import read_soft_labels
from recipes.sources import Labelled, Subjects
from recipes.steps import ask

_COMPLAINTS = ("negative", "mixed")


def of_model(model: Path, subjects: Subjects[str], routed: bool = False) -> dict[str, Any]:
    """If `routed`, it stands beside the shipped models, and a misrouted text counts against it."""
    classifier = Classifier.load(model, "auto") if routed else Classifier.load(model)
    card = {}
    for subject, rows in subjects.items():
        predictions = classifier.predict_many(text for text, _ in rows)
        uncertain = [prediction.uncertain for prediction in predictions]
        card[subject] = figures(rows, score_rows(predictions), classifier.labels, uncertain)
    facts = classifier.file.describe()
    del facts["path"]
    return facts | {"subjects": card}


def of_teacher(teacher: Path, subjects: Subjects[str], out: Path) -> dict[str, Any]:
    ask("teach", teacher, lambda: (text for rows in subjects.values() for text, _ in rows), out)
    ends = np.cumsum([len(rows) for rows in subjects.values()])
    parts = np.split(read_soft_labels([out], FOUR_SENTIMENTS).scores, ends[:-1])
    card = {
        subject: figures(rows, scores, FOUR_SENTIMENTS)
        for (subject, rows), scores in zip(subjects.items(), parts, strict=True)
    }
    return {"subjects": card}


def lead(ours: Sequence[Path], theirs: Sequence[Path], test: Examples) -> Estimate:
    """In accuracy. Its margin takes in the choice of rows and, given several, of seeds."""

    def right(model: Path) -> list[bool]:
        classifier = Classifier.load(model)
        match = match_labels(test.labels, classifier.labels)
        scores = match.scores(score_rows(classifier.predict_many(test.texts)))
        return list(scores.argmax(axis=1) == match.truth)

    sides = [np.array([right(model) for model in models], float) for models in (ours, theirs)]
    by_row = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    variance = by_row.var(ddof=1) / len(by_row)
    variance += sum(side.mean(axis=1).var(ddof=1) / len(side) for side in sides if len(side) > 1)
    return Estimate(round(float(by_row.mean()), 5), round(1.96 * float(np.sqrt(variance)), 5))


def figures(
    rows: Sequence[Labelled], scores: Reals, labels: Sequence[str], uncertain: Sequence[bool] = ()
) -> dict[str, Any]:
    """Any answer but the row's label is wrong here, `mixed` too, except in `accuracy`.

    That is polarity: on positive and negative rows, whether the right one of the two scores higher.
    """
    truth, answers = np.array([label for _, label in rows]), np.array(labels)[scores.argmax(axis=1)]
    known, polar = np.isin(truth, labels), np.isin(truth, SENTIMENTS)
    found = dict[str, Any](rows=int(known.sum()))
    if known.any():
        result = evaluate([labels.index(label) for label in truth[known]], scores[known], labels)
        present = {name: label for name, label in result.per_label.items() if label.rows}
        found |= {
            "label_accuracy": result.accuracy,
            "macro_recall": np.mean([label.recall for label in present.values()]),
            "macro_f1": np.mean([label.f1 for label in present.values()]),
            "calibration_error": result.calibration_error,
        }
        if "mixed" in present:
            found["mixed_f1"] = present["mixed"].f1
        if uncertain:
            found |= selective_metrics((answers == truth)[known], np.array(uncertain)[known])
    if polar.any():
        leans_positive = scores[:, labels.index("positive")] > scores[:, labels.index("negative")]
        found["accuracy"] = (leans_positive == (truth == "positive"))[polar].mean()
        found["polar_label_accuracy"] = (answers == truth)[polar].mean()
    is_complaint, is_flagged = np.isin(truth, _COMPLAINTS), np.isin(answers, _COMPLAINTS)
    if is_complaint.any():
        found["complaints_found"] = is_flagged[is_complaint].mean()
    if not is_complaint.all():
        found["others_left_alone"] = 1 - is_flagged[~is_complaint].mean()
    if uncertain and not known.all():
        found["neutral_rows"] = int((~known).sum())
        found["neutral_uncertain_share"] = np.array(uncertain)[~known].mean()
    return {name: value and np.round(value, 4).item() for name, value in found.items()}
