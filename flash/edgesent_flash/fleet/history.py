"""The pushes of a fleet so far, from the folder and from the broker together."""

import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

import orjson

from edgesent.errors import EdgesentError, UpdateError
from edgesent.modelfile import ModelFile
from edgesent.updates.manifest import KIND, Entry, Manifest, in_force, newest, newest_two
from edgesent_flash.fleet.folder import MODELS, PUSHES, Fleet


class History:
    def __init__(self, fleet: Fleet, on_broker: Iterable[bytes] = ()) -> None:
        self._fleet, key = fleet, fleet.key
        self.manifests: dict[str | None, Manifest] = {None: Manifest()}
        for signed in (*(path.read_bytes() for path in fleet.files(PUSHES, "signed")), *on_broker):
            with suppress(UpdateError):  # Another fleet may use the same broker.
                self._add(Manifest.parse(key.verify(KIND, signed)))
        flashed = (orjson.loads(path.read_bytes()) for path in fleet.files(MODELS, "entry"))
        earlier = [
            *(m.sequence for m in self.manifests.values()),
            *(e["sequence"] for e in flashed),
        ]
        self.sequence = max(time.time_ns() // 1_000_000, max(earlier) + 1)
        """For the next change. It comes after all others, even if this computer's clock is slow."""

    def entries(self, device: str | None) -> set[Entry]:
        return in_force(self.manifests[None], self.manifests.get(device, Manifest()))

    def current(self) -> set[Entry]:
        return {entry for device in self.manifests for entry in newest(self.entries(device))}

    def current_and_previous(self) -> set[Entry]:
        return {entry for device in self.manifests for entry in newest_two(self.entries(device))}

    def push(self, files: Sequence[ModelFile], devices: Sequence[str]) -> list[Entry]:
        # As with `--model`, the model with fewer languages gets those that two have in common.
        files = sorted(files, key=lambda file: -len(file.metadata.languages))
        entries = [Entry.of(file, self.sequence, position) for position, file in enumerate(files)]
        if idle := set(entries).difference(newest(entries)):
            raise EdgesentError(
                f"{files[min(idle).position].path} would serve nothing, since another model in "
                "this push has its languages; push one model for each language"
            )
        for entry, file in zip(entries, files, strict=True):
            self._fleet.write(model_file(entry), file.contents)
            self.date(file)
        models = {(entry.sha256, entry.languages) for entry in entries}
        for device in list[str | None](devices) or [None]:
            # A model that is pushed again replaces itself, so that one rollback undoes it.
            covered = (
                [self.manifests.get(device, Manifest())] if device else self.manifests.values()
            )
            again = {
                entry
                for manifest in covered
                for entry in newest(self.entries(manifest.device))
                if entry in manifest.pushed and (entry.sha256, entry.languages) in models
            }
            self._add(Manifest(device, self.sequence, frozenset(entries), frozenset(again)))
        return entries

    def roll_back(self, devices: Sequence[str]) -> Mapping[str | None, set[Entry]]:
        """Withdraws the last push that reached each device, or else the last push of all."""
        undone: dict[str | None, set[Entry]]
        if devices:
            undone = {device: _last_push(self.entries(device)) for device in devices}
        else:
            last = _last_push({entry for each in self.manifests for entry in self.entries(each)})
            undone = {device: last & each.pushed for device, each in self.manifests.items()}
        if not (undone := {device: entries for device, entries in undone.items() if entries}):
            raise EdgesentError("there is no push to roll back")
        for device, entries in undone.items():
            self._add(Manifest(device, self.sequence, withdrawn=frozenset(entries)))
        return undone

    def date(self, file: ModelFile) -> Entry:
        """A model is as new as the first time that this fleet flashed or pushed it."""
        entry = Entry.of(file, self.sequence)
        if stored := self._fleet.find(name := f"{MODELS}/{entry.sha256}.entry"):
            return replace(Entry.parse(orjson.loads(stored)), languages=entry.languages)
        pushed = (e for each in self.manifests.values() for e in each.pushed | each.withdrawn)
        first = min([entry, *(e for e in pushed if e.sha256 == entry.sha256)])
        entry = replace(
            entry, sequence=first.sequence, position=-1
        )  # before the push that brought it
        self._fleet.write(name, orjson.dumps(asdict(entry)))
        return entry

    def signed(self) -> dict[str | None, bytes]:
        signer = self._fleet.signer
        return {d: signer.sign(KIND, m.document()) for d, m in self.manifests.items() if m.sequence}

    def save(self) -> None:
        for device, signed in self.signed().items():
            # An agent that the fleet did not flash may have a name that no file can have.
            name = hashlib.sha256(device.encode()).hexdigest()[:16] if device else "all"
            self._fleet.write(f"{PUSHES}/{name}.signed", signed)

    def _add(self, manifest: Manifest) -> None:
        self.manifests[manifest.device] = self.manifests.get(manifest.device, manifest) | manifest


def model_file(entry: Entry) -> str:
    return f"{MODELS}/{entry.sha256}.tflite"


def _last_push(entries: set[Entry]) -> set[Entry]:
    return {entry for entry in entries if entry.sequence == max(entries).sequence}
