"""An ensemble's folder: a manifest, and a file of plain arrays for each finished step."""

import io
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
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
from edgesent_train.run import reading, write_arrays

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
TEXTS, DOC2VEC, DOCUMENTS = "texts", "doc2vec", "documents"
HELD_OUT, META_LEARNER = "held-out", "second-level"
_MANIFEST, _SECONDS = "ensemble.json", "seconds"


@dataclass(frozen=True)
class Folder:
    path: Path
    recipe: Recipe
    labels: tuple[str, ...]
    data: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "Folder":
        if not (path / _MANIFEST).is_file():
            raise ModelError(
                f"{path} holds no ensemble; give --model a folder from `edgesent ensemble train`"
            )
        with reading(path / _MANIFEST) as contents:
            stored = orjson.loads(contents)
            stored = migrate(stored, f"{path} is an ensemble", FORMAT_VERSION, [_from_format_1])
            values: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in stored["recipe"].items()
            }
            return cls(path, Recipe(**values), tuple(stored["labels"]), stored["data"])

    def start(self) -> "Folder":
        """Or go on, if the folder holds this very run."""
        if (self.path / _MANIFEST).exists():
            earlier = self.open(self.path)
            same_recipe = earlier.recipe in (self.recipe, _as_in_format_1(self.recipe))
            if not same_recipe or earlier.data["sha256"] != self.data["sha256"]:
                raise ModelError(
                    f"{self.path} holds an ensemble with other data or settings; "
                    "repeat its command to resume it, or choose another --out"
                )
            if self.was_finished_in_format_1() or (self.has(TEXTS) and self.has(DOC2VEC)):
                return earlier
            # New features outdate every step, and format 1 held out other rows.
            self._delete(HELD_OUT, META_LEARNER, TEXTS, DOC2VEC, DOCUMENTS)
            for member in earlier.recipe.members:
                self._delete(*earlier.fits_of(member))
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise ModelError(f"{self.path} exists and holds no ensemble; choose another --out")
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
        with reading(self.file_of(name)) as contents:
            return {k: v for k, v in np.load(io.BytesIO(contents)).items() if k != _SECONDS}

    def seconds(self, name: str) -> float:
        with reading(self.file_of(name)) as contents:
            return float(np.load(io.BytesIO(contents))[_SECONDS])

    def fits_of(self, member: str) -> list[str]:
        names = (f"{member}.{part}" for part in (*range(self.recipe.folds or 1), ALL_ROWS))
        return list(filter(self.has, names))

    def was_finished_in_format_1(self) -> bool:
        return self.has(META_LEARNER) and not self.has(TEXTS)

    def has(self, name: str) -> bool:
        return self.file_of(name).exists()

    def file_of(self, name: str) -> Path:
        return self.path / f"{name}.npz"

    def _delete(self, *names: str) -> None:
        for name in names:
            self.file_of(name).unlink(missing_ok=True)


def _as_in_format_1(recipe: Recipe) -> Recipe:
    members = tuple(name for name in recipe.members if name not in ("neighbours", "characters"))
    return replace(recipe, members=members, refits=False)


def _from_format_1(stored: Document) -> Document:
    return stored | {"recipe": stored["recipe"] | {"refits": False}}
