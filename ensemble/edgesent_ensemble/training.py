"""Training an ensemble in cached steps. Nothing learns from the corpus's test rows."""

import logging
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from edgesent.errors import DataError
from edgesent.labels import class_indices
from edgesent.metrics import Reals, sign_test
from edgesent_convert.calibration import fit_threshold
from edgesent_ensemble import keras_networks  # noqa: F401 - or a fit's time would include this import
from edgesent_ensemble.features import Arrays, Features, fit_doc2vec
from edgesent_ensemble.folder import DOC2VEC, HELD_OUT, META_LEARNER, NGRAMS, TEXTS, Folder
from edgesent_ensemble.member import ALL_ROWS, Member, TrainSet
from edgesent_ensemble.members import MEMBERS, members_of
from edgesent_ensemble.meta_learner import combine, fit_meta_learner
from edgesent_ensemble.settings import CHINESE_ONLY, Recipe
from edgesent_ensemble.splits import ADD_ROWS, held_out_parts, masked_digests, training_rows
from edgesent_ensemble.text import Document, Preprocessor, language_of
from edgesent_ensemble.vocabulary import learn_ngrams, only_allowed, pack_words
from edgesent_train.corpus import Corpus

log = logging.getLogger(__name__)

_FOLDS, _MAX_CHARACTERS_FOR_FOLDS = 3, 1_000_000
_MIN_TOKENS = 50
_ADVISED_ROWS_PER_LABEL = 100
_SIGNIFICANCE = 0.05
_NO_BETTER = "on held-out rows the ensemble does no better than guessing"


def train(corpus: Corpus, recipe: Recipe, path: Path) -> Folder:
    rows, copies = training_rows(corpus)
    recipe = _resolve_defaults(recipe, rows.texts)
    parts = held_out_parts(rows, copies, corpus.dev, recipe)
    if recipe.dictionary and recipe.language != "zh":
        raise DataError("a dictionary is for Chinese; leave it out, or give --language zh")
    documents = list(map(Preprocessor(recipe), rows.texts))
    allowed = only_allowed([document.words for document in documents])
    if sum(map(len, allowed)) < _MIN_TOKENS:
        raise DataError(
            f"these texts share too few words to learn from; check --text-column, or {ADD_ROWS}"
        )

    data = {"name": corpus.name, "rows": len(rows), "sha256": corpus.fingerprint()}
    folder = Folder(path, recipe, corpus.classes, data).start()
    log.info("language %s, with %d held-out parts", recipe.language, len(parts))
    folder.step(DOC2VEC, lambda: fit_doc2vec(allowed, recipe.seed))
    if any(MEMBERS[name].reads_ngrams for name in recipe.members):
        texts = [document.text for document in documents]
        folder.step(NGRAMS, lambda: {"grams": pack_words(learn_ngrams(texts))})
    truth = np.array(class_indices(rows.labels, corpus.classes), np.int32)
    scores = _fit_members(folder, documents, truth, parts)

    held_out_truth = truth[np.concatenate(parts)]
    is_learnt = _beats_chance(np.mean([*scores.values()], axis=0), held_out_truth)
    is_small = np.bincount(truth).min() < _ADVISED_ROWS_PER_LABEL
    is_useful = is_learnt and any(_beats_majority(s, held_out_truth) for s in scores.values())
    if is_small and not is_useful and not folder.has(META_LEARNER):
        folder.remove()
        raise DataError(f"too few rows: {_NO_BETTER}; {ADD_ROWS}")
    if not is_learnt:
        log.warning("%s, so every answer will be uncertain; check the labels", _NO_BETTER)

    def fit_last_step() -> Arrays:
        arrays = fit_meta_learner([*scores.values()], held_out_truth, recipe.seed)
        threshold = fit_threshold(combine(arrays, [*scores.values()])) if is_learnt else 1.0
        return arrays | {"threshold": np.array(threshold)}

    folder.step(HELD_OUT, lambda: {"truth": held_out_truth, **scores})
    folder.step(META_LEARNER, fit_last_step)
    return folder


def _fit_members(
    folder: Folder, documents: list[Document], truth: NDArray[np.int32], parts: list[list[int]]
) -> dict[str, Reals]:
    """Returns each member's scores for the held-out rows."""
    features = Features(folder.read(DOC2VEC), folder.ngrams())

    @cache
    def train_set() -> TrainSet:
        """Kept in memory only, because a stored vector would confirm a guess at its text."""
        return TrainSet(features.inputs(documents), truth)

    def encode_texts() -> Arrays:
        train_set()  # here, so that its time is not counted as a member's
        words = [document.words for document in documents]
        return {"masked_digests": np.unique(masked_digests(words, features.vocabulary))}

    def fit(member: Member, held_out: list[int] | None = None) -> Arrays:
        inputs = train_set().inputs
        if held_out is None:
            return member.fit(train_set())
        rest = sorted(set(range(len(truth))) - set(held_out))
        arrays = member.fit(TrainSet(inputs.select(rest), truth[rest]))
        scores = member.load(arrays)(inputs.select(held_out))
        return ({} if member.uses_final_fit_only else arrays) | {"held_out": scores}

    folder.step(TEXTS, encode_texts)
    scores = {}
    for name, member in members_of(folder, features).items():
        fits = (folder.step(f"{name}.{at}", partial(fit, member, p)) for at, p in enumerate(parts))
        scores[name] = np.vstack([arrays["held_out"] for arrays in fits])
        if ALL_ROWS in member.predicting_fits():
            folder.step(f"{name}.{ALL_ROWS}", partial(fit, member))
    return scores


def _beats_chance(scores: Reals, truth: NDArray[np.int32]) -> bool:
    """Whether some label scores higher on its own rows: Mann-Whitney U, Bonferroni-corrected."""
    tests = (
        mannwhitneyu(column[truth == label], column[truth != label], alternative="greater")
        for label, column in enumerate(scores.T)
    )
    return any(test.pvalue < _SIGNIFICANCE / scores.shape[1] for test in tests)


def _beats_majority(scores: Reals, truth: NDArray[np.int32]) -> bool:
    """Whether the labels are better than always answering with the most common one."""
    right, guessed = scores.argmax(axis=1) == truth, truth == np.bincount(truth).argmax()
    wins, losses = int((right & ~guessed).sum()), int((guessed & ~right).sum())
    return sign_test(wins, losses) < _SIGNIFICANCE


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
