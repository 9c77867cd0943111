"""A corpus as train, dev and test splits that share no text."""

import hashlib
import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import orjson

from edgesent.errors import DataError
from edgesent.examples import Examples, ReadOptions
from edgesent.labels import class_indices, name_classes
from edgesent.tokenizer import split_words
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.sources import load_splits

log = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_MOST_DEV_TEXTS = 5_000

_Rows = TypeVar("_Rows", Examples, SoftLabels)


@dataclass(frozen=True)
class Corpus:
    """Every label is spelt as in `classes`. `test` may be empty."""

    name: str
    classes: tuple[str, ...]
    train: Examples
    dev: Examples
    test: Examples
    taught: SoftLabels

    def fingerprint(self) -> str:
        splits = [self.train, self.dev, self.test, *([self.taught] if self.taught else [])]
        return hashlib.sha256(orjson.dumps(splits, option=orjson.OPT_SERIALIZE_NUMPY)).hexdigest()


def load_corpus(
    data: str, options: ReadOptions, seed: int, soft_labels: Sequence[Path] = ()
) -> Corpus:
    splits = load_splits(data, options)
    if "train" not in splits:
        raise DataError(f"{data} has no train split")
    classes = name_classes(splits["train"].labels)
    splits = {split: _respelt(split, rows, classes) for split, rows in splits.items()}
    test = splits.get("test", Examples())
    train = _apart_from(test, splits["train"], "training", "test")
    if dev := _apart_from(test, splits.get("dev", Examples()), "dev", "test"):
        train = _apart_from(dev, train, "training", "dev")
    else:
        train, dev = _hold_out(train, seed)
    if untaught := set(classes) - set(train.labels):
        raise DataError(f"every text labelled {min(untaught)!r} is also in dev or test data")
    held_out = Examples(dev.texts + test.texts, dev.labels + test.labels)
    taught = _apart_from(held_out, read_soft_labels(soft_labels, classes), "taught", "dev or test")
    name = Path(data).resolve().name if Path(data).exists() else data
    return Corpus(name, classes, train, dev, test, taught)


def _respelt(split: str, examples: Examples, classes: Sequence[str]) -> Examples:
    try:
        return Examples(
            examples.texts, [classes[i] for i in class_indices(examples.labels, classes)]
        )
    except DataError as error:
        raise DataError(f"in the {split} split, {error}") from None


def identity(text: str) -> str:
    """Texts that the network cannot tell apart are the same text."""
    return " ".join(split_words(text))


def _apart_from(held_out: Examples, rows: _Rows, name: str, held_out_name: str) -> _Rows:
    if not held_out:
        return rows
    taken = set(map(identity, held_out.texts))
    kept = [index for index, text in enumerate(rows.texts) if identity(text) not in taken]
    if shared := len(rows) - len(kept):
        log.info("left out %d %s rows whose text is in %s", shared, name, held_out_name)
    return rows.select(kept)


def _hold_out(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """A share of each class for dev, with all the copies of a text on one side."""
    copies: defaultdict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(examples.texts):
        copies[identity(text)].append(index)
    by_class: defaultdict[str, list[list[int]]] = defaultdict(list)
    for indices in copies.values():
        by_class[examples.labels[indices[0]]].append(indices)

    share = min(_DEV_SHARE, _MOST_DEV_TEXTS / max(len(copies), 1))
    shuffler = random.Random(seed)
    dev: set[int] = set()
    for label in sorted(set(examples.labels)):
        texts = by_class[label]
        if len(texts) < 2:
            raise DataError(
                f"the label {label!r} has too few different texts ({len(texts)}) to learn from "
                "and check on; add rows, or correct the label if it is mistyped"
            )
        dev.update(*shuffler.sample(texts, max(round(share * len(texts)), 1)))
    log.info("set %d of %d rows aside as dev data", len(dev), len(examples))
    train = [index for index in range(len(examples)) if index not in dev]
    return examples.select(train), examples.select(sorted(dev))
