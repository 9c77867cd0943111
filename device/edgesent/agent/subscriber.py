"""A connection on which requests arrive and are acknowledged.

MQTT requires acknowledgements in the order of arrival (MQTT-4.6.0-2), while requests are answered
in any order. A request can also be *deferred*: it stays unacknowledged, and the broker delivers it
again when we resume the session on a new connection.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from edgesent.agent.feature import Feature, Subscription
from edgesent.mqtt.connection import Connection
from edgesent.mqtt.message import Message

log = logging.getLogger(__name__)

Routes = Sequence[tuple[Subscription, Feature]]

# When its socket is full, Mosquitto 2.0.20 keeps `max_queued_messages` (1,000) unsent packets for a
# client, and discards others (`packet__queue`). It sends those messages again only on a resume.
_MOSQUITTO_QUEUE = 1_000
_MAX_PACKET_ID = 65_535
_QUIET_SECONDS = 0.5
_RESUBSCRIBE_SECONDS = 2.0
_WAITING_TO_WARN, _SECONDS_BETWEEN_WARNINGS = 10_000, 600.0


class State(Enum):
    OPEN = auto()
    DONE = auto()
    DEFERRED = auto()


@dataclass(slots=True, eq=False)
class Delivery:
    message: Message
    """Its payload is dropped once it has been parsed."""
    feature: Feature
    subscriber: "Subscriber"
    fingerprint: int
    size: int
    arrived: float
    state: State = State.OPEN

    def drop_payload(self) -> None:
        self.message = self.message._replace(payload=b"")


class Subscriber:
    def __init__(self, routes: Routes, connect: Callable[[bool], Connection]) -> None:
        """`connect` is told whether to keep the session."""
        self.is_stopping = False
        self._routes = routes
        self._connect = connect
        # The broker would go on passing a group's messages to a dead member that has a session.
        self._is_persistent = not any(subscription.group for subscription, _ in routes)
        self._unacknowledged: deque[Delivery] = deque()
        self._before_resume: dict[int, Delivery] = {}
        self._resume_after = self._warn_after = self._last_arrival = 0.0
        self._has_gap = self._may_have_missed = False
        self._last_packet_id = 0
        self._burst = 0
        """The number of messages that have come with no long pause between them."""
        self._open()
        self.can_defer = self._is_persistent and self.connection.capabilities.session_expiry != 0

    def receive(self) -> list[Delivery]:
        """The new messages. Each must be marked as done, or deferred, in the end."""
        now, messages, deliveries = time.monotonic(), self.connection.take_messages(), []
        if messages:
            self._last_arrival = now
        elif now > self._last_arrival + _QUIET_SECONDS and not self.connection.is_paused:
            self._may_have_missed |= self.can_defer and self._burst >= _MOSQUITTO_QUEUE
            self._burst = 0
        for message in messages:
            fingerprint = hash(message[:-1])  # without the DUP flag
            delivery = self._before_resume.pop(fingerprint, None) if message.is_duplicate else None
            if delivery is None:
                feature = find_feature(self._routes, message.topic)
                delivery = Delivery(message, feature, self, fingerprint, len(message.payload), now)
                deliveries.append(delivery)
            if message.qos:
                if self._follows_discarded(message.packet_id):
                    self._unacknowledged.append(replace(delivery, state=State.DEFERRED))
                self._unacknowledged.append(delivery)
            self._burst += 1
        if len(self._unacknowledged) >= _WAITING_TO_WARN and now > self._warn_after:
            self._warn_after = now + _SECONDS_BETWEEN_WARNINGS
            log.warning(
                f"over {_WAITING_TO_WARN:,} requests are waiting; the broker drops any that "
                "its queue cannot hold (max_queued_messages)"
            )
        return deliveries

    def defer(self, delivery: Delivery, seconds: float = 0.0) -> None:
        self._before_resume.pop(delivery.fingerprint, None)
        delivery.state = State.DEFERRED
        delivery.drop_payload()
        self._resume_after = max(self._resume_after, time.monotonic() + seconds)

    def acknowledge(self) -> None:
        waiting = self._unacknowledged
        while waiting and waiting[0].state is State.DONE:
            self.connection.acknowledge(waiting.popleft().message)

    def maintain(self, has_room: bool) -> None:
        """Ask the broker again for what it may have discarded, and for what we deferred."""
        now, waiting = time.monotonic(), self._unacknowledged
        if self.is_stopping:
            return
        if not self.connection.is_subscribed:
            if now > self._subscribed_at + _RESUBSCRIBE_SECONDS:  # it may have discarded the SUBACK
                self._subscribe()
        elif not waiting:
            if self._may_have_missed:
                self._resume()
        elif waiting[0].state is State.DEFERRED and has_room and now >= self._resume_after:
            self._resume()

    def stop(self) -> None:
        """A persistent session keeps what comes next. A group has to be left."""
        self.is_stopping = True
        if not self._is_persistent:
            for subscription, _ in self._routes:
                self.connection.unsubscribe(subscription.full_filter)

    def abort(self) -> None:
        self.connection.abort()

    def _follows_discarded(self, packet_id: int) -> bool:
        """Mosquitto numbers its messages in order, so a gap in a burst shows a discarded one.

        We must not acknowledge past it: ids are reused, and a later one would acknowledge it too.
        A broker that numbers in another way shows its first gap early, and is not checked again.
        """
        last, self._last_packet_id = self._last_packet_id, packet_id
        if self._has_gap or not last or packet_id == last % _MAX_PACKET_ID + 1:
            return False
        self._has_gap = True
        return self.can_defer and self._burst >= _MOSQUITTO_QUEUE

    def _open(self) -> None:
        self.connection = self._connect(self._is_persistent)
        self._burst = self._last_packet_id = 0
        self._has_gap = self._may_have_missed = False
        self._subscribe()

    def _subscribe(self) -> None:
        self._subscribed_at = time.monotonic()
        self.connection.subscribe({subscription.full_filter: 1 for subscription, _ in self._routes})

    def _resume(self) -> None:
        """What was answered or begun is recognized when it comes again, and not answered twice."""
        self._before_resume |= {
            each.fingerprint: each
            for each in self._unacknowledged
            if each.state is not State.DEFERRED
        }
        self._unacknowledged.clear()
        self.connection.close()
        self._open()
        if not self.connection.session_present:
            log.error("the broker did not keep the agent's session, so requests may have been lost")
            self.can_defer = False
            self._before_resume.clear()


def find_feature(routes: Routes, topic: str) -> Feature:
    """A persistent session can have the filters of earlier settings, which no feature owns."""
    for subscription, feature in routes:
        if subscription.matches(topic):
            return feature
    return Feature()
