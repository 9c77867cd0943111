"""One connection's requests, from arrival to acknowledgement.

A QoS 1 request is acknowledged only when the broker has confirmed its reply. Whatever is left
unacknowledged, the broker delivers again on the next connection.
"""

import logging
import math
import time

from edgesent.agent.backlog import Backlog
from edgesent.agent.health import Health
from edgesent.agent.links import Link
from edgesent.agent.routes import Route
from edgesent.agent.scorer import Scorer
from edgesent.agent.ticket import Ticket
from edgesent.errors import BrokerError, RequestError
from edgesent.mqtt.message import Message
from edgesent.mqtt.transport import TOO_LARGE, Connection

log = logging.getLogger(__name__)

# Only a broker that sends without waiting for acknowledgements can reach these.
_MOST_HELD, _MOST_HELD_BYTES = 2_000, 128 << 20
_RETRY_REFUSED_SECONDS = 30.0
_REPLY_TOO_LARGE = "too_large", "the reply is larger than the broker allows"


class Delivery:
    def __init__(
        self, link: Link, connection: Connection, backlog: Backlog, health: Health
    ) -> None:
        self.connection = connection
        self._link = link
        self._backlog = backlog
        self._health = health
        self._held = self._held_bytes = 0
        self._reconnect_at = math.inf
        self._is_closing = self._takes_no_more = False
        self._refused_topics: set[str] = set()
        connection.subscribe(link.subscriptions)

    @property
    def is_idle(self) -> bool:
        return self.connection.is_subscribed and not self.connection.unconfirmed

    def receive(self, scorer: Scorer) -> list[Message]:
        """Take in confirmations and requests. Returns the messages that are neither."""
        for receipt, refusal in self.connection.take_confirmed():
            if isinstance(receipt, Ticket):
                self._settle(receipt, refusal)
            elif refusal:
                self._report(receipt, refusal)
        notices = []
        for message in self.connection.take_messages():
            route = self._link.routes.get(message.topic, self._link.other_topics)
            if route is None:
                notices.append(message)
            # A retained request is an old one, which the broker replays at each subscription.
            if route is None or message.retain:
                self.connection.acknowledge(message)
            elif message.qos:
                self._admit_at_least_once(message, route, scorer)
            else:
                self._admit_at_most_once(message, route, scorer)
        if not self._held and not self._is_closing and time.monotonic() >= self._reconnect_at:
            raise BrokerError("some requests had to be left with the broker")
        return notices

    def announce(self, message: Message) -> None:
        if self.connection.can_carry(message):
            self.connection.publish(message, receipt=message.topic)
        else:
            self._report(message.topic, TOO_LARGE)

    def reply(self, ticket: Ticket) -> None:
        self._send(ticket)
        seconds = time.monotonic() - ticket.arrived
        self._health.record(len(ticket.results), ticket.error_code, seconds)

    def stop_taking(self) -> None:
        """A stored session keeps what comes next. A pool must be left, and its last share done."""
        self._is_closing = True
        self._takes_no_more = self._link.identity.keep_session
        if not self._takes_no_more:
            for topic_filter in self._link.subscriptions:
                self.connection.unsubscribe(topic_filter)

    def note_loss(self) -> None:
        self.connection.take_confirmed()
        receipts = self.connection.unconfirmed
        self._link.suspects.note_loss(r.fingerprint for r in receipts if isinstance(r, Ticket))

    def _admit_at_least_once(self, message: Message, route: Route, scorer: Scorer) -> None:
        if self._takes_no_more or self._held >= _MOST_HELD or self._held_bytes >= _MOST_HELD_BYTES:
            self._leave_with_broker(message, seconds=0.0)
        elif ticket := self._ticket(message, route, scorer):
            self._held += 1
            self._held_bytes += ticket.size
            if self._link.suspects.is_guilty(ticket.fingerprint):
                ticket.reply_topic = ticket.default_topic
                ticket.refuse("internal", "the broker hangs up on the reply to this request")
            self._start(ticket)
        else:
            self.connection.acknowledge(message)

    def _admit_at_most_once(self, message: Message, route: Route, scorer: Scorer) -> None:
        if ticket := self._ticket(message, route, scorer):
            if not ticket.request.error and (self._takes_no_more or self._backlog.is_full):
                ticket.request.error = RequestError("overloaded", "the agent is busy; try again")
            self._start(ticket)

    def _ticket(self, message: Message, route: Route, scorer: Scorer) -> Ticket | None:
        if (found := route.read(message)) is None:
            return None
        request, reply_topic = found
        return Ticket(
            envelope=message._replace(payload=b""),
            size=len(message.payload),
            fingerprint=hash(message),
            request=request,
            reply_topic=reply_topic,
            default_topic=route.default_topic,
            scorer=scorer,
            client_id=self._link.identity.client_id,
        )

    def _start(self, ticket: Ticket) -> None:
        if ticket.request.error:
            self.reply(ticket)
        else:
            self._backlog.add(ticket)

    def _send(self, ticket: Ticket) -> None:
        reply = ticket.reply()
        if not self.connection.can_carry(reply):
            ticket.refuse(*_REPLY_TOO_LARGE)
            if not self.connection.can_carry(reply := ticket.reply()):
                reply = reply._replace(topic=ticket.default_topic, correlation=None)
        self.connection.publish(reply, receipt=ticket)

    def _settle(self, ticket: Ticket, refusal: str | None) -> None:
        if refusal is None:
            self._release(ticket)
            self.connection.acknowledge(ticket.envelope)
        elif refusal == TOO_LARGE and ticket.error_code != "too_large":
            ticket.refuse(*_REPLY_TOO_LARGE)
            self._send(ticket)
        elif ticket.reply_topic != ticket.default_topic:
            ticket.reply_topic = ticket.default_topic
            ticket.refuse("bad_reply_topic", f"the broker refused the reply: {refusal}")
            self._send(ticket)
        else:
            self._report(ticket.reply_topic, refusal)
            self._release(ticket)
            self._leave_with_broker(ticket.envelope, _RETRY_REFUSED_SECONDS)

    def _release(self, ticket: Ticket) -> None:
        self._held -= 1
        self._held_bytes -= ticket.size

    def _leave_with_broker(self, request: Message, seconds: float) -> None:
        """A broker sends an unacknowledged request again only on a new connection."""
        if self._link.identity.keep_session:
            self._reconnect_at = min(self._reconnect_at, time.monotonic() + seconds)
        else:
            self.connection.acknowledge(request)  # a pool's caller will send it again

    def _report(self, topic: str, refusal: str) -> None:
        if topic not in self._refused_topics:
            self._refused_topics.add(topic)
            log.error("the broker refuses messages on %s: %s", topic, refusal)
