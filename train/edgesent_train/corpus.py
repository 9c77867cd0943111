"""What DATA names on the command line, as train, dev and test splits that share no text."""

import hashlib
import logging
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from edgesent.errors import DataError
from edgesent.examples import Examples, ReadOptions, find_splits, read_examples
from edgesent.labels import class_indices, name_classes
from edgesent.tables import table_suffix
from edgesent.tokenizer import split_words
from edgesent_train.hub import HIDDEN_LABEL, SHORT_NAMES, load_from_hub

log = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_MOST_DEV_TEXTS = 5_000


@dataclass(frozen=True)
class Corpus:
    """Every label is spelt as in `classes`. `test` may be empty."""

    name: str
    classes: tuple[str, ...]
    train: Examples
    dev: Examples
    test: Examples

    def fingerprint(self) -> str:
        return hashlib.sha256(orjson.dumps([self.train, self.dev, self.test])).hexdigest()


def load_corpus(data: str, options: ReadOptions, seed: int) -> Corpus:
    if _is_hub_id(data):
        name, splits = data, load_from_hub(data, options)
    else:
        path = Path(data)
        name = path.resolve().name
        if path.is_dir():
            splits = dict(_read_splits(path, ("train", "dev", "test"), options))
        else:
            splits = {"train": read_examples(path, options)}
    if "train" not in splits:
        raise DataError(f"{data} has no train split")
    classes = name_classes(splits["train"].labels)
    splits = {split: _respelt(split, rows, classes) for split, rows in splits.items()}
    test = splits.get("test", Examples())
    train = _apart_from(test, "test", splits["train"])
    if dev := splits.get("dev"):
        train = _apart_from(dev, "dev", train)
    else:
        train, dev = _hold_out(train, seed)
    if untaught := set(classes) - set(train.labels):
        raise DataError(f"every text labelled {min(untaught)!r} is also in dev or test data")
    return Corpus(name, classes, train, dev, test)


def load_test_examples(data: str, options: ReadOptions) -> Examples:
    """The rows to report on: a whole file, or else the test split, or else the dev split."""
    if _is_hub_id(data):
        splits = load_from_hub(data, options)
        if examples := splits.get("test") or splits.get("dev"):
            return examples
    elif not Path(data).is_dir():
        return read_examples(Path(data), options)
    else:
        for _, examples in _read_splits(Path(data), ("test", "dev"), options):
            return examples
    raise DataError(f"{data} has no test or dev split; name the file to use")


def _read_splits(
    folder: Path, wanted: Sequence[str], options: ReadOptions
) -> Iterator[tuple[str, Examples]]:
    files = find_splits(folder)
    for split in filter(files.__contains__, wanted):
        examples = read_examples(files[split], options)
        if set(examples.labels) == {str(HIDDEN_LABEL)}:
            log.info("%s: ignored, since its labels are hidden", files[split])
        else:
            yield split, examples


def _is_hub_id(data: str) -> bool:
    """A mistyped path is a missing file, and is not sent to the hub."""
    path = Path(data)
    if path.exists():
        return False
    like_path = path.parent.exists() or table_suffix(path)[1:].isalpha()
    if data in SHORT_NAMES or (re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", data) and not like_path):
        return True
    raise DataError(
        f"there is no file or folder {path}; a hub dataset is written as owner/name, "
        f"or as one of {', '.join(SHORT_NAMES)}"
    )


def _respelt(split: str, examples: Examples, classes: Sequence[str]) -> Examples:
    try:
        return Examples(
            examples.texts, [classes[i] for i in class_indices(examples.labels, classes)]
        )
    except DataError as error:
        raise DataError(f"in the {split} split, {error}") from None


def _identity(text: str) -> str:
    """Texts that the network cannot tell apart are the same text."""
    return " ".join(split_words(text))


def _apart_from(held_out: Examples, split: str, train: Examples) -> Examples:
    if not held_out:
        return train
    taken = set(map(_identity, held_out.texts))
    kept = [index for index, text in enumerate(train.texts) if _identity(text) not in taken]
    if len(kept) < len(train):
        log.info("left out %d training rows whose text is in %s", len(train) - len(kept), split)
    return train.select(kept)


def _hold_out(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """A share of each class for dev, with all the copies of a text on one side."""
    copies: defaultdict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(examples.texts):
        copies[_identity(text)].append(index)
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
