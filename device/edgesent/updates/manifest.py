"""Which models a fleet, or one device, should serve.

A manifest lists all the pushes so far, so a device that has missed some needs only the last one.
A rollback is a later manifest that withdraws a push, so sequence numbers never go back. Pushes and
withdrawals are only ever added (a two-phase set), so the manifests of two operators can be merged.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Self

from edgesent.formats import Document
from edgesent.modelfile import ModelFile

KIND = "push"

_MAX_PUSHES_PER_LANGUAGE, _MAX_WITHDRAWN = 32, 100


@dataclass(frozen=True, order=True)
class Entry:
    """One model of a push. Where two have a language in common, the greater one serves it."""

    sequence: int
    """The time of the push in Unix milliseconds, or later if that is needed to keep the order."""
    position: int
    id: str
    languages: tuple[str, ...]
    size: int
    sha256: str
    """Of the whole file."""

    @classmethod
    def of(cls, file: ModelFile, sequence: int, position: int = 0) -> Self:
        languages, digest = tuple(file.metadata.languages), hashlib.sha256(file.contents)
        return cls(sequence, position, file.id, languages, len(file.contents), digest.hexdigest())

    @classmethod
    def parse(cls, stored: Document) -> Self:
        fields: Document = stored | {"languages": tuple(stored["languages"])}
        return cls(**fields)

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.sequence // 1000, UTC):%Y-%m-%d %H:%M} UTC"

    def matches(self, contents: bytes) -> bool:
        return hashlib.sha256(contents).hexdigest() == self.sha256


@dataclass(frozen=True)
class Manifest:
    device: str | None = None
    """None means every device."""
    sequence: int = 0
    pushed: frozenset[Entry] = frozenset()
    withdrawn: frozenset[Entry] = frozenset()

    @classmethod
    def parse(cls, stored: Document) -> Self:
        pushed, withdrawn = (
            frozenset(map(Entry.parse, stored[k])) for k in ("pushed", "withdrawn")
        )
        return cls(stored["device"], int(stored["sequence"]), pushed, withdrawn)

    def document(self) -> Document:
        return {
            "device": self.device,
            "sequence": self.sequence,
            "pushed": list(map(asdict, sorted(self.pushed))),
            "withdrawn": list(map(asdict, sorted(self.withdrawn))),
        }

    def __or__(self, other: "Manifest") -> "Manifest":
        """Both together, without their oldest history."""
        withdrawn, counts, pushed = self.withdrawn | other.withdrawn, Counter[object](), set()
        for entry in sorted((self.pushed | other.pushed) - withdrawn, reverse=True):
            counts[entry.languages] += 1
            if counts[entry.languages] <= _MAX_PUSHES_PER_LANGUAGE:
                pushed.add(entry)
        recent = frozenset(sorted(withdrawn)[-_MAX_WITHDRAWN:])
        return Manifest(self.device, max(self.sequence, other.sequence), frozenset(pushed), recent)


def narrowed(file: ModelFile, languages: Iterable[str]) -> ModelFile:
    """The same file for some of its languages, as `fleet push de` means it."""
    return replace(file, metadata=replace(file.metadata, languages=list(languages)))


def in_force(*manifests: Manifest) -> set[Entry]:
    """The entries that none of the manifests withdraws."""
    pushed = {entry for manifest in manifests for entry in manifest.pushed}
    return pushed.difference(*(manifest.withdrawn for manifest in manifests))


def newest(entries: Iterable[Entry]) -> list[Entry]:
    """Those that are the newest for at least one language, oldest first."""
    by_language = {language: entry for entry in sorted(entries) for language in entry.languages}
    return sorted(set(by_language.values()))


def newest_two(entries: set[Entry]) -> set[Entry]:
    """The newest, and those that a rollback would bring back."""
    first = set(newest(entries))
    return first.union(newest(entries - first))


def explain(pushed: set[Entry], flashed: Iterable[Entry]) -> list[str]:
    """Which model is kept, wherever a push and a card both have one for a language."""
    lines = []
    for entry in newest(pushed.union(flashed)):
        older = [each.id for each in newest(pushed) if set(each.languages) & set(entry.languages)]
        kept = f"for {', '.join(entry.languages)} it keeps"
        if entry in pushed:
            lines.append(
                f"{kept} the pushed {entry.id} ({entry.date}), newer than the card's model"
            )
        elif older:
            lines.append(f"{kept} the card's {entry.id} ({entry.date}), newer than {older[-1]}")
    return lines
