"""The connection that replies and announcements go out by.

It carries no requests, so its confirmations never wait behind them, and an intake can be paused.
"""

import logging

from edgesent.agent.suspects import Suspects
from edgesent.agent.ticket import Ticket
from edgesent.mqtt.message import Message
from edgesent.mqtt.transport import TOO_LARGE, Connection

log = logging.getLogger(__name__)

_REPLY_TOO_LARGE = "too_large", "the reply is larger than the broker allows"


class Outlet:
    def __init__(self, connection: Connection, suspects: Suspects) -> None:
        self.connection = connection
        self._suspects = suspects
        self._refused_topics: set[str] = set()

    def announce(self, message: Message) -> None:
        if self.connection.can_carry(message):
            self.connection.publish(message, receipt=message.topic)
        else:
            self._report(message.topic, TOO_LARGE)

    def reply(self, ticket: Ticket) -> None:
        if self._suspects.is_guilty(ticket.fingerprint):
            ticket.reply_topic = ticket.default_topic
            ticket.refuse("internal", "the broker hangs up on the reply to this request")
        reply = ticket.reply()
        if not self.connection.can_carry(reply):
            ticket.refuse(*_REPLY_TOO_LARGE)
            if not self.connection.can_carry(reply := ticket.reply()):
                reply = reply._replace(topic=ticket.default_topic, correlation=None)
        self.connection.publish(reply, receipt=ticket)

    def take_settled(self) -> list[tuple[Ticket, bool]]:
        """The QoS 1 requests that are over, each with whether the broker has its reply."""
        settled = []
        for receipt, refusal in self.connection.take_confirmed():
            if not isinstance(receipt, Ticket):
                self._report(receipt, refusal)
            elif refusal is None or not self._try_an_error_instead(receipt, refusal):
                self._report(receipt.reply_topic, refusal)
                settled.append((receipt, refusal is None))
        return settled

    def note_loss(self) -> None:
        self.connection.take_confirmed()
        receipts = self.connection.unconfirmed
        self._suspects.note_loss(r.fingerprint for r in receipts if isinstance(r, Ticket))

    def _try_an_error_instead(self, ticket: Ticket, refusal: str) -> bool:
        if refusal == TOO_LARGE and ticket.error_code not in ("too_large", "internal"):
            ticket.refuse(*_REPLY_TOO_LARGE)
        elif ticket.reply_topic != ticket.default_topic:
            ticket.reply_topic = ticket.default_topic
            ticket.refuse("bad_reply_topic", f"the broker refused the reply: {refusal}")
        else:
            return False
        self.reply(ticket)
        return True

    def _report(self, topic: str, refusal: str | None) -> None:
        if refusal and topic not in self._refused_topics:
            self._refused_topics.add(topic)
            log.error("the broker refuses messages on %s: %s", topic, refusal)
