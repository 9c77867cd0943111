"""The run folder: all that training leaves, and all that converting needs."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from edgesent import modelfile
from edgesent.errors import ModelError
from edgesent.examples import Examples
from edgesent.files import write_atomically, write_json
from edgesent.formats import Migration, migrate
from edgesent.tokenizer import Tokenizer
from edgesent_train.bag_of_words import BagOfWords
from edgesent_train.corpus import Corpus, as_stored
from edgesent_train.history import Epoch
from edgesent_train.initialization import Initialization
from edgesent_train.settings import Settings
from edgesent_train.vocabulary import learn_vocabulary
from edgesent_train.weights import Floats, Weights

FORMAT_VERSION = 2
# Format 2 may have a selection head, a gate in the bag of words, and no epochs. 1 has none of them.
_MIGRATIONS: tuple[Migration, ...] = (lambda stored: stored,)
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: Settings
    labels: tuple[str, ...]
    data: dict[str, Any]

    @classmethod
    def start(
        cls, folder: Path, corpus: Corpus, settings: Settings, initial: Initialization
    ) -> "Run":
        """Begin a run, or resume the one in `folder` if only its number of epochs differs."""
        rows = {split: len(getattr(corpus, split)) for split in ("train", "dev", "test", "taught")}
        data: dict[str, Any] = {"name": corpus.name, "rows": rows, "sha256": corpus.fingerprint()}
        data["started_from"] = initial.name
        if corpus.task:
            data["task"] = corpus.task.value
        if corpus.languages:
            data["languages"] = list(corpus.languages)
        if initial.calibration:
            data["calibration"] = initial.calibration
        run = cls(folder, settings, corpus.classes, data)
        if (folder / "settings.json").exists():
            run._check_continues(cls.open(folder))
        else:
            check_is_empty(folder, "a run folder")
        stored = {
            "format": FORMAT_VERSION,
            "settings": settings,
            "labels": run.labels,
            "data": data,
        }
        if run._has("tokenizer.json"):
            write_json(folder / "settings.json", stored)
            return run
        texts = corpus.train.texts + corpus.taught.texts
        pieces = initial.pieces or learn_vocabulary(texts, settings.vocabulary_size)
        arrays = initial.arrays(pieces)  # before anything is written, since it may fail
        write_json(folder / "settings.json", stored)
        held_out = {"dev": as_stored(corpus.dev), "test": as_stored(corpus.test)}
        write_json(folder / "held_out.json", held_out)
        if arrays:
            write_arrays(folder / "origin.npz", arrays)
        write_json(folder / "tokenizer.json", Tokenizer(pieces).describe())
        return run

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not (folder / "settings.json").is_file():
            raise ModelError(f"{folder} is not a run folder; `edgesent train` makes one")
        with reading(folder / "settings.json") as contents:
            stored = migrate(
                orjson.loads(contents), f"{folder} is a run folder", FORMAT_VERSION, _MIGRATIONS
            )
            settings = Settings(**stored["settings"])
            settings = replace(settings, units=tuple(settings.units))
            return cls(folder, settings, tuple(stored["labels"]), stored["data"])

    @classmethod
    def find(cls, name: str) -> "Run":
        """A shipped model's run by its name or language, or any run by its path."""
        is_shipped = name != modelfile.AUTO and modelfile.is_shipped(name)
        return cls.open(SHIPPED / modelfile.read(name).path.stem if is_shipped else Path(name))

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def is_shipped(self) -> bool:
        return self.folder.parent == SHIPPED

    def initial_arrays(self) -> dict[str, Floats]:
        if not self.data.get("started_from"):
            return {}
        with reading(self.folder / "origin.npz") as contents:
            return dict(np.load(io.BytesIO(contents)))

    def tokenizer(self) -> Tokenizer:
        with reading(self.folder / "tokenizer.json") as contents:
            return Tokenizer.from_description(orjson.loads(contents))

    def held_out(self) -> dict[str, Examples]:
        """The dev rows and, if the corpus had them, the test rows."""
        with reading(self.folder / "held_out.json") as contents:
            stored = orjson.loads(contents)
            splits = {split: Examples(**stored[split]) for split in ("dev", "test")}
        return {split: examples for split, examples in splits.items() if examples}

    def weights(self) -> Weights:
        if not self._has("weights.npz") and not self._has("history.json"):
            raise ModelError(f"{self.folder} has no finished epoch; run `edgesent train` again")
        with reading(self.folder / "weights.npz") as contents:
            stored = np.load(io.BytesIO(contents))  # the shipped runs hold float16
            arrays = {name: array.astype(np.float32) for name, array in stored.items()}
            return Weights.from_arrays(arrays, self.settings.time_window)

    def weights_to_export(self) -> Weights:
        if not self._has("tally.npz"):
            return self.weights()
        with reading(self.folder / "tally.npz") as contents:
            return BagOfWords(**np.load(io.BytesIO(contents))).added_to(self.weights())

    def save_bag_of_words(self, bag: BagOfWords) -> None:
        write_arrays(self.folder / "tally.npz", vars(bag))

    def history(self) -> list[Epoch]:
        with reading(self.folder / "history.json") as contents:
            return [Epoch(**epoch) for epoch in orjson.loads(contents)["epochs"]]

    def checkpoint(self) -> tuple[list[Epoch], list[NDArray[Any]]] | None:
        """The finished epochs, and the trainer's state after them."""
        if not self._has("checkpoint.npz"):
            # One epoch may have been cut off before its checkpoint, and repeating it loses nothing.
            if self._has("history.json") and len(self.history()) > 1:
                raise ModelError(
                    f"{self.folder} holds a trained model but no checkpoint to resume from; "
                    "convert it as it is, or choose another --out"
                )
            return None
        with reading(self.folder / "checkpoint.npz") as contents:
            arrays = dict(np.load(io.BytesIO(contents)))
            return self.history()[: int(arrays.pop("epochs"))], list(arrays.values())

    def save_weights(self, history: Sequence[Epoch], best: Weights | None) -> None:
        if best is not None:
            write_arrays(self.folder / "weights.npz", best.to_arrays())
        write_json(self.folder / "history.json", {"format": FORMAT_VERSION, "epochs": history})

    def save_epoch(
        self, history: Sequence[Epoch], state: Sequence[NDArray[Any]], best: Weights | None
    ) -> None:
        self.save_weights(history, best)
        # Last, so that an epoch counts as done only when all of it is on disk.
        numbered = {str(position): array for position, array in enumerate(state)}
        write_arrays(self.folder / "checkpoint.npz", {"epochs": len(history), **numbered})

    def _has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def _check_continues(self, earlier: "Run") -> None:
        before, now = asdict(earlier.settings), asdict(self.settings)
        if not self.settings.decay:
            del now["epochs"]
        changes = [f"{name} {before[name]}" for name in now if now[name] != before[name]]
        if earlier.data["sha256"] != self.data["sha256"]:
            changes.append("other data")
        if (start := earlier.data.get("started_from")) != self.data["started_from"]:
            changes.append(f"a start from {start or 'nothing'}")
        if changes:
            raise ModelError(
                f"{self.folder} holds a run with {', '.join(changes)}; "
                "repeat its command to resume it, or choose another --out"
            )


def check_is_empty(folder: Path, kind: str) -> None:
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise ModelError(f"{folder} exists and is not {kind}; choose another --out")


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    with explaining_damage(path):
        yield path.read_bytes()


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"{path} is missing or damaged ({error}); restore it, or train into a new folder"
        ) from None


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_atomically(path, archive.getvalue())
