"""The paper's tables 5 and 6: each member, and stacks of them beside their plain average."""

import time
from typing import Any

import numpy as np
import psutil

from edgesent.classifier import Prediction
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.metrics import Reals, evaluate
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.second_level import combine, fit_second_level
from edgesent_ensemble.settings import PAPERS_MEMBERS

FORMAT_VERSION = 1

_STACKS = {"three": ("cnn", "svm", "cnn-bilstm"), "four": PAPERS_MEMBERS}


def study(ensemble: Ensemble, test: Examples) -> tuple[list[Prediction], dict[str, Any]]:
    """The smaller stacks get second levels of their own, from the same held-out predictions."""
    folder, truth = ensemble.folder, class_indices(test.labels, ensemble.labels)

    def figures(scores: Reals) -> dict[str, Any]:
        result = evaluate(truth, scores, ensemble.labels)
        return {"accuracy": result.accuracy, "accuracy_interval": result.accuracy_interval}

    def cost(started: float, *steps: str) -> dict[str, float]:
        return {
            "training_s": folder.seconds(*steps),
            "batched_us": round((time.process_time() - started) / len(test) * 1e6, 1),
        }

    started = time.process_time()
    inputs = ensemble.inputs(test.texts)
    features, scores, members = cost(started, "doc2vec", "documents"), {}, {}
    for name in folder.recipe.members:
        started = time.process_time()
        scores[name] = ensemble.scores_of(name, inputs)
        members[name] = cost(started, f"{name}.*") | figures(scores[name])

    held_out, stacks = folder.read("held-out"), {}
    choices = _STACKS | (
        {"five": folder.recipe.members} if len(scores) > len(PAPERS_MEMBERS) else {}
    )
    for name, chosen in choices.items():
        level = fit_second_level(
            [held_out[m] for m in chosen], held_out["truth"], folder.recipe.seed
        )
        theirs = [scores[member] for member in chosen]
        stacks[name] = figures(combine(level, theirs)) | {
            "average": figures(np.mean(theirs, axis=0))
        }
    return ensemble.predictions(inputs, list(scores.values())), {
        "format": FORMAT_VERSION,
        "data": folder.data["name"],
        "training_rows": folder.data["rows"],
        "rows": len(test),
        "features": features,
        "members": members,
        "stacks": stacks,
        "resident_mib": psutil.Process().memory_info().rss >> 20,
    }
