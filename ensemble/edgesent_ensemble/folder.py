"""An ensemble's folder: a manifest, and a file of plain arrays for each finished step."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from edgesent.errors import ModelError
from edgesent.files import write_json
from edgesent.formats import Document, migrate
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import ALL_ROWS
from edgesent_ensemble.settings import Recipe
from edgesent_ensemble.vocabulary import unpack_words
from edgesent_train.run import check_is_empty, explaining_damage, reading, write_arrays

log = logging.getLogger(__name__)

FORMAT_VERSION = 3
TEXTS, DOC2VEC, NGRAMS = "texts", "doc2vec", "ngram-vocabulary"
HELD_OUT, META_LEARNER = "held-out", "second-level"
# Formats 1 and 2 also stored a vector for each training text, as "documents".
FEATURE_STEPS = (DOC2VEC, NGRAMS, TEXTS, "documents")
_MANIFEST, _SECONDS = "ensemble.json", "seconds"


@dataclass(frozen=True)
class Folder:
    path: Path
    recipe: Recipe
    labels: tuple[str, ...]
    data: dict[str, Any]
    stored_format: int = FORMAT_VERSION

    @classmethod
    def open(cls, path: Path) -> "Folder":
        if not (path / _MANIFEST).is_file():
            raise ModelError(
                f"{path} holds no ensemble; give --model a folder from `edgesent ensemble train`"
            )
        with reading(path / _MANIFEST) as contents:
            original = orjson.loads(contents)
            stored = migrate(original, f"{path} is an ensemble", FORMAT_VERSION, _MIGRATIONS)
            values: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in stored["recipe"].items()
            }
            recipe, labels = Recipe(**values), tuple(stored["labels"])
            return cls(path, recipe, labels, stored["data"], original["format"])

    def start(self) -> "Folder":
        """Create the folder, or resume it if it holds the same run."""
        if (self.path / _MANIFEST).exists():
            earlier = self.open(self.path)
            is_current = earlier.stored_format == FORMAT_VERSION
            if earlier.has(META_LEARNER) and not is_current:
                raise ModelError(
                    f"{self.path} holds a finished ensemble from an earlier release; "
                    "use it as it is, or choose another --out"
                )
            same_data = earlier.data["sha256"] == self.data["sha256"]
            if not same_data or (is_current and earlier.recipe != self.recipe):
                raise ModelError(
                    f"{self.path} holds an ensemble with other data or settings; "
                    "repeat its command to resume it, or choose another --out"
                )
            if is_current and earlier.has(DOC2VEC):
                return earlier
            earlier._delete_steps()  # every step depends on the vocabulary, which will be new
        else:
            check_is_empty(self.path, "an ensemble's folder")
        stored = {"recipe": self.recipe, "labels": self.labels, "data": self.data}
        write_json(self.path / _MANIFEST, {"format": FORMAT_VERSION, **stored})
        return self

    def step(self, name: str, work: Callable[[], Arrays]) -> Arrays:
        if not self.has(name):
            log.info("working on %s", name)
            if name != META_LEARNER:
                self._delete(META_LEARNER, HELD_OUT)  # they sum up all the other steps
            started = time.process_time()
            arrays = work()
            write_arrays(self.file_of(name), arrays | {_SECONDS: time.process_time() - started})
        return self.read(name)

    def read(self, name: str) -> Arrays:
        with self._open(name) as arrays:
            return {k: v for k, v in arrays.items() if k != _SECONDS}

    def seconds(self, name: str) -> float:
        with self._open(name) as arrays:
            return float(arrays[_SECONDS])

    def fits_of(self, member: str) -> list[str]:
        names = (f"{member}.{part}" for part in (*range(self.recipe.folds or 1), ALL_ROWS))
        return list(filter(self.has, names))

    def ngrams(self) -> list[str]:
        """The n-gram vocabulary, if there is one. Formats 1 and 2 kept it in a member's file."""
        step = NGRAMS if self.stored_format > 2 else f"ngrams.{ALL_ROWS}"
        return unpack_words(self.read(step)["grams"]) if self.has(step) else []

    def remove(self) -> None:
        """Delete the ensemble's own files, and then the folder if nothing else is in it."""
        self._delete_steps()
        (self.path / _MANIFEST).unlink()
        with suppress(OSError):
            self.path.rmdir()

    def has(self, name: str) -> bool:
        return self.file_of(name).exists()

    def file_of(self, name: str) -> Path:
        return self.path / f"{name}.npz"

    @contextmanager
    def _open(self, name: str) -> Iterator[Mapping[str, Any]]:
        with explaining_damage(path := self.file_of(name)), path.open("rb") as file:
            yield np.load(file)

    def _delete_steps(self) -> None:
        fits = (fit for member in self.recipe.members for fit in self.fits_of(member))
        self._delete(META_LEARNER, HELD_OUT, *FEATURE_STEPS, *fits)

    def _delete(self, *names: str) -> None:
        for name in names:
            self.file_of(name).unlink(missing_ok=True)


def _from_format_1(stored: Document) -> Document:
    return stored | {"recipe": stored["recipe"] | {"refits": False}}


def _from_format_2(stored: Document) -> Document:
    recipe = dict(stored["recipe"])
    recipe["max_words"] = recipe.pop("most_words")
    return stored | {"recipe": recipe}


_MIGRATIONS = (_from_format_1, _from_format_2)
