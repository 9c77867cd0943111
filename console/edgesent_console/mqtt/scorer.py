"""Having an agent label the comments that wait."""

import time
from bisect import bisect
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any

from edgesent.config import CallerConfig
from edgesent.errors import BrokerError, RequestError
from edgesent.labels import label_key
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.mqtt.client import Client
from edgesent.mqtt.topics import Topics
from edgesent_console.comments import UNCERTAIN, Comment, Part, counted_label
from edgesent_console.mqtt.devices import Devices
from edgesent_console.store import Store

_MAX_TEXTS = 100
_TIMEOUT_SECONDS = 30
_IDLE_SECONDS = 0.2
_SECONDS_BETWEEN_BLIND_TRIES = 600


class Scorer:
    def __init__(self, config: CallerConfig, store: Store, devices: Devices) -> None:
        self._store, self._devices = store, devices
        self.agent_name = Topics.of(config.name).name
        self._settings = {each.name: getattr(config, each.name) for each in fields(CallerConfig)}
        self._client: Client | None = None
        self._next_blind_try = 0.0

    def step(self) -> None:
        if not (comments := self._store.waiting(_MAX_TEXTS)):
            time.sleep(_IDLE_SECONDS)
            return
        # The broker keeps each request for an agent that is away, so we must not keep asking.
        is_online = self._devices.is_online(self.agent_name)
        if is_online is False or (is_online is None and time.monotonic() < self._next_blind_try):
            raise BrokerError(f"the agent {self.agent_name!r} is not online")
        self._next_blind_try = time.monotonic() + _SECONDS_BETWEEN_BLIND_TRIES
        lengths = list(accumulate(len(comment.text) for comment in comments))
        comments = comments[: bisect(lengths, MAX_TEXT_CHARACTERS) or 1]
        self._store.relabel(map(_with_result, comments, self._ask([c.text for c in comments])))
        self._next_blind_try = 0.0

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _ask(self, texts: list[str]) -> list[dict[str, Any]]:
        """A text that cannot be answered gets an empty result, and holds up no other."""
        self._client = self._client or Client(**self._settings, timeout=_TIMEOUT_SECONDS)
        try:
            return list(self._client.ask(texts, parts=True)["results"])
        except RequestError as error:
            if error.code not in ("too_large", "internal"):
                raise
        half = len(texts) // 2
        return self._ask(texts[:half]) + self._ask(texts[half:]) if half else [{}]


def _with_result(comment: Comment, result: dict[str, Any]) -> Comment:
    if "label" not in result:
        return replace(comment, model_label=UNCERTAIN)
    return replace(
        comment,
        model_label=counted_label(result["label"], result["uncertain"]),
        language=result.get("language") or "",
        parts=tuple(
            Part(p["start"], p["end"], label_key(p["label"])) for p in result.get("parts", ())
        ),
    )
