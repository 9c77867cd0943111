"""A comment, and what its label and parts say about each piece of its text."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from edgesent.labels import FOUR_SENTIMENTS, label_key

NEGATIVE, NEUTRAL, POSITIVE, MIXED = FOUR_SENTIMENTS
UNCERTAIN, WAITING = "uncertain", "waiting"
COMPLAINTS = (NEGATIVE, MIXED)
FORM, MQTT, SAMPLE = "form", "mqtt", "sample"
MAX_PLACE_CHARACTERS = 60

_LINE_BREAK = re.compile("\r\n?|[\v\f]")
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Part(NamedTuple):
    """The label of `text[start:end]`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    time: int
    """Unix time."""
    fingerprint: int
    """Two comments with one fingerprint are one comment, sent twice."""
    source: str
    """`FORM`, `MQTT`, `SAMPLE`, or an upload's file name and number."""
    place: str = ""
    language: str = ""
    model_label: str = WAITING
    correction: str | None = None
    is_done: bool = False
    id: int = 0
    parts: tuple[Part, ...] = ()

    @property
    def label(self) -> str:
        return self.correction or self.model_label

    @property
    def day(self) -> date:
        """In this computer's time zone."""
        return date.fromtimestamp(self.time)

    def opinions(self, side: str) -> list[str]:
        """The pieces of the text that praise (`POSITIVE`) or complain (`NEGATIVE`)."""
        return [words for words, label in self.pieces() if label == side]

    def pieces(self) -> Iterator[tuple[str, str]]:
        """The whole text in order, with each piece's label."""
        position = 0
        for start, end, label in self._parts_for_label():
            yield self.text[position:start], NEUTRAL
            yield self.text[start:end], label
            position = end
        yield self.text[position:], NEUTRAL

    def _parts_for_label(self) -> tuple[Part, ...]:
        if self.label not in (NEGATIVE, POSITIVE, MIXED):
            return ()
        # After a correction, the model's parts may contradict the label.
        found = {part.label for part in self.parts} - {NEUTRAL}
        agree = found >= {NEGATIVE, POSITIVE} if self.correction == MIXED else found == {self.label}
        if agree or self.model_label == self.label == MIXED:
            return self.parts
        return () if self.label == MIXED else (Part(0, len(self.text), self.label),)


def counted_label(label: str, is_uncertain: bool) -> str:
    """A label that is not a sentiment tells us as little as an uncertain one."""
    key = label_key(label)
    return key if key in FOUR_SENTIMENTS and not is_uncertain else UNCERTAIN


def fingerprint(*identity: object) -> int:
    """A hash that is spread evenly from 0 to 2**63."""
    return int.from_bytes(hashlib.blake2b(repr(identity).encode(), digest_size=8).digest()) >> 1


def clean_text(text: str) -> str:
    return _NOT_TEXT.sub("", _LINE_BREAK.sub("\n", text)).strip()


def clean_place(name: str) -> str:
    return " ".join(clean_text(name)[:MAX_PLACE_CHARACTERS].split())
