"""Local copies of public corpora, as gzipped JSON Lines of `text` and `label` (1 is positive)."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import orjson

from edgesent.errors import DataError
from edgesent.examples import read_examples, read_texts
from edgesent.tables import ReadOptions
from edgesent.tokenizer import split_words
from edgesent_train.corpus import identity

NEUTRAL = 0.5
Rated = tuple[str, float]
"""A text, and the chance that it is positive."""
Labelled = tuple[str, str]
Truth = TypeVar("Truth", float, str)
Subjects = dict[str, list[tuple[str, Truth]]]

_Row = TypeVar("_Row")
_RATINGS = {"negative": 0.0, "neutral": NEUTRAL, "positive": 1.0}
_RECIPES = Path(__file__).parent


@dataclass(frozen=True)
class Sources:
    folder: Path
    credits: Mapping[str, str]

    def texts(self, name: str) -> list[str]:
        return read_texts(self._path(name), ReadOptions("text"))

    def polar(self, name: str) -> list[Rated]:
        examples = read_examples(self._path(name), ReadOptions("text", "label"))
        return list(zip(examples.texts, map(float, examples.labels), strict=True))

    def named(self, name: str) -> list[Labelled]:
        """The rows that have a label, of a corpus whose labels are words."""
        examples = read_examples(self._path(name), ReadOptions("text", "label"))
        return list(zip(examples.texts, examples.labels, strict=True))

    def neutral(self, name: str) -> list[Rated]:
        return [(text, NEUTRAL) for text in self.texts(f"{name}-neutral")]

    def _path(self, name: str) -> Path:
        path = self.folder / f"{name}.jsonl.gz"
        if not path.is_file():
            raise DataError(
                f"{path} is missing; it comes from {self.credits[name.partition('/')[0]]}"
            )
        return path


def written(name: str) -> list[Rated]:
    """Rows that a language model wrote and labelled for these recipes."""
    examples = read_examples(_RECIPES / "written" / f"{name}.tsv", ReadOptions("text", "label"))
    return list(zip(examples.texts, map(_RATINGS.__getitem__, examples.labels), strict=True))


def labelled(rows: Iterable[Rated]) -> list[Labelled]:
    labels = {rating: label for label, rating in _RATINGS.items()}
    return [(text, labels[rating]) for text, rating in rows]


def emoji_words() -> list[str]:
    return [word for text, _ in written("emoji") for word in split_words(text)]


def cases(language: str) -> Subjects:
    """The model-labelled tests, by kind of input."""
    path = _RECIPES.parent / "tests" / "cases" / f"{language}.jsonl"
    kinds: Subjects = {}
    for row in map(orjson.loads, path.read_bytes().splitlines()):
        kinds.setdefault(row["kind"], []).append((row["text"], _RATINGS[row["label"]]))
    return kinds


class Reserved:
    """Texts that nothing may learn from."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(map(identity, texts))

    def __contains__(self, text: str) -> bool:
        return identity(text) in self.texts

    def spare(self, rows: Iterable[tuple[str, Truth]]) -> list[tuple[str, Truth]]:
        return [row for row in rows if row[0] not in self]


@dataclass(frozen=True)
class Language(Generic[Truth]):
    """Rows by subject, the neutral ones among them."""

    sources: Sources
    train: Subjects[Truth]
    dev: Subjects[Truth]
    test: Subjects[Truth]
    reserved: Reserved

    @classmethod
    def apart(
        cls,
        sources: Sources,
        train: Subjects[Truth],
        dev: Subjects[Truth],
        test: Subjects[Truth],
        withheld: Iterable[str] = (),
    ) -> "Language[Truth]":
        held_out = (text for rows in (*dev.values(), *test.values()) for text, _ in rows)
        reserved = Reserved([*withheld, *held_out])
        train = {subject: reserved.spare(rows) for subject, rows in train.items()}
        return cls(sources, train, dev, test, reserved)


def split(rows: Sequence[_Row], size: int) -> tuple[list[_Row], list[_Row]]:
    """`size` rows chosen at random, the same each time, and the rest."""
    shuffled = random.Random(0).sample(rows, len(rows))
    return shuffled[:size], shuffled[size:]
