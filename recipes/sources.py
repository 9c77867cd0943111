"""Local copies of public corpora, as gzipped JSON Lines of `text` and `label` (1 is positive)."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from edgesent.errors import DataError
from edgesent.examples import read_examples, read_texts
from edgesent.tables import ReadOptions
from edgesent.tokenizer import split_words
from edgesent_train.corpus import identity

NEUTRAL = 0.5
Rated = tuple[str, float]
"""A text, and the chance that it is positive."""
Subjects = dict[str, list[Rated]]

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

    def neutral(self, name: str) -> list[Rated]:
        return [(text, NEUTRAL) for text in self.texts(f"{name}-neutral")]

    def _path(self, name: str) -> Path:
        path = self.folder / f"{name}.jsonl.gz"
        if not path.is_file():
            raise DataError(f"{path} is missing; it comes from {self.credits[path.parent.name]}")
        return path


def written(name: str) -> list[Rated]:
    """Rows that a language model wrote and labelled for these recipes."""
    examples = read_examples(_RECIPES / "written" / f"{name}.tsv", ReadOptions("text", "label"))
    return list(zip(examples.texts, map(_RATINGS.__getitem__, examples.labels), strict=True))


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
        self._identities = set(map(identity, texts))

    def __contains__(self, text: str) -> bool:
        return identity(text) in self._identities

    def spare(self, rows: Iterable[Rated]) -> list[Rated]:
        return [row for row in rows if row[0] not in self]


@dataclass(frozen=True)
class Language:
    """Rows by subject, the neutral ones among them."""

    sources: Sources
    train: Subjects
    dev: Subjects
    test: Subjects
    reserved: Reserved

    @classmethod
    def apart(
        cls,
        sources: Sources,
        train: Subjects,
        dev: Subjects,
        test: Subjects,
        withheld: Iterable[str] = (),
    ) -> "Language":
        held_out = (text for rows in (*dev.values(), *test.values()) for text, _ in rows)
        reserved = Reserved([*withheld, *held_out])
        train = {subject: reserved.spare(rows) for subject, rows in train.items()}
        return cls(sources, train, dev, test, reserved)


def split(rows: Sequence[Rated], size: int) -> tuple[list[Rated], list[Rated]]:
    """`size` rows chosen at random, the same each time, and the rest."""
    shuffled = random.Random(0).sample(rows, len(rows))
    return shuffled[:size], shuffled[size:]
