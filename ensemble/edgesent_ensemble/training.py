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
from edgesent_ensemble.members import Lesson, Member, Setting, all_members
from edgesent_ensemble.second_level import combine, fit_second_level
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.text import Preparer, language_of
from edgesent_train.corpus import Corpus, rows_by_text

log = logging.getLogger(__name__)

_FEWEST_TEXTS, _FEWEST_OF_A_LABEL = 50, 10
_FOLDS, _MOST_CHARACTERS_FOR_FOLDS = 3, 1_000_000


def train(corpus: Corpus, recipe: Recipe, path: Path) -> Folder:
    rows = Examples(corpus.train.texts + corpus.dev.texts, corpus.train.labels + corpus.dev.labels)
    truth = np.array(class_indices(rows.labels, corpus.classes), np.int32)
    is_small = sum(map(len, rows.texts)) <= _MOST_CHARACTERS_FOR_FOLDS
    recipe = replace(
        recipe,
        language=recipe.language or language_of(rows.texts),
        folds=recipe.folds or (_FOLDS if is_small else 1),
    )
    parts = _held_out_parts(rows, len(corpus.train), recipe)
    if recipe.dictionary and recipe.language != "zh":
        raise DataError("a dictionary is for Chinese; leave it out, or give --language zh")
    data = {"name": corpus.name, "rows": len(rows), "sha256": corpus.fingerprint()}
    folder = Folder(path, recipe, corpus.classes, data)
    documents = list(map(Preparer(recipe), rows.texts))
    words = [word for document in documents for word in document.words]
    if len(words) - len(set(words)) < _FEWEST_TEXTS:
        raise DataError("these texts share too few words to learn from; check --text-column")
    folder.begin()
    log.info("language %s, with %d held-out parts", recipe.language, len(parts))

    features = Features(folder.step("doc2vec", lambda: fit_features(documents, recipe.seed)))
    inferred = folder.step("documents", lambda: {"vectors": features.inputs(documents).vectors})
    inputs = features.inputs(documents, inferred["vectors"])
    setting = Setting(recipe, len(corpus.classes), features.word_vectors)

    def lesson(held: list[int], learnt: list[int]) -> Lesson:
        return Lesson(inputs.select(learnt), truth[learnt], inputs.select(held), truth[held])

    everything, scores = list(range(len(rows))), {}
    lessons = [lesson(held, sorted(set(everything) - set(held))) for held in parts]
    for name in recipe.members:
        member = all_members()[name]
        fitted = (
            folder.step(f"{name}.{at}", partial(_fit, member, setting, each))
            for at, each in enumerate(lessons)
        )
        scores[name] = np.vstack([arrays["held_out"] for arrays in fitted])
        if member.is_cheap:
            folder.step(f"{name}.all", partial(member.fit, setting, lesson([], everything)))

    held_truth = np.concatenate([each.held_out_truth for each in lessons])

    def last_step() -> Arrays:
        arrays = fit_second_level(list(scores.values()), held_truth, recipe.seed)
        return arrays | {"threshold": np.array(fit_threshold(combine(arrays, [*scores.values()])))}

    folder.step("held-out", lambda: {"truth": held_truth, **scores})
    folder.step("second-level", last_step)
    return folder


def _fit(member: Member, setting: Setting, lesson: Lesson) -> Arrays:
    arrays = member.fit(setting, lesson)
    return arrays | {"held_out": member.load(setting, arrays)(lesson.held_out)}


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
