"""What a device keeps of its pushes. A power cut at any point leaves each file old or new."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson

from edgesent import formats
from edgesent.errors import ConfigError, UpdateError
from edgesent.files import write_atomically
from edgesent.updates.manifest import Entry, Manifest

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_MAX_CRASHES = 3


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._state = folder / "state.json"

    def manifests(self) -> list[Manifest]:
        try:
            stored = orjson.loads(self._state.read_bytes())
            formats.migrate(stored, f"{self._state} is", FORMAT_VERSION, error=ConfigError)
            return list(map(Manifest.parse, stored["manifests"]))
        except FileNotFoundError:
            return []
        except (OSError, ValueError, LookupError, TypeError) as error:
            log.error("cannot read %s (%s); the broker will send it again", self._state, error)
            return []

    def save_manifests(self, manifests: Iterable[Manifest]) -> None:
        documents = [manifest.document() for manifest in manifests]
        contents = orjson.dumps({"format": FORMAT_VERSION, "manifests": documents})
        if not self._state.exists() or self._state.read_bytes() != contents:
            self._write(self._state, contents)

    def path(self, entry: Entry) -> Path:
        return self._folder / f"{entry.sha256}.tflite"

    def read(self, entry: Entry) -> bytes | None:
        """The model, if it is here and has the signed hash."""
        with suppress(OSError):
            if entry.matches(contents := self.path(entry).read_bytes()):
                return contents
        return None

    def add(self, entry: Entry, contents: bytes) -> None:
        self._write(self.path(entry), contents)

    def keep_only(self, entries: Iterable[Entry]) -> None:
        """This also removes the drafts that a power cut has left."""
        kept = set(map(self.path, entries))
        for path in {*self._folder.glob("*.tflite"), *self._folder.glob(".*.part")} - kept:
            with suppress(OSError):  # A card that has become read-only can still serve.
                path.unlink()

    @contextmanager
    def counting_crashes(self, entry: Entry) -> Iterator[None]:
        """A model that crashes the runtime must not be tried again at every restart."""
        marker = self._folder / f"{entry.sequence}-{entry.position}.tries"
        tries = marker.stat().st_size if marker.exists() else 0
        if tries >= _MAX_CRASHES:
            raise UpdateError(f"the agent died {tries} times while it loaded this model")
        marker.write_bytes(b"." * (tries + 1))
        try:
            yield
        finally:
            marker.unlink()

    def _write(self, path: Path, contents: bytes) -> None:
        write_atomically(path, contents)
        if os.name == "posix":  # The rename is durable only when its folder has been synced.
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
