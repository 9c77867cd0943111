"""A corpus as train, dev and test splits that share no text."""

import hashlib
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import orjson

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent.labels import class_indices, name_classes
from edgesent.tables import ReadOptions
from edgesent.tokenizer import split_words
from edgesent_train.softlabels import SoftLabels, read_soft_labels
from edgesent_train.sources import load_splits
from edgesent_train.task import Task

log = logging.getLogger(__name__)

_DEV_SHARE, _TEST_SHARE = 0.1, 0.15
_MAX_HELD_OUT_TEXTS = 5_000
_MIN_TEXTS, _MIN_TEXTS_PER_LABEL = 30, 5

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
    """Texts that a teacher model labelled, for distillation."""
    task: Task | None = None
    """What the labels stand for, if `build` has judged that."""
    languages: tuple[str, ...] = ()
    """Those that the model is for, if `build` has chosen them."""

    @property
    def tested(self) -> Examples:
        """The rows that a report is about. Corrections are too few to set any aside."""
        return self.train if self.task is Task.CORRECTIONS else self.test

    def fingerprint(self) -> str:
        labelled = map(as_stored, (self.train, self.dev, self.test))
        splits = [*labelled, *([self.taught] if self.taught else [])]
        return hashlib.sha256(orjson.dumps(splits, option=orjson.OPT_SERIALIZE_NUMPY)).hexdigest()


def as_stored(examples: Examples) -> dict[str, list[str]]:
    """What a run folder keeps of some rows. Their places in the user's file may change."""
    return {"texts": examples.texts, "labels": examples.labels}


def load_corpus(
    data: str, options: ReadOptions, seed: int, soft_labels: Sequence[Path] = ()
) -> Corpus:
    splits = load_training_splits(data, options)
    return split_corpus(data, splits, name_classes(splits["train"].labels), seed, soft_labels)


def load_training_splits(data: str, options: ReadOptions) -> dict[str, Examples]:
    splits = load_splits(data, options)
    if "train" not in splits:
        raise DataError(f"{data} has no train split")
    return splits


def source_name(data: str) -> str:
    return Path(data).resolve().name if Path(data).exists() else data


def split_corpus(
    data: str,
    splits: Mapping[str, Examples],
    classes: tuple[str, ...],
    seed: int,
    soft_labels: Sequence[Path] = (),
    needs_test: bool = False,
) -> Corpus:
    splits = {split: _with_class_names(split, rows, classes) for split, rows in splits.items()}
    test = splits.get("test", Examples())
    train = _without_texts_of(test, splits["train"], "training", "test")
    if needs_test and not test:
        _check_enough_to_test(train)
        train, test = _hold_out(train, "test", _TEST_SHARE, seed)
        test = _without_copies(test, "test")
    if dev := _without_texts_of(test, splits.get("dev", Examples()), "dev", "test"):
        train = _without_texts_of(dev, train, "training", "dev")
    else:
        train, dev = _hold_out(train, "dev", _DEV_SHARE, seed)
        dev = _without_copies(dev, "dev") if needs_test else dev
    if unseen := set(classes) - set(train.labels):
        raise DataError(f"every text labelled {min(unseen)!r} is also in dev or test data")
    held_out = Examples(dev.texts + test.texts, dev.labels + test.labels)
    taught = _without_texts_of(
        held_out, read_soft_labels(soft_labels, classes), "teacher-labelled", "dev or test"
    )
    return Corpus(source_name(data), classes, train, dev, test, taught)


def _with_class_names(split: str, examples: Examples, classes: Sequence[str]) -> Examples:
    try:
        indices = class_indices(examples.labels, classes)
        return replace(examples, labels=[classes[index] for index in indices])
    except DataError as error:
        raise DataError(f"in the {split} split, {error}") from None


def identity(text: str) -> str:
    """The key for finding duplicates: texts that the network cannot tell apart share it."""
    return " ".join(split_words(text))


def rows_by_text(texts: Sequence[str]) -> list[list[int]]:
    """For each different text, the rows that hold it."""
    copies: defaultdict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        copies[identity(text)].append(index)
    return list(copies.values())


def _without_texts_of(held_out: Examples, rows: _Rows, name: str, held_out_name: str) -> _Rows:
    if not held_out:
        return rows
    taken = set(map(identity, held_out.texts))
    kept = [index for index, text in enumerate(rows.texts) if identity(text) not in taken]
    if shared := len(rows) - len(kept):
        log.info("left out %d %s rows whose text is in %s", shared, name, held_out_name)
    return rows.select(kept)


def _without_copies(examples: Examples, split: str) -> Examples:
    """Hundreds of rows that say "ok" would otherwise decide every figure."""
    rows = zip(map(identity, examples.texts), examples.labels, strict=True)
    kept = sorted({row: index for index, row in enumerate(rows)}.values())
    if copies := len(examples) - len(kept):
        log.info("left out %d %s rows that repeat another", copies, split)
    return examples.select(kept)


def can_be_split(examples: Examples) -> bool:
    """Whether there are enough rows to learn the labels from, and to test on."""
    try:
        _check_enough_to_test(_with_class_names("train", examples, name_classes(examples.labels)))
    except DataError:
        return False
    return True


def _check_enough_to_test(examples: Examples) -> None:
    labels = dict(zip(map(identity, examples.texts), examples.labels, strict=True))
    counts = Counter(labels.values())
    rarest = min(sorted(set(examples.labels)), key=counts.__getitem__)
    if len(labels) < _MIN_TEXTS:
        raise DataError(
            f"too few rows: there are {len(labels)} different texts, and learning and testing take "
            f"at least {_MIN_TEXTS}; add rows, and aim for 100 of each label"
        )
    if counts[rarest] < _MIN_TEXTS_PER_LABEL:
        raise _too_rare(rarest, counts[rarest], _MIN_TEXTS_PER_LABEL)


def _too_rare(label: str, texts: int, needed: int) -> DataError:
    return DataError(
        f"the label {label!r} has too few different texts ({texts}, and it needs {needed}) to "
        "learn from and check on; add rows, or correct the label if it is mistyped"
    )


def _hold_out(examples: Examples, split: str, share: float, seed: int) -> tuple[Examples, Examples]:
    """The rest, and a share of each class, with all the copies of a text on one side."""
    copies = rows_by_text(examples.texts)
    by_class: defaultdict[str, list[list[int]]] = defaultdict(list)
    for indices in copies:
        by_class[examples.labels[indices[0]]].append(indices)

    share = min(share, _MAX_HELD_OUT_TEXTS / max(len(copies), 1))
    shuffler = random.Random(seed)
    held: set[int] = set()
    for label in sorted(set(examples.labels)):
        texts = by_class[label]
        if len(texts) < 2:
            raise _too_rare(label, len(texts), 2)
        held.update(*shuffler.sample(texts, max(round(share * len(texts)), 1)))
    log.info("set %d of %d rows aside as %s data", len(held), len(examples), split)
    train = [index for index in range(len(examples)) if index not in held]
    return examples.select(train), examples.select(sorted(held))
