"""A connection that requests come in by, and are acknowledged on."""

import math
import time

from edgesent.agent.links import Link
from edgesent.agent.routes import Route
from edgesent.agent.scorer import Scorer
from edgesent.agent.ticket import Ticket
from edgesent.errors import BrokerError
from edgesent.mqtt.message import Message
from edgesent.mqtt.transport import Connection

# The broker's window should keep below these, but Mosquitto 2.0.11 widens it as we acknowledge.
_MAX_HELD, _MAX_HELD_BYTES = 128, 16 << 20
_RETRY_REFUSED_SECONDS = 30.0


class Intake:
    def __init__(self, link: Link, connection: Connection) -> None:
        self.connection = connection
        self.takes_no_more = False
        self._link = link
        self._held = self._held_bytes = 0
        self._reconnect_at = math.inf
        connection.subscribe(dict.fromkeys(link.filters, 1))

    @property
    def is_full(self) -> bool:
        return self._held >= _MAX_HELD or self._held_bytes >= _MAX_HELD_BYTES

    def take(self, scorer: Scorer) -> list[Ticket]:
        if not self._held and time.monotonic() >= self._reconnect_at:
            raise BrokerError("some requests are left with the broker, which refused their replies")
        tickets = []
        for message in self.connection.take_messages():
            if message.qos and self.takes_no_more:
                continue  # unacknowledged, it waits with the broker
            route = self._link.routes.get(message.topic, self._link.other_topics)
            # A retained request is an old one, which the broker replays at each subscription.
            if route and not message.retain and (ticket := self._ticket(message, route, scorer)):
                tickets.append(ticket)
            else:
                self.connection.acknowledge(message)
        return tickets

    def release(self, ticket: Ticket, is_delivered: bool) -> None:
        self._held -= 1
        self._held_bytes -= ticket.size
        if is_delivered or not self._link.identity.keep_session:
            self.connection.acknowledge(ticket.envelope)
        elif not self.takes_no_more:
            # A broker sends an unacknowledged request again only on a new connection.
            self._reconnect_at = min(self._reconnect_at, time.monotonic() + _RETRY_REFUSED_SECONDS)

    def stop_taking(self) -> None:
        """A stored session keeps what comes next. A pool must be left, and its last share done."""
        if self._link.identity.keep_session:
            self.takes_no_more, self._reconnect_at = True, math.inf
        else:
            for topic_filter in self._link.filters:
                self.connection.unsubscribe(topic_filter)

    def _ticket(self, message: Message, route: Route, scorer: Scorer) -> Ticket | None:
        if (found := route.read(message)) is None:
            return None
        if message.qos:
            self._held += 1
            self._held_bytes += len(message.payload)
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
