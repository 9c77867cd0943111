"""Loading, for each language, the newest pushed model that works."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.errors import BrokerError, UpdateError
from edgesent.limits import MAX_PUSHED_MODEL_BYTES
from edgesent.updates.manifest import Entry, narrowed, newest, newest_two
from edgesent.updates.store import Store

ENTRY_SUFFIX = ".entry"
"""`flash --fleet` puts an `Entry` beside each model file, to give its place among the pushes."""


@dataclass
class Selection:
    models: dict[Entry, Classifier] = field(default_factory=dict)
    """Oldest first, as `ModelSet.override` takes them."""
    failures: list[str] = field(default_factory=list)
    is_interrupted: bool = False
    """A download lost the broker, which says nothing against the model."""


class Selector:
    def __init__(self, store: Store, configured: Iterable[str]) -> None:
        self._store = store
        self.flashed: dict[Entry, str] = {}
        for model in configured:
            with suppress(FileNotFoundError):
                stored = orjson.loads(Path(model + ENTRY_SUFFIX).read_bytes())
                self.flashed[Entry.parse(stored)] = model

    def select(
        self,
        pushed: set[Entry],
        loaded: Mapping[Entry, Classifier],
        download: Callable[[Entry], bytes] | None = None,
    ) -> Selection:
        """Without `download`, it only reads. What fails gives way to the stored model before it."""
        candidates, selection = pushed | self.flashed.keys(), Selection()
        wanted, models = newest(candidates), dict(loaded)
        while missing := [e for e in newest(candidates) if e in pushed and e not in models]:
            for entry in missing:
                try:
                    models[entry] = self._load(entry, download if entry in wanted else None)
                except Exception as error:  # No file may take the agent down.
                    candidates.remove(entry)
                    if isinstance(error, BrokerError):
                        selection.is_interrupted = True
                        selection.failures.append(f"{entry.id} could not be fetched: {error}")
                    elif entry in wanted:
                        selection.failures.append(f"{entry.id} was refused: {reason_for(error)}")
        for entry in newest(candidates):
            if entry in pushed:
                selection.models[entry] = models[entry]
            elif any(set(older.languages) & set(entry.languages) for older in selection.models):
                # A flashed model must lie over an older push that serves other languages too.
                selection.models[entry] = models.get(entry) or Classifier.load(self.flashed[entry])
        return selection

    def tidy(self, pushed: set[Entry], selection: Selection) -> None:
        stored = {entry for entry in pushed if self._store.path(entry).exists()}
        self._store.keep_only(newest_two(stored).union(selection.models))

    def _load(self, entry: Entry, download: Callable[[Entry], bytes] | None) -> Classifier:
        if entry.size > MAX_PUSHED_MODEL_BYTES:
            raise UpdateError(f"it is too large; the limit is {MAX_PUSHED_MODEL_BYTES:,} bytes")
        if contents := self._store.read(entry):
            return _self_check(entry, contents)
        if download is None:
            raise UpdateError("its stored copy is missing or damaged")
        contents = download(entry)
        with self._store.counting_crashes(entry):
            model = _self_check(entry, contents)
        self._store.add(entry, contents)
        return model


def reason_for(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"the device's disk failed ({error.strerror})"
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def _self_check(entry: Entry, contents: bytes) -> Classifier:
    return Classifier(narrowed(modelfile.unpack(contents, Path(entry.id)), entry.languages))
