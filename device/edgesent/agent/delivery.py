"""One connection's requests, from arrival to acknowledgement.

A QoS 1 request is acknowledged only when the broker has confirmed its reply. Whatever is left
unacknowledged, the broker delivers again on the next connection.
"""

import logging
import math
import time
from collections import deque

from edgesent.agent.backlog import Backlog
from edgesent.agent.health import Health
from edgesent.agent.links import Link
from edgesent.agent.routes import Route
from edgesent.agent.scorer import Scorer
from edgesent.agent.ticket import Ticket
from edgesent.errors import BrokerError, RequestError
from edgesent.mqtt.message import Message
from edgesent.mqtt.transport import Connection

log = logging.getLogger(__name__)

# Only a broker that sends without waiting for acknowledgements can reach these.
_MOST_HELD, _MOST_HELD_BYTES = 2_000, 128 << 20
_RETRY_REFUSED_SECONDS = 30.0


class Suspects:
    """A reply that makes the broker hang up would otherwise be sent again for ever."""

    def __init__(self, strikes: int = 3) -> None:
        self._last = deque[int | None]([None] * strikes, maxlen=strikes)

    def strike(self, request: Message) -> None:
        self._last.append(hash(request))

    def is_guilty(self, request: Message) -> bool:
        return None not in self._last and {*self._last} == {hash(request)}

    def forget(self) -> None:
        self._last.append(None)


class Delivery:
    def __init__(
        self,
        link: Link,
        connection: Connection,
        backlog: Backlog,
        health: Health,
        suspects: Suspects,
    ) -> None:
        self.connection = connection
        self._link = link
        self._backlog = backlog
        self._health = health
        self._suspects = suspects
        self._held = self._held_bytes = 0
        self._ask_again_at = math.inf
        self._is_closing = False
        self._refused_topics: set[str] = set()
        connection.subscribe(link.subscriptions)

    @property
    def is_idle(self) -> bool:
        return self.connection.is_subscribed and not self.connection.unconfirmed

    def receive(self, scorer: Scorer) -> list[Message]:
        """Take in confirmations and requests. Returns the messages that are neither."""
        for receipt, refusal in self.connection.take_confirmed():
            self._settle(receipt, refusal)
        notices = []
        for message in self.connection.take_messages():
            route = self._link.routes.get(message.topic, self._link.other_topics)
            # A retained request is an old one, which the broker replays at each subscription.
            if route and not message.retain:
                self._admit(message, route, scorer)
                continue
            self.connection.acknowledge(message)
            if not route:
                notices.append(message)
        if not self._held and not self._is_closing and time.monotonic() >= self._ask_again_at:
            raise BrokerError("some requests had to be left with the broker")
        return notices

    def announce(self, message: Message) -> None:
        if self.connection.can_carry(message):
            self.connection.publish(message, receipt=message.topic)
        else:
            self._report(message.topic, "too large")

    def reply(self, ticket: Ticket) -> None:
        self._send(ticket)
        self._health.record(
            len(ticket.results), ticket.error_code, time.monotonic() - ticket.arrived
        )

    def stop_taking(self) -> None:
        self._is_closing = True
        if not self._link.identity.keep_session:
            for topic_filter in self._link.subscriptions:
                self.connection.unsubscribe(topic_filter)

    def note_loss(self) -> None:
        """The broker reads in order, so if it hung up on a reply, that was the oldest."""
        self.connection.take_confirmed()
        tickets = (
            receipt for receipt in self.connection.unconfirmed if isinstance(receipt, Ticket)
        )
        if oldest := next(tickets, None):
            self._suspects.strike(oldest.message)
        else:
            self._suspects.forget()

    def _admit(self, message: Message, route: Route, scorer: Scorer) -> None:
        is_late = self._is_closing and self._link.identity.keep_session
        if message.qos:
            has_room = self._held < _MOST_HELD and self._held_bytes < _MOST_HELD_BYTES
        else:
            has_room = not self._backlog.is_full
        can_take = has_room and not is_late
        if not can_take and message.qos:
            self._leave_with_broker(message, 0.0)
            return
        if (found := route.read(message)) is None:
            self.connection.acknowledge(message)
            return
        ticket = Ticket(message, *found, route.default_topic, scorer, self.reply)
        if message.qos:
            self._hold(message, 1)
            if self._suspects.is_guilty(message):
                ticket.reply_topic = ticket.default_topic
                ticket.refuse("internal", "the broker hangs up on the reply to this request")
        elif not can_take and not ticket.request.error:
            ticket.request.error = RequestError("overloaded", "the agent is busy; try again")
        if ticket.request.error:
            self.reply(ticket)
        else:
            self._backlog.add(ticket)

    def _send(self, ticket: Ticket) -> None:
        reply = ticket.reply()
        if not self.connection.can_carry(reply):
            ticket.refuse("too_large", "the reply is larger than the broker allows")
            if not self.connection.can_carry(reply := ticket.reply()):
                reply = reply._replace(topic=ticket.default_topic, correlation=None)
        self.connection.publish(reply, receipt=ticket)

    def _settle(self, receipt: Ticket | str, refusal: str | None) -> None:
        if isinstance(receipt, str):
            self._report(receipt, refusal)
        elif refusal is None:
            self._hold(receipt.message, -1)
            self.connection.acknowledge(receipt.message)
            if self._suspects.is_guilty(receipt.message):
                self._suspects.forget()
        elif receipt.reply_topic != receipt.default_topic:
            receipt.reply_topic = receipt.default_topic
            receipt.refuse("bad_reply_topic", f"the broker refused the reply: {refusal.lower()}")
            self._send(receipt)
        else:
            self._report(receipt.reply_topic, refusal)
            self._hold(receipt.message, -1)
            self._leave_with_broker(receipt.message, _RETRY_REFUSED_SECONDS)

    def _hold(self, request: Message, count: int) -> None:
        self._held += count
        self._held_bytes += count * len(request.payload)

    def _leave_with_broker(self, request: Message, seconds: float) -> None:
        if self._link.identity.keep_session:
            self._ask_again_at = min(self._ask_again_at, time.monotonic() + seconds)
        else:
            self.connection.acknowledge(request)  # a pool's caller will send it again

    def _report(self, topic: str, refusal: str | None) -> None:
        if refusal and topic not in self._refused_topics:
            self._refused_topics.add(topic)
            log.error("the broker refuses messages on %s: %s", topic, refusal.lower())
