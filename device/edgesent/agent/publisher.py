"""The connection on which replies and announcements are published.

No request arrives on it, so the broker's confirmations never wait behind requests.
"""

import logging

from edgesent.agent.pending import PendingRequest
from edgesent.agent.poison import PoisonMessages
from edgesent.agent.subscriber import Delivery
from edgesent.mqtt.connection import OVER_QUOTA, TOO_LARGE, Connection
from edgesent.mqtt.message import Message

log = logging.getLogger(__name__)

_REPLY_TOO_LARGE = "too_large", "the reply is larger than the broker allows"


class Publisher:
    def __init__(self, connection: Connection, poison: PoisonMessages) -> None:
        self.connection = connection
        self._poison = poison
        self._refused_topics: set[str] = set()

    def announce(self, message: Message) -> None:
        if self.connection.fits_in_packet(message):
            self.connection.publish(message, tag=message.topic)
        else:
            self._log_refusal(message.topic, TOO_LARGE)

    def reply(self, pending: PendingRequest) -> None:
        if self._poison.is_poison(pending.delivery.fingerprint):
            pending.reply_topic = pending.default_topic
            pending.fail("internal", "the broker disconnects when it gets this request's reply")
        reply = pending.reply()
        if not self.connection.fits_in_packet(reply):
            pending.fail(*_REPLY_TOO_LARGE)
            if not self.connection.fits_in_packet(reply := pending.reply()):
                reply = reply._replace(topic=pending.default_topic, correlation=None)
        self.connection.publish(reply, tag=pending)

    def take_settled(self) -> list[tuple[Delivery, str | None]]:
        """The QoS 1 requests that need no more work, each with any refusal of its reply."""
        settled = []
        for tag, refusal in self.connection.take_confirmed():
            if not isinstance(tag, PendingRequest):
                self._log_refusal(tag, refusal)
            elif refusal is None or not self._send_error_instead(tag, refusal):
                self._log_refusal(tag.reply_topic, refusal)
                settled.append((tag.delivery, refusal))
        return settled

    def record_disconnect(self) -> None:
        replies = (tag for tag in self.connection.unconfirmed() if isinstance(tag, PendingRequest))
        self._poison.record_disconnect(reply.delivery.fingerprint for reply in replies)

    def _send_error_instead(self, pending: PendingRequest, refusal: str) -> bool:
        if refusal == TOO_LARGE and pending.error_code not in ("too_large", "internal"):
            pending.fail(*_REPLY_TOO_LARGE)
        elif refusal != OVER_QUOTA and pending.reply_topic != pending.default_topic:
            pending.reply_topic = pending.default_topic
            pending.fail("bad_reply_topic", f"the broker refused the reply: {refusal}")
        else:
            return False
        self.reply(pending)
        return True

    def _log_refusal(self, topic: str, refusal: str | None) -> None:
        if refusal and topic not in self._refused_topics:
            self._refused_topics.add(topic)
            log.error("the broker refuses messages on %s: %s", topic, refusal)
