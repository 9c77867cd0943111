"""Scoring the messages that other systems publish for their own purposes."""

import hashlib
from collections.abc import Iterable
from itertools import combinations, product
from typing import Any

from edgesent.agent.feature import Feature, Subscription
from edgesent.agent.pending import PendingRequest
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError, RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ROOT, Topics, check_filter, filters_overlap, is_plain_topic

# No agent scores what any agent published, so there can be no feedback loop.
_AGENTS_TOPICS = (ROOT, "homeassistant/device/edgesent")
_MISSING = object()


class Listening(Feature):
    def __init__(self, config: AgentConfig) -> None:
        _check(config)
        self._scored = Topics.of(config.name).scored
        self._field, self._keep = config.field, config.keep
        self._language_field = "edgesent_language" if "language" in config.keep else "language"
        # A persistent session keeps its filters, so other filters need another session.
        digest = hashlib.sha256("\0".join(sorted(config.listen)).encode()).hexdigest()[:6]
        self.subscriptions = [Subscription(each, f"/listen-{digest}") for each in config.listen]

    def handle(self, message: Message) -> PendingRequest | None:
        if message.retain or message.topic.startswith(_AGENTS_TOPICS):
            return None
        request, topic = (
            wire.Request(language_field=self._language_field),
            f"{self._scored}/{message.topic}",
        )
        try:
            self._fill(request, wire.decode_text(message.payload))
        except RequestError as error:
            request.error = error.with_traceback(None)
        if not is_plain_topic(topic):
            reason = "the source topic is too long, or has a character that brokers refuse"
            request.error, topic = RequestError("bad_reply_topic", reason), self._scored
        return PendingRequest(request, topic, self._scored)

    def reply_topics(self, level: str) -> Iterable[str]:
        for each in self.subscriptions:
            yield f"{self._scored}/{each.plain_filter.replace('#', level).replace('+', level)}"

    def _fill(self, request: wire.Request, text: str) -> None:
        if self._field is None and not wire.is_json(text):
            request.texts = [text]
            return
        source, field = wire.parse_json(text), self._field or "text"
        for path in self._keep:
            if (value := _at_path(source, path)) is not _MISSING:
                request.echo[path] = wire.verbatim(value)
        if (value := _at_path(source, field)) is _MISSING:
            raise RequestError("bad_request", f"the message has no field {field!r}; see --field")
        request.texts = [value]


def _at_path(value: Any, path: str) -> object:
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in path.split("."):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return _MISSING
    return value


def _check(config: AgentConfig) -> None:
    if not config.listen:
        raise ConfigError("--field and --keep need --listen")
    for topic_filter in config.listen:
        check_filter(topic_filter)
        if topic_filter.startswith(ROOT):
            raise ConfigError(f"--listen cannot read below {ROOT}, where agents write")
    if taken := set(config.keep) & set(wire.REPLY_FIELDS):
        raise ConfigError(f"--keep cannot copy {min(taken)!r}: the result has its own")
    for first, second in combinations(set(config.listen), 2):
        if filters_overlap(first, second):
            raise ConfigError(
                f"--listen {first} and {second} overlap, and would score a text twice"
            )
    for read, written in product(config.listen, config.allow_reply):
        if filters_overlap(read, written):
            raise ConfigError(f"--listen {read} would hear the replies on --allow-reply {written}")
