"""Having an agent label the comments that wait."""

import time
from bisect import bisect
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any

from edgesent.config import CallerConfig
from edgesent.errors import BrokerError, RequestError
from edgesent.labels import label_key
from edgesent.mqtt.client import Client
from edgesent.mqtt.topics import Topics
from edgesent_console.comments import UNCERTAIN, Comment, Part, counted_label
from edgesent_console.mqtt.devices import Devices
from edgesent_console.store import Store

_MAX_TEXTS, _MAX_CHARACTERS = 100, 100_000
_TIMEOUT_SECONDS = 30
_PAUSE_SECONDS = 0.2
_SECONDS_BETWEEN_BLIND_TRIES = 600


class Scorer:
    def __init__(self, config: CallerConfig, store: Store, devices: Devices) -> None:
        self._store, self._devices = store, devices
        self.agent_name = Topics.of(config.name).name
        self._settings = {each.name: getattr(config, each.name) for each in fields(CallerConfig)}
        self._next_blind_try = 0.0
        """When next to ask, if the broker does not say whether the agent is online."""

    def score(self) -> Iterator[float]:
        while not self._store.waiting(1):
            yield _PAUSE_SECONDS
        self._check_agent()
        with Client(**self._settings, timeout=_TIMEOUT_SECONDS) as client:
            while True:
                if batch := self._next_batch():
                    self._check_agent()
                    self._next_blind_try = time.monotonic() + _SECONDS_BETWEEN_BLIND_TRIES
                    results = _ask(client, [comment.text for comment in batch])
                    self._store.relabel(map(_with_result, batch, results))
                    self._next_blind_try = 0.0
                yield 0 if len(batch) == _MAX_TEXTS else _PAUSE_SECONDS

    def _next_batch(self) -> list[Comment]:
        comments = self._store.waiting(_MAX_TEXTS)
        lengths = list(accumulate(len(comment.text) for comment in comments))
        return comments[: bisect(lengths, _MAX_CHARACTERS) or 1]

    def _check_agent(self) -> None:
        """The broker keeps each request for an agent that is away, so we must not keep asking."""
        is_online = self._devices.is_online(self.agent_name)
        if is_online is False or (is_online is None and time.monotonic() < self._next_blind_try):
            raise BrokerError(f"the agent {self.agent_name!r} is not online")


def _ask(client: Client, texts: list[str]) -> list[dict[str, Any]]:
    """A text that cannot be answered gets an empty result, and holds up no other."""
    try:
        return list(client.ask(texts, parts=True)["results"])
    except RequestError as error:
        if error.code not in ("too_large", "internal"):
            raise
    half = len(texts) // 2
    return _ask(client, texts[:half]) + _ask(client, texts[half:]) if half else [{}]


def _with_result(comment: Comment, result: dict[str, Any]) -> Comment:
    if "label" not in result:
        return replace(comment, model_label=UNCERTAIN)
    parts = (Part(p["start"], p["end"], label_key(p["label"])) for p in result.get("parts", ()))
    return replace(
        comment,
        model_label=counted_label(result["label"], result["uncertain"]),
        language=result.get("language") or "",
        parts=tuple(parts),
    )
