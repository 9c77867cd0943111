"""The paper's tables 5 and 6: each member, and stacks of them beside their plain average."""

import logging
import time
from typing import Any

import numpy as np
import psutil

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.metrics import Reals, evaluate
from edgesent.prediction import Prediction
from edgesent_bench.results import ENSEMBLE_FORMAT_VERSION
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.folder import DOC2VEC, DOCUMENTS, HELD_OUT, TEXTS, Folder
from edgesent_ensemble.meta_learner import combine, fit_meta_learner
from edgesent_ensemble.settings import PAPER_MEMBERS
from edgesent_ensemble.splits import apart_from

log = logging.getLogger(__name__)

_STACKS = {
    "three": ("cnn", "svm", "cnn-bilstm"),
    "four": PAPER_MEMBERS,
    "five": (*PAPER_MEMBERS, "ngrams"),
}


def unseen_by(folder: Folder, rows: Examples) -> Examples:
    """Members memorise their training texts, and the dev split is among those."""
    if not folder.has(TEXTS):
        log.warning("this ensemble is too old to tell its training texts; give it only new ones")
        return rows
    unseen = apart_from(folder.read(TEXTS)["digests"], rows, "which the ensemble trained on")
    if not unseen:
        raise DataError("no rows are left; evaluate on texts from outside train and dev")
    return unseen


def evaluate_members(ensemble: Ensemble, test: Examples) -> tuple[list[Prediction], dict[str, Any]]:
    """The smaller stacks get their own meta-learners, from the same held-out predictions."""
    folder, truth = ensemble.folder, class_indices(test.labels, ensemble.labels)

    def figures(scores: Reals) -> dict[str, Any]:
        result = evaluate(truth, scores, ensemble.labels)
        return {"accuracy": result.accuracy, "accuracy_interval": result.accuracy_interval}

    def cost(started: float, *steps: str) -> dict[str, float]:
        return {
            "batched_us": round((time.process_time() - started) / len(test) * 1e6, 1),
            "training_s": round(sum(map(folder.seconds, steps)), 1),
            "bytes": sum(folder.file_of(step).stat().st_size for step in steps),
        }

    started = time.process_time()
    documents = list(map(ensemble.preprocess, test.texts))
    inputs = ensemble.features.inputs(documents)
    features, scores, members = cost(started, DOC2VEC, DOCUMENTS), {}, {}
    for name in folder.recipe.members:
        started = time.process_time()
        scores[name] = ensemble.scores_of(name, inputs)
        members[name] = cost(started, *folder.fits_of(name)) | figures(scores[name])

    def stacked(chosen: tuple[str, ...]) -> dict[str, Any]:
        theirs, meta_learner = [scores[member] for member in chosen], ensemble.meta_learner
        if chosen != folder.recipe.members:
            held_out = folder.read(HELD_OUT)
            held_out_scores = [held_out[member] for member in chosen]
            meta_learner = fit_meta_learner(held_out_scores, held_out["truth"], folder.recipe.seed)
        return figures(combine(meta_learner, theirs)) | {
            "average": figures(np.mean(theirs, axis=0))
        }

    choices = {name: chosen for name, chosen in _STACKS.items() if set(chosen) <= set(scores)}
    if folder.recipe.members not in choices.values():
        choices["all"] = folder.recipe.members
    stacks = {name: stacked(chosen) for name, chosen in choices.items()}
    return ensemble.predictions(documents, list(scores.values())), {
        "format": ENSEMBLE_FORMAT_VERSION,
        "data": folder.data["name"],
        "training_rows": folder.data["rows"],
        "rows": len(test),
        "features": features,
        "members": members,
        "stacks": stacks,
        "resident_mib": psutil.Process().memory_info().rss >> 20,
    }
