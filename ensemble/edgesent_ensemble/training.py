"""Training an ensemble in cached steps. Nothing learns from the corpus's test rows."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent_convert.calibration import fit_threshold
from edgesent_ensemble.features import Arrays, Features, fit_doc2vec
from edgesent_ensemble.folder import DOC2VEC, DOCUMENTS, HELD_OUT, META_LEARNER, TEXTS, Folder
from edgesent_ensemble.member import ALL_ROWS, Member, TrainSet
from edgesent_ensemble.members import members_of
from edgesent_ensemble.meta_learner import combine, fit_meta_learner
from edgesent_ensemble.settings import CHINESE_ONLY, Recipe
from edgesent_ensemble.splits import MIN_TEXTS, apart_from, digests, held_out_parts
from edgesent_ensemble.text import Document, Preprocessor, language_of
from edgesent_train.corpus import Corpus

log = logging.getLogger(__name__)

_FOLDS, _MAX_CHARACTERS_FOR_FOLDS = 3, 1_000_000


def train(corpus: Corpus, recipe: Recipe, path: Path) -> Folder:
    rows = Examples(corpus.train.texts + corpus.dev.texts, corpus.train.labels + corpus.dev.labels)
    rows = apart_from(digests(corpus.test.texts), rows, "which once cleaned are test texts")
    recipe = _resolve_defaults(recipe, rows.texts)
    parts = held_out_parts(rows, corpus, recipe)
    if recipe.dictionary and recipe.language != "zh":
        raise DataError("a dictionary is for Chinese; leave it out, or give --language zh")
    documents = list(map(Preprocessor(recipe), rows.texts))
    words = [word for document in documents for word in document.words]
    if len(words) - len(set(words)) < MIN_TEXTS:
        raise DataError("these texts share too few words to learn from; check --text-column")

    data = {"name": corpus.name, "rows": len(rows), "sha256": corpus.fingerprint()}
    folder = Folder(path, recipe, corpus.classes, data).start()
    if not folder.was_finished_in_format_1():
        log.info("language %s, with %d held-out parts", recipe.language, len(parts))
        folder.step(TEXTS, lambda: {"digests": np.unique(digests(rows.texts))})
        truth = np.array(class_indices(rows.labels, corpus.classes), np.int32)
        _fit(folder, documents, truth, parts)
    return folder


def _fit(
    folder: Folder, documents: list[Document], truth: NDArray[np.int32], parts: list[list[int]]
) -> None:
    recipe = folder.recipe
    features = Features(folder.step(DOC2VEC, lambda: fit_doc2vec(documents, recipe.seed)))
    inferred = folder.step(DOCUMENTS, lambda: {"vectors": features.inputs(documents).vectors})
    train_set, scores = TrainSet(features.inputs(documents, inferred["vectors"]), truth), {}
    for name, member in members_of(recipe, len(folder.labels), features.word_vectors).items():
        fitted = (
            folder.step(f"{name}.{at}", partial(_fit_without, held, member, train_set))
            for at, held in enumerate(parts)
        )
        scores[name] = np.vstack([arrays["held_out"] for arrays in fitted])
        if ALL_ROWS in member.predicting_fits():
            folder.step(f"{name}.{ALL_ROWS}", partial(member.fit, train_set))

    held_truth = truth[np.concatenate(parts)]

    def fit_last_step() -> Arrays:
        arrays = fit_meta_learner(list(scores.values()), held_truth, recipe.seed)
        return arrays | {"threshold": np.array(fit_threshold(combine(arrays, [*scores.values()])))}

    folder.step(HELD_OUT, lambda: {"truth": held_truth, **scores})
    folder.step(META_LEARNER, fit_last_step)


def _resolve_defaults(recipe: Recipe, texts: list[str]) -> Recipe:
    """The recipe, with the settings that depend on the texts filled in."""
    language = recipe.language or language_of(texts)
    folds = recipe.folds or (_FOLDS if sum(map(len, texts)) <= _MAX_CHARACTERS_FOR_FOLDS else 1)
    return replace(
        recipe,
        members=tuple(m for m in recipe.members if language == "zh" or m not in CHINESE_ONLY),
        language=language,
        folds=folds,
        refits=recipe.refits and folds == 1,
    )


def _fit_without(held: list[int], member: Member, train_set: TrainSet) -> Arrays:
    inputs, truth = train_set
    rest = sorted(set(range(len(truth))) - set(held))
    arrays = member.fit(TrainSet(inputs.select(rest), truth[rest]))
    scores = member.load(arrays)(inputs.select(held))
    return ({} if member.uses_final_fit_only else arrays) | {"held_out": scores}
