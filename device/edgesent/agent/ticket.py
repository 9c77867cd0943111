"""A request in the agent's hands."""

import time
from dataclasses import dataclass, field

from edgesent.agent.scorer import Result, Scorer
from edgesent.errors import RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message

_MAX_REFUSAL_LENGTH = 1024


@dataclass(slots=True)
class Ticket:
    envelope: Message
    """The message without its payload."""
    size: int
    fingerprint: int
    request: wire.Request
    reply_topic: str
    default_topic: str
    scorer: Scorer
    """Fixed on arrival, so that one reply never mixes two models."""
    client_id: str
    """Of the connection that it came by."""
    results: list[Result] = field(default_factory=list)
    arrived: float = field(default_factory=time.monotonic)

    @property
    def error_code(self) -> str | None:
        is_single = self.results and not self.request.is_batch
        outcome = self.request.error or (self.results[0] if is_single else None)
        return outcome.code if isinstance(outcome, RequestError) else None

    def reply(self) -> Message:
        payload = wire.encode_reply(self.request, self.results, self.scorer.model_id)
        qos, correlation = self.envelope.qos, self.envelope.correlation
        return Message(self.reply_topic, payload, qos, correlation=correlation)

    def refuse(self, code: str, why: str) -> None:
        """Put a short error in the place of a reply that the broker will not take."""
        self.request.error = RequestError(code, why)
        if len(self.reply().payload) > _MAX_REFUSAL_LENGTH:
            self.request.echo.clear()
