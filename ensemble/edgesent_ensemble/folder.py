"""An ensemble's folder: a manifest, and a file of plain arrays for each finished step."""

import io
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from edgesent.errors import ModelError, check_format
from edgesent.files import write_json
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.settings import Recipe
from edgesent_train.run import reading, write_arrays

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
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
            raise ModelError(f"{path} holds no ensemble; `edgesent ensemble train` makes one")
        with reading(path / _MANIFEST) as contents:
            stored = orjson.loads(contents)
            if stored["format"] == 1:
                stored["format"], stored["recipe"]["refits"] = 2, False
            check_format(f"{path} is an ensemble", stored["format"], FORMAT_VERSION)
            values: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in stored["recipe"].items()
            }
            return cls(path, Recipe(**values), tuple(stored["labels"]), stored["data"])

    def begin(self) -> "Folder":
        """Or go on with the folder as it is, if it holds this very run."""
        if (self.path / _MANIFEST).exists():
            earlier = self.open(self.path)
            if (
                not self.recipe.resumes(earlier.recipe)
                or earlier.data["sha256"] != self.data["sha256"]
            ):
                raise ModelError(
                    f"{self.path} holds an ensemble with other data or settings; "
                    "repeat its command to resume it, or choose another --out"
                )
            return earlier
        if self.path.is_file() or any(self.path.glob("[!.]*")):
            raise ModelError(f"{self.path} exists and holds no ensemble; choose another --out")
        stored = {"recipe": self.recipe, "labels": self.labels, "data": self.data}
        write_json(self.path / _MANIFEST, {"format": FORMAT_VERSION, **stored})
        return self

    def step(self, name: str, work: Callable[[], Arrays]) -> Arrays:
        if not self.file_of(name).exists():
            log.info("working on %s", name)
            started = time.process_time()
            arrays = work()
            write_arrays(self.file_of(name), arrays | {_SECONDS: time.process_time() - started})
        return self.read(name)

    def read(self, name: str) -> Arrays:
        with reading(self.file_of(name)) as contents:
            return {k: v for k, v in np.load(io.BytesIO(contents)).items() if k != _SECONDS}

    def seconds(self, *patterns: str) -> float:
        return round(sum(float(np.load(file)[_SECONDS]) for file in self.files(*patterns)), 1)

    def files(self, *patterns: str) -> list[Path]:
        return [file for pattern in patterns for file in self.path.glob(f"{pattern}.npz")]

    def file_of(self, name: str) -> Path:
        return self.path / f"{name}.npz"
