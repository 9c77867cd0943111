"""The paper's tables 5 and 6: each member, and stacks of them beside their plain average."""

import time
from typing import Any

import numpy as np
import psutil

from edgesent.classifier import Prediction
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.metrics import Reals, evaluate
from edgesent_bench.results import ENSEMBLE_FORMAT_VERSION
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.second_level import combine, fit_second_level
from edgesent_ensemble.settings import PAPERS_MEMBERS

_STACKS = {
    "three": ("cnn", "svm", "cnn-bilstm"),
    "four": PAPERS_MEMBERS,
    "five": (*PAPERS_MEMBERS, "ngrams"),
}


def study(ensemble: Ensemble, test: Examples) -> tuple[list[Prediction], dict[str, Any]]:
    """The smaller stacks get second levels of their own, from the same held-out predictions."""
    folder, truth = ensemble.folder, class_indices(test.labels, ensemble.labels)

    def figures(scores: Reals) -> dict[str, Any]:
        result = evaluate(truth, scores, ensemble.labels)
        return {"accuracy": result.accuracy, "accuracy_interval": result.accuracy_interval}

    def cost(started: float, *steps: str) -> dict[str, float]:
        return {
            "batched_us": round((time.process_time() - started) / len(test) * 1e6, 1),
            "training_s": folder.seconds(*steps),
            "bytes": sum(file.stat().st_size for file in folder.files(*steps)),
        }

    started = time.process_time()
    inputs = ensemble.inputs(test.texts)
    features, scores, members = cost(started, "doc2vec", "documents"), {}, {}
    for name in folder.recipe.members:
        started = time.process_time()
        scores[name] = ensemble.scores_of(name, inputs)
        members[name] = cost(started, f"{name}.*") | figures(scores[name])

    def stacked(chosen: tuple[str, ...]) -> dict[str, Any]:
        theirs, level = [scores[member] for member in chosen], ensemble.second_level
        if chosen != folder.recipe.members:
            held_out = folder.read("held-out")
            evidence = [held_out[member] for member in chosen]
            level = fit_second_level(evidence, held_out["truth"], folder.recipe.seed)
        return figures(combine(level, theirs)) | {"average": figures(np.mean(theirs, axis=0))}

    choices = {name: chosen for name, chosen in _STACKS.items() if set(chosen) <= set(scores)}
    if folder.recipe.members not in choices.values():
        choices["all"] = folder.recipe.members
    stacks = {name: stacked(chosen) for name, chosen in choices.items()}
    return ensemble.predictions(inputs, list(scores.values())), {
        "format": ENSEMBLE_FORMAT_VERSION,
        "data": folder.data["name"],
        "training_rows": folder.data["rows"],
        "rows": len(test),
        "features": features,
        "members": members,
        "stacks": stacks,
        "resident_mib": psutil.Process().memory_info().rss >> 20,
    }
