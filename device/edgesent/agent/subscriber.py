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
from edgesent.mqtt.connection import OVER_QUOTA, Connection
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import UNUSED

log = logging.getLogger(__name__)

Routes = Sequence[tuple[Subscription, Feature]]

# When its socket is full, Mosquitto 2.0.20 keeps `max_queued_messages` (1,000) unsent packets for a
# client, and discards others (`packet__queue`). It sends those messages again only on a resume.
_MOSQUITTO_QUEUE = 1_000
_MAX_PACKET_ID = 65_535
_QUIET_SECONDS = 0.5
_REPEAT_SECONDS, _RETRY_REFUSED_SECONDS = 2.0, 30.0
# A broker stops sending when its window of unacknowledged messages is full. Few are smaller.
_SMALL_WINDOW = 20
_WAITING_TO_WARN, _SECONDS_BETWEEN_WARNINGS = 10_000, 600.0


class State(Enum):
    OPEN = auto()
    DONE = auto()
    DEFERRED = auto()
    REFUSED = auto()
    """Deferred, because the broker does not allow its reply."""


_DEFERRED_STATES = State.DEFERRED, State.REFUSED


@dataclass(slots=True, eq=False)
class Delivery:
    message: Message
    """Only what the reply and the acknowledgement need is kept once it has been parsed."""
    feature: Feature
    subscriber: "Subscriber"
    fingerprint: int
    size: int
    arrived: float
    state: State = State.OPEN

    def drop_payload(self) -> None:
        _, _, qos, _, correlation, _, packet_id, _ = self.message
        self.message = Message("", b"", qos, False, correlation, None, packet_id)

    def finish(self, state: State = State.DONE) -> None:
        self.state = state
        if self.message.topic or self.message.correlation:  # either may have 64 KiB
            self.message = Message("", b"", self.message.qos, packet_id=self.message.packet_id)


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
        self._warn_after = self._last_arrival = self._newest_answered = 0.0
        self._open()
        self._send_request()
        self.can_defer = self._is_persistent and self.connection.capabilities.session_expiry != 0

    def _open(self) -> None:
        self.connection = self._connect(self._is_persistent)
        self._burst = 0
        """The number of messages that have come with no long pause between them."""
        self._last_packet_id, self._resume_after = 0, 0.0
        self._has_gap = self._may_have_missed = self._is_resuming = False

    def receive(self) -> list[Delivery]:
        """The new messages. Each must be finished, settled or deferred in the end."""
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
                delivery = Delivery(message, feature, self, fingerprint, message.size, now)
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

    def settle(self, delivery: Delivery, refusal: str | None) -> None:
        """The broker has taken the reply, or has refused it."""
        if refusal and self.can_defer:
            self.defer(delivery, State.DEFERRED if refusal == OVER_QUOTA else State.REFUSED)
            self._resume_after = self._resume_after or time.monotonic() + _RETRY_REFUSED_SECONDS
        else:
            delivery.finish()
            self._newest_answered = max(self._newest_answered, delivery.arrived)

    def defer(self, delivery: Delivery, state: State = State.DEFERRED) -> None:
        self._before_resume.pop(delivery.fingerprint, None)
        delivery.finish(state)

    def acknowledge(self) -> None:
        waiting = self._unacknowledged
        while waiting and not self._is_resuming:
            if waiting[0].state is not State.DONE and not self._must_drop(waiting[0]):
                return
            self.connection.acknowledge(waiting.popleft().message)

    def maintain(self, has_room: bool) -> None:
        """Ask the broker again for what it may have discarded, and for what we deferred."""
        if self.is_stopping:
            return
        if not self.connection.is_subscribed:
            if time.monotonic() > self._repeat_after:  # it may have discarded its answer
                self._send_request()
        elif self._is_resuming:
            self._resume()
        elif self._needs_redelivery(has_room) and self.connection.flush():
            self._is_resuming = True
            self._send_request()

    def stop(self) -> None:
        """A persistent session keeps what comes next. A group has to be left."""
        self.is_stopping, self._is_resuming = True, False
        if not self._is_persistent:
            for subscription, _ in self._routes:
                self.connection.unsubscribe(subscription.full_filter)

    def abort(self) -> None:
        self.connection.abort()

    def _must_drop(self, oldest: Delivery) -> bool:
        """One reply that the rules forbid must not stop the agent from answering others."""
        return (
            oldest.state is State.REFUSED
            and oldest.arrived <= self._newest_answered
            and len(self._unacknowledged) >= _SMALL_WINDOW
        )

    def _needs_redelivery(self, has_room: bool) -> bool:
        if not self._unacknowledged:
            return self._may_have_missed
        is_deferred = self._unacknowledged[0].state in _DEFERRED_STATES
        return is_deferred and has_room and time.monotonic() >= self._resume_after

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

    def _send_request(self) -> None:
        self._repeat_after = time.monotonic() + _REPEAT_SECONDS
        if self._is_resuming:
            # This changes nothing. Its answer shows that the broker has read our acknowledgements.
            self.connection.unsubscribe(UNUSED)
        else:
            self.connection.subscribe({each.full_filter: 1 for each, _ in self._routes})

    def _resume(self) -> None:
        """What was answered or begun is recognized when it comes again, and not answered twice."""
        self._before_resume |= {
            each.fingerprint: each
            for each in self._unacknowledged
            if each.state not in _DEFERRED_STATES
        }
        self._unacknowledged.clear()
        # The new connection takes the session over from the old one. If the agent were away for a
        # moment, Mosquitto would drop new requests while it holds over `max_queued_messages`.
        old = self.connection
        if old.protocol != "5":  # its window is small anyway, and amqtt fails at a takeover
            old.close()
        self._open()
        old.abort()
        # The session keeps its subscriptions. Subscribing again would replay retained messages.
        if not self.connection.session_present:
            log.error("the broker did not keep the agent's session, so requests may have been lost")
            self.can_defer = False
            self._before_resume.clear()
            self._send_request()


def find_feature(routes: Routes, topic: str) -> Feature:
    """A persistent session can have the filters of earlier settings, which no feature owns."""
    for subscription, feature in routes:
        if subscription.matches(topic):
            return feature
    return Feature()
