"""The paper's tables 5 and 6: each member, and stacks of them beside their plain average."""

import logging
import time
from collections.abc import Iterable

import numpy as np
import psutil

from edgesent import metrics
from edgesent.errors import DataError
from edgesent.evaluation import ModelEvaluation, evaluate_predictions
from edgesent.examples import Examples
from edgesent.label_matching import LabelMatch, match_labels
from edgesent.metrics import Reals
from edgesent_bench.results.ensemble import Accuracy, Cost, EnsembleResult, Member, Stack
from edgesent_ensemble.ensemble import Ensemble
from edgesent_ensemble.folder import FEATURE_STEPS, HELD_OUT, TEXTS
from edgesent_ensemble.meta_learner import combine, fit_meta_learner
from edgesent_ensemble.settings import PAPER_MEMBERS
from edgesent_ensemble.splits import exact_digests, masked_digests, rows_not_in

log = logging.getLogger(__name__)

_STACKS = {
    "three": ("cnn", "svm", "cnn-bilstm"),
    "four": PAPER_MEMBERS,
    "five": (*PAPER_MEMBERS, "ngrams"),
}


def evaluate(ensemble: Ensemble, examples: Examples) -> tuple[ModelEvaluation, EnsembleResult]:
    """The whole ensemble as any model is measured, and then its members and smaller stacks."""
    folder, test = ensemble.folder, unseen_by(ensemble, examples)
    match = match_labels(test.labels, ensemble.labels)

    def cost(started: float, steps: Iterable[str]) -> Cost:
        elapsed, stored = time.process_time() - started, list(filter(folder.has, steps))
        return Cost(
            batched_us=round(elapsed / len(test) * 1e6, 1),
            training_s=round(sum(map(folder.seconds, stored)), 1),
            bytes=sum(folder.file_of(step).stat().st_size for step in stored),
        )

    started = time.process_time()
    documents = list(map(ensemble.preprocess, test.texts))
    inputs = ensemble.features.inputs(documents)
    features, scores, members = cost(started, FEATURE_STEPS), {}, {}
    for name in folder.recipe.members:
        started = time.process_time()
        scores[name] = ensemble.scores_of(name, inputs)
        spent = cost(started, folder.fits_of(name))
        members[name] = Member(**vars(spent), **vars(_accuracy(scores[name], match)))

    stacks = {name: chosen for name, chosen in _STACKS.items() if set(chosen) <= set(scores)}
    if folder.recipe.members not in stacks.values():
        stacks["all"] = folder.recipe.members
    predictions = ensemble.predictions(documents, list(scores.values()))
    return evaluate_predictions(ensemble.model_id, predictions, match), EnsembleResult(
        data=folder.data["name"],
        training_rows=folder.data["rows"],
        rows=len(match.rows),
        features=features,
        members=members,
        stacks={
            name: _stack(ensemble, {member: scores[member] for member in chosen}, match)
            for name, chosen in stacks.items()
        },
        resident_mib=psutil.Process().memory_info().rss >> 20,
    )


def unseen_by(ensemble: Ensemble, rows: Examples) -> Examples:
    """Members memorise their training texts, and the dev split is among those."""
    if not ensemble.folder.has(TEXTS):
        log.warning("this ensemble is too old to know its training texts; give it only new ones")
        return rows
    ((kind, trained_on),) = ensemble.folder.read(TEXTS).items()
    if kind == "masked_digests":
        words = [ensemble.preprocess(text).words for text in rows.texts]
        digests = masked_digests(words, ensemble.features.vocabulary)
    else:  # format 2
        digests = exact_digests(rows.texts)
    unseen = rows_not_in(trained_on, digests, "which the ensemble reads as texts it trained on")
    if not unseen:
        raise DataError("no rows are left; evaluate on texts from outside train and dev")
    return rows.select(unseen)


def _stack(ensemble: Ensemble, scores: dict[str, Reals], match: LabelMatch) -> Stack:
    """A smaller stack gets its own meta-learner, from the stored held-out scores."""
    recipe, meta_learner = ensemble.folder.recipe, ensemble.meta_learner
    if tuple(scores) != recipe.members:
        held_out = ensemble.folder.read(HELD_OUT)
        chosen = [held_out[member] for member in scores]
        meta_learner = fit_meta_learner(chosen, held_out["truth"], recipe.seed)
    stacked = _accuracy(combine(meta_learner, [*scores.values()]), match)
    average = _accuracy(np.mean([*scores.values()], axis=0), match)
    return Stack(**vars(stacked), average=average)


def _accuracy(scores: Reals, match: LabelMatch) -> Accuracy:
    measured = metrics.evaluate(match.truth, match.scores(scores), match.labels)
    return Accuracy(accuracy=measured.accuracy, accuracy_interval=measured.accuracy_interval)
