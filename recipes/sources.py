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
_MAX_DIGITS = 2
WRITTEN = Path(__file__).with_name("written")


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


def written_rows(name: str) -> list[Labelled]:
    """Rows that a language model wrote and labelled for these recipes."""
    lines = (WRITTEN / f"{name}.tsv").read_text("utf-8").splitlines()[1:]
    return [(text, label) for label, text in (line.split("\t") for line in lines)]


def written_phrases(code: str) -> dict[str, list[str]]:
    """A language's greetings, conjunctions, ratings and the like, by kind."""
    return written_groups(f"{code}_phrases")


def written_groups(name: str) -> dict[str, list[str]]:
    """A file's texts, by their first column."""
    groups: dict[str, list[str]] = {}
    for text, kind in written_rows(name):
        groups.setdefault(kind, []).append(text)
    return groups


def written_kinds(code: str) -> list[str]:
    return sorted(path.stem.partition("_")[2] for path in WRITTEN.glob(f"{code}_*.tsv"))


def written(name: str) -> list[Rated]:
    return rated(written_rows(name))


def rated(rows: Iterable[Labelled]) -> list[Rated]:
    """Without the mixed rows, which no rating describes."""
    return [(text, _RATINGS[label]) for text, label in rows if label in _RATINGS]


def labelled(rows: Iterable[Rated]) -> list[Labelled]:
    labels = {rating: label for label, rating in _RATINGS.items()}
    return [(text, labels[round(2 * rating) / 2]) for text, rating in rows]


def is_long_number(word: str) -> bool:
    """No shipped vocabulary keeps one, since it could be someone's phone or account."""
    return sum(map(str.isdigit, word)) > _MAX_DIGITS


def emoji_words() -> list[str]:
    return [word for text, _ in written("emoji") for word in split_words(text)]


def cases(language: str) -> Subjects[str]:
    """The model-labelled test rows, by kind of input. Nothing learns from them."""
    kinds: Subjects[str] = {}
    path = WRITTEN / "test" / f"{language}.jsonl"
    for line in path.read_bytes().splitlines() if path.exists() else ():
        row = orjson.loads(line)
        kinds.setdefault(row["kind"], []).append((row["text"], row["label"]))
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
        held_out: list[str] = [row[0] for rows in (*dev.values(), *test.values()) for row in rows]
        reserved = Reserved([*withheld, *held_out])
        train = {subject: reserved.spare(rows) for subject, rows in train.items()}
        return cls(sources, train, dev, test, reserved)


def split(rows: Sequence[_Row], size: int) -> tuple[list[_Row], list[_Row]]:
    """`size` rows chosen at random, the same each time, and the rest."""
    shuffled = random.Random(0).sample(rows, len(rows))
    return shuffled[:size], shuffled[size:]
