"""Sending a push or a rollback through the broker, and learning what each device makes of it."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from edgesent.errors import ConfigError, EdgesentError
from edgesent.limits import MAX_PUSHED_MODEL_BYTES
from edgesent.modelfile import ModelFile
from edgesent.mqtt.fleet import Watch
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import PUSHES, ROOT, Topics
from edgesent.updates.manifest import Entry
from edgesent.updates.transfer import chunk_topics, chunks
from edgesent_flash.fleet.folder import DEVICES, Fleet
from edgesent_flash.fleet.history import History, model_file
from edgesent_flash.fleet.operator import devices_of, publish, watching

log = logging.getLogger(__name__)

DONE, OFFLINE, UNFINISHED, FAILED, OUTSIDE = "done", "offline", "unfinished", "failed", "outside"

_SECONDS_BETWEEN_LINES = 1.0


@dataclass(frozen=True)
class Outcome:
    name: str
    state: str
    model: str | None
    """The ids of the models that the device serves, or served last."""
    note: str = ""


def push(
    fleet: Fleet, files: Sequence[ModelFile], names: Sequence[str] = (), timeout: float = 120.0
) -> list[Outcome]:
    for file in files:
        if len(file.contents) > MAX_PUSHED_MODEL_BYTES:
            raise EdgesentError(
                f"{file.path} is too large to push; the limit is {MAX_PUSHED_MODEL_BYTES:,} bytes"
            )
    with _sending(fleet, names) as sender:
        with fleet.transaction():
            entries = sender.history.push(files, names)
            for entry in entries:
                log.info("pushing %s for %s", entry.id, ", ".join(entry.languages))
            sender.send()
        return sender.wait(names, entries, timeout)


def roll_back(fleet: Fleet, names: Sequence[str] = (), timeout: float = 120.0) -> list[Outcome]:
    with _sending(fleet, names) as sender:
        undone = sender.history.roll_back(names)
        for entry in sorted(set[Entry]().union(*undone.values())):
            log.info("withdrawing %s, pushed on %s", entry.id, entry.date)
        sender.send()
        return sender.wait([] if None in undone else list(filter(None, undone)), [], timeout)


@contextmanager
def _sending(fleet: Fleet, names: Sequence[str]) -> Iterator["_Sender"]:
    with watching(fleet, f"{PUSHES}/{fleet.key.id}", f"{ROOT}+/push") as watch:
        sender = _Sender(fleet, watch)
        known = {*devices_of(fleet, watch), *filter(None, sender.history.manifests)}
        if unknown := set(names) - known:
            raise ConfigError(
                f"there is no device named {min(unknown)}, in {fleet.folder} or on its broker"
            )
        yield sender


class _Sender:
    def __init__(self, fleet: Fleet, watch: Watch) -> None:
        self._fleet, self._watch, self._key_id = fleet, watch, fleet.key.id
        self._members = fleet.names(DEVICES)
        self.history = History(fleet, (p for t, p in watch.payloads.items() if "/push" in t))
        self._earlier = self.history.current_and_previous()
        self._last_line = ("", 0.0)

    def send(self) -> None:
        """All current models and manifests, since a broker may have forgotten earlier ones."""
        parts = [
            chunk
            for entry in {entry.sha256: entry for entry in self.history.current()}.values()
            if (contents := self._fleet.find(model_file(entry)))
            for chunk in chunks(self._key_id, entry, contents)
        ]
        megabytes = sum(len(part.payload) for part in parts) / 1e6

        def show(sent: int) -> None:
            self._show(f"sent {sent / len(parts):.0%} of {megabytes:.1f} MB", sent == len(parts))

        publish(self._watch, parts, show)
        manifests = [
            Message(topic, signed, retain=True)
            for device, signed in self.history.signed().items()
            if self._watch.payloads.get(topic := self._topic(device)) != signed
        ]
        # Whatever else lies on our devices' topics would be refused again at each connection.
        strays = [
            Message(topic, b"", retain=True)
            for agent in self._watch.agents()
            if (agent["update"] or {}).get("key") == self._key_id
            and agent["name"] not in self.history.manifests
            and (topic := self._topic(agent["name"])) in self._watch.payloads
        ]
        publish(self._watch, [*strays, *manifests])
        self.history.save()
        kept = {entry.sha256 for entry in self.history.current_and_previous()}
        unused = (entry for entry in self._earlier if entry.sha256 not in kept)
        topics = {topic for entry in unused for topic in chunk_topics(self._key_id, entry)}
        publish(self._watch, [Message(topic, b"", retain=True) for topic in topics])

    def wait(self, names: Sequence[str], entries: Sequence[Entry], timeout: float) -> list[Outcome]:
        deadline = time.monotonic() + timeout
        while True:
            devices = devices_of(self._fleet, self._watch)
            outcomes = [
                self._outcome(name, devices.get(name), entries, is_named=bool(names))
                for name in sorted(set(names) or devices)
            ]
            waiting = sum(outcome.state == UNFINISHED for outcome in outcomes)
            if not waiting or time.monotonic() > deadline:
                return outcomes
            self._show(f"waiting for {waiting} of {len(outcomes)} devices")
            self._watch.poll()

    def _outcome(
        self, name: str, health: dict[str, Any] | None, entries: Sequence[Entry], is_named: bool
    ) -> Outcome:
        if health is None:
            return Outcome(name, OFFLINE, None, "it gets the change when it first connects")
        update, model = health["update"], health.get("model")
        if update is None or update.get("key") != self._key_id:
            state = FAILED if is_named or name in self._members else OUTSIDE
            key = "another fleet's update key" if update else "no update key"
            return Outcome(name, state, model, f"it has {key}, and refuses this")
        if health["status"] != "online":
            return Outcome(name, OFFLINE, model, "it gets the change when it returns")
        sequence = update.get("sequence")
        has_it = isinstance(sequence, int) and sequence >= self.history.sequence
        if not has_it or update.get("state") == "updating":
            fetching = update.get("refused") or "it is still fetching the model"
            stage = fetching if has_it else "it has not answered"
            return Outcome(name, UNFINISHED, model, f"{stage}; see `edgesent status` later")
        serving = (
            languages.values() if isinstance(languages := health.get("languages"), dict) else ()
        )
        is_served = all(entry.id in serving for entry in entries)
        if is_served and (entries or update.get("state") == "current"):
            return Outcome(name, DONE, model)
        return Outcome(name, FAILED, model, str(update.get("refused") or "it has a newer model"))

    def _topic(self, device: str | None) -> str:
        return Topics.of(device).push if device else f"{PUSHES}/{self._key_id}"

    def _show(self, line: str, at_once: bool = False) -> None:
        last, shown_at = self._last_line
        if line != last and (at_once or time.monotonic() > shown_at + _SECONDS_BETWEEN_LINES):
            log.info("%s", line)
            self._last_line = line, time.monotonic()
