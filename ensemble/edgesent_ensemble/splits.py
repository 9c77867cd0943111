"""Which rows a member may learn from. Texts that are equal after cleaning count as one."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.text import clean
from edgesent_train.corpus import Corpus, identity, rows_by_text

log = logging.getLogger(__name__)

Digests = NDArray[np.uint64]

MIN_TEXTS, _MIN_TEXTS_PER_LABEL = 50, 10


def digests(texts: Sequence[str]) -> Digests:
    forms = (identity(clean(text)).encode() for text in texts)
    return np.frombuffer(b"".join(hashlib.sha256(form).digest()[:8] for form in forms), "<u8")


def apart_from(taken: Digests, rows: Examples, why: str) -> Examples:
    kept = np.flatnonzero(~np.isin(digests(rows.texts), taken)).tolist()
    if shared := len(rows) - len(kept):
        log.warning("left out %d of %d rows, %s", shared, len(rows), why)
    return rows.select(kept)


def held_out_parts(rows: Examples, corpus: Corpus, recipe: Recipe) -> list[list[int]]:
    """Each part has every label, and all the copies of its texts."""
    groups = rows_by_text([clean(text) for text in rows.texts])
    labels = [rows.labels[group[0]] for group in groups]
    if len(groups) < MIN_TEXTS or min(map(labels.count, corpus.classes)) < _MIN_TEXTS_PER_LABEL:
        raise DataError(
            f"an ensemble needs {MIN_TEXTS} different texts, and {_MIN_TEXTS_PER_LABEL} of each "
            "label; add rows"
        )
    folds = recipe.folds or 1
    if folds == 1:
        return [_dev_part(rows, set(corpus.dev.texts), groups)]
    order = sorted(
        np.random.default_rng(recipe.seed).permutation(len(groups)), key=labels.__getitem__
    )
    return [[at for group in order[fold::folds] for at in groups[group]] for fold in range(folds)]


def _dev_part(rows: Examples, dev: set[str], groups: list[list[int]]) -> list[int]:
    part = [at for group in groups if any(rows.texts[at] in dev for at in group) for at in group]
    held = Counter(rows.labels[at] for at in part)
    for label, count in Counter(rows.labels).items():
        if not held[label] or count - held[label] < _MIN_TEXTS_PER_LABEL // 2:
            split = "train" if held[label] else "dev"
            raise DataError(
                f"the {split} split has too few rows of {label!r}; add some, or give --folds 3"
            )
    return part
