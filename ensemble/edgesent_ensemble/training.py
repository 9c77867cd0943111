"""Fitting an ensemble, step by cached step. It never touches the corpus's test rows."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent_convert.calibration import fit_threshold
from edgesent_ensemble.features import Arrays, Features, fit_features
from edgesent_ensemble.folder import Folder
from edgesent_ensemble.members import ALL_ROWS, Lesson, Member, Setting, all_members, answering_fits
from edgesent_ensemble.second_level import combine, fit_second_level
from edgesent_ensemble.settings import FOR_CHINESE_ALONE, Recipe
from edgesent_ensemble.text import Preparer, language_of
from edgesent_train.corpus import Corpus, rows_by_text

log = logging.getLogger(__name__)

_FEWEST_TEXTS, _FEWEST_OF_A_LABEL = 50, 10
_FOLDS, _MOST_CHARACTERS_FOR_FOLDS = 3, 1_000_000


def train(corpus: Corpus, recipe: Recipe, path: Path) -> Folder:
    rows = Examples(corpus.train.texts + corpus.dev.texts, corpus.train.labels + corpus.dev.labels)
    truth = np.array(class_indices(rows.labels, corpus.classes), np.int32)
    recipe = _settled(recipe, rows.texts)
    parts = _held_out_parts(rows, len(corpus.train), recipe)
    if recipe.dictionary and recipe.language != "zh":
        raise DataError("a dictionary is for Chinese; leave it out, or give --language zh")
    data = {"name": corpus.name, "rows": len(rows), "sha256": corpus.fingerprint()}
    documents = list(map(Preparer(recipe), rows.texts))
    words = [word for document in documents for word in document.words]
    if len(words) - len(set(words)) < _FEWEST_TEXTS:
        raise DataError("these texts share too few words to learn from; check --text-column")
    folder = Folder(path, recipe, corpus.classes, data).begin()
    recipe = folder.recipe
    log.info("language %s, with %d held-out parts", recipe.language, len(parts))

    features = Features(folder.step("doc2vec", lambda: fit_features(documents, recipe.seed)))
    inferred = folder.step("documents", lambda: {"vectors": features.inputs(documents).vectors})
    inputs = features.inputs(documents, inferred["vectors"])
    setting = Setting(recipe, len(corpus.classes), features.word_vectors)

    everything, scores = Lesson(inputs, truth), {}
    for name in recipe.members:
        member = all_members()[name]
        fitted = (
            folder.step(f"{name}.{at}", partial(_fit_without, held, member, setting, everything))
            for at, held in enumerate(parts)
        )
        scores[name] = np.vstack([arrays["held_out"] for arrays in fitted])
        if ALL_ROWS in answering_fits(member, recipe):
            folder.step(f"{name}.{ALL_ROWS}", partial(member.fit, setting, everything))

    held_truth = truth[np.concatenate(parts)]

    def last_step() -> Arrays:
        arrays = fit_second_level(list(scores.values()), held_truth, recipe.seed)
        return arrays | {"threshold": np.array(fit_threshold(combine(arrays, [*scores.values()])))}

    folder.step("held-out", lambda: {"truth": held_truth, **scores})
    folder.step("second-level", last_step)
    return folder


def _settled(recipe: Recipe, texts: list[str]) -> Recipe:
    """With all that the texts decide."""
    language = recipe.language or language_of(texts)
    folds = recipe.folds or (_FOLDS if sum(map(len, texts)) <= _MOST_CHARACTERS_FOR_FOLDS else 1)
    return replace(
        recipe,
        members=tuple(m for m in recipe.members if language == "zh" or m not in FOR_CHINESE_ALONE),
        language=language,
        folds=folds,
        refits=recipe.refits and folds == 1,
    )


def _fit_without(held: list[int], member: Member, setting: Setting, everything: Lesson) -> Arrays:
    inputs, truth = everything
    rest = sorted(set(range(len(truth))) - set(held))
    arrays = member.fit(setting, Lesson(inputs.select(rest), truth[rest]))
    scores = member.load(setting, arrays)(inputs.select(held))
    return ({} if member.is_cheap else arrays) | {"held_out": scores}


def _held_out_parts(rows: Examples, first_dev_row: int, recipe: Recipe) -> list[list[int]]:
    """Each part has every label, and all the copies of its texts."""
    groups = rows_by_text(rows.texts)
    labels = [rows.labels[group[0]] for group in groups]
    if len(groups) < _FEWEST_TEXTS or min(map(labels.count, set(rows.labels))) < _FEWEST_OF_A_LABEL:
        raise DataError(
            f"an ensemble needs {_FEWEST_TEXTS} different texts, and {_FEWEST_OF_A_LABEL} of each "
            "label; add rows"
        )
    folds = recipe.folds or 1
    if folds == 1:
        if set(rows.labels[first_dev_row:]) != set(rows.labels):
            raise DataError("the dev split lacks some label; add rows of it, or give --folds 3")
        return [list(range(first_dev_row, len(rows)))]
    order = sorted(
        np.random.default_rng(recipe.seed).permutation(len(groups)), key=labels.__getitem__
    )
    return [[at for group in order[fold::folds] for at in groups[group]] for fold in range(folds)]
