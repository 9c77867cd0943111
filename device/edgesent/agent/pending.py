"""A request from the time it is parsed until the broker has its reply."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edgesent.agent.scoring import with_parts
from edgesent.errors import RequestError
from edgesent.model import Model
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message
from edgesent.prediction import Part, Result

if TYPE_CHECKING:
    from edgesent.agent.subscriber import Delivery

_MAX_ERROR_BYTES = 1024


@dataclass(slots=True)
class PendingRequest:
    request: wire.Request
    reply_topic: str
    default_topic: str
    """Where an error goes if the broker refuses `reply_topic`."""
    results: list[Result] = field(default_factory=list)
    parts: list[list[Part] | None] = field(default_factory=list)
    delivery: "Delivery" = field(init=False)
    model: Model = field(init=False)
    """Chosen once, so that a reload never mixes two models in one reply."""

    @property
    def error_code(self) -> str | None:
        is_single = self.results and not self.request.is_batch
        outcome = self.request.error or (self.results[0] if is_single else None)
        return outcome.code if isinstance(outcome, RequestError) else None

    def add_results(self, results: Iterable[Result]) -> None:
        """Those of the next texts. Their parts are found here, if the request asks for them."""
        for result in results:
            if self.request.wants_parts:
                text = self.request.texts[len(self.results)]
                result, parts = with_parts(self.model, text, result)
                self.parts.append(parts)
            self.results.append(result)

    def reply(self) -> Message:
        payload = wire.encode_reply(self.request, self.results, self.model.model_id, self.parts)
        received = self.delivery.message
        return Message(self.reply_topic, payload, received.qos, correlation=received.correlation)

    def fail(self, code: str, reason: str) -> None:
        """Replace a reply that the broker will not take with a short error."""
        self.request.error = RequestError(code, reason)
        if len(self.reply().payload) > _MAX_ERROR_BYTES:
            self.request.echo.clear()
