"""Which rows a member may learn from. Texts that are equal after cleaning count as one."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.text import clean
from edgesent_ensemble.vocabulary import Vocabulary
from edgesent_train.corpus import Corpus, identity

log = logging.getLogger(__name__)

Digests = NDArray[np.uint64]

_MIN_TEXTS, _MIN_TEXTS_PER_LABEL = 50, 10
ADD_ROWS = "add rows, and aim for 100 of each label"


def exact_digests(texts: Sequence[str]) -> Digests:
    """Never store these: they would confirm a guess at a number or a name in a text."""
    return _digests(identity(clean(text)) for text in texts)


def masked_digests(texts: Sequence[Sequence[str]], vocabulary: Vocabulary) -> Digests:
    """Of the words that are not in the vocabulary, only the total length counts."""
    lengths = (sum(map(len, words)) for words in texts)
    return _digests(map(str, zip(vocabulary.encode(texts), lengths, strict=True)))


def _digests(forms: Iterable[str]) -> Digests:
    return np.frombuffer(b"".join(hashlib.sha256(f.encode()).digest()[:8] for f in forms), "<u8")


def rows_not_in(taken: Digests, digests: Digests, why: str) -> list[int]:
    kept: list[int] = np.flatnonzero(~np.isin(digests, taken)).tolist()
    if shared := len(digests) - len(kept):
        log.warning("left out %d of %d rows, %s", shared, len(digests), why)
    return kept


def training_rows(corpus: Corpus) -> tuple[Examples, list[list[int]]]:
    """The train and dev rows together, and for each different text the rows that hold it."""
    rows = Examples(corpus.train.texts + corpus.dev.texts, corpus.train.labels + corpus.dev.labels)
    digests = exact_digests(rows.texts)
    kept = rows_not_in(exact_digests(corpus.test.texts), digests, "which are also test texts")
    copies: defaultdict[int, list[int]] = defaultdict(list)
    for row, digest in enumerate(digests[kept].tolist()):
        copies[digest].append(row)
    rows = rows.select(kept)
    _check_enough([rows.labels[group[0]] for group in copies.values()], corpus.classes)
    return rows, list(copies.values())


def _check_enough(labels: Sequence[str], classes: Sequence[str]) -> None:
    if len(labels) < _MIN_TEXTS:
        raise DataError(
            f"too few rows: there are {len(labels)} different texts, and an ensemble needs at "
            f"least {_MIN_TEXTS}; {ADD_ROWS}"
        )
    rarest = min(classes, key=labels.count)
    if (count := labels.count(rarest)) < _MIN_TEXTS_PER_LABEL:
        raise DataError(
            f"the label {rarest!r} has {count} different texts, and an ensemble needs "
            f"{_MIN_TEXTS_PER_LABEL}; add rows, or correct the label if it is mistyped"
        )


def held_out_parts(
    rows: Examples, copies: list[list[int]], dev: Examples, recipe: Recipe
) -> list[list[int]]:
    """Each part has every label, and all the copies of its texts."""
    folds = recipe.folds or 1
    if folds == 1:
        return [_dev_part(rows, set(dev.texts), copies)]
    shuffled = [copies[at] for at in np.random.default_rng(recipe.seed).permutation(len(copies))]
    shuffled.sort(key=lambda group: rows.labels[group[0]])
    return [[at for group in shuffled[fold::folds] for at in group] for fold in range(folds)]


def _dev_part(rows: Examples, dev: set[str], copies: list[list[int]]) -> list[int]:
    part = [at for group in copies if any(rows.texts[at] in dev for at in group) for at in group]
    held = Counter(rows.labels[at] for at in part)
    for label, count in Counter(rows.labels).items():
        if not held[label] or count - held[label] < _MIN_TEXTS_PER_LABEL // 2:
            split = "train" if held[label] else "dev"
            raise DataError(
                f"the {split} split has too few rows of {label!r}; add some, or give --folds 3"
            )
    return part
