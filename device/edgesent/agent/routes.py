"""The ways in: how a message becomes a request, and where its reply may go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from paho.mqtt.client import topic_matches_sub

from edgesent.errors import ConfigError, RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ROOT, check_filter, is_plain_topic

HOME_ASSISTANT_ROOT = "homeassistant/"
_MISSING = object()


class Route(Protocol):
    @property
    def default_topic(self) -> str:
        """Where a refusal goes when the reply cannot go where it should."""

    def read(self, message: Message) -> tuple[wire.Request, str] | None:
        """The request and its reply topic, or None if the message is not to be answered."""


@dataclass(frozen=True)
class Requests:
    """The wire contract. A requester must not be able to publish with the agent's rights."""

    default_topic: str
    allowed: Sequence[str] = ()

    def __post_init__(self) -> None:
        for topic_filter in self.allowed:
            check_filter(topic_filter)

    def read(self, message: Message) -> tuple[wire.Request, str]:
        request = wire.parse_request(message.payload)
        topic = request.reply_to if message.response_topic is None else message.response_topic
        request.reply_to = None
        if topic is None:
            return request, self.default_topic
        if isinstance(topic, str) and is_plain_topic(topic) and self._allows(topic):
            return request, topic
        request.error = RequestError(
            "bad_reply_topic",
            f"the reply topic must be {self.default_topic} or a plain topic below it",
        )
        return request, self.default_topic

    def _allows(self, topic: str) -> bool:
        if f"{topic}/".startswith(f"{self.default_topic}/"):
            return True
        # However wide the operator's filter, a reply never becomes an agent's request or status.
        if topic.startswith(ROOT) and topic.split("/")[2:3] != ["reply"]:
            return False
        return any(topic_matches_sub(allowed, topic) for allowed in self.allowed)


@dataclass(frozen=True)
class TypedText:
    """What a person typed is text, even if it looks like JSON."""

    default_topic: str

    def read(self, message: Message) -> tuple[wire.Request, str]:
        try:
            return wire.Request(texts=[wire.decode_text(message.payload)]), self.default_topic
        except RequestError as error:
            return wire.Request(error=error.with_traceback(None)), self.default_topic


@dataclass(frozen=True)
class Listening:
    """Messages that other systems publish for their own reasons."""

    default_topic: str
    filters: Sequence[str]
    field: str | None
    keep: Sequence[str]

    def __post_init__(self) -> None:
        for topic_filter in self.filters:
            check_filter(topic_filter)
            if topic_filter.startswith(ROOT):
                raise ConfigError(f"--listen cannot read below {ROOT}, where agents write")
        if not self.filters and (self.field or self.keep):
            raise ConfigError("--field and --keep need --listen")
        if taken := set(self.keep) & set(wire.REPLY_FIELDS):
            raise ConfigError(f"--keep cannot copy {min(taken)!r}: the result has its own")

    def read(self, message: Message) -> tuple[wire.Request, str] | None:
        # No agent scores what any agent wrote, so none can feed on itself or on another.
        if message.topic.startswith((ROOT, f"{HOME_ASSISTANT_ROOT}device/edgesent")):
            return None
        request, topic = wire.Request(), f"{self.default_topic}/{message.topic}"
        try:
            self._fill(request, wire.decode_text(message.payload))
        except RequestError as error:
            request.error = error.with_traceback(None)
        if is_plain_topic(topic):
            return request, topic
        request.error = RequestError("bad_reply_topic", "the source topic is too long or too odd")
        return request, self.default_topic

    def _fill(self, request: wire.Request, text: str) -> None:
        if self.field is None and not wire.is_json(text):
            request.texts = [text]
            return
        source, field = wire.parse_json(text), self.field or "text"
        for path in self.keep:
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
