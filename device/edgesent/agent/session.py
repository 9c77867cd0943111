"""Requests from arrival to acknowledgement, over connections that are lost and opened together.

A QoS 1 request is acknowledged only when the broker has confirmed its reply. The broker delivers
all that is left unacknowledged again, on the next connection.
"""

import time
from collections.abc import Sequence

from edgesent.agent.features.health import Health
from edgesent.agent.memory import release_freed_memory
from edgesent.agent.models import ModelSet
from edgesent.agent.pending import PendingRequest
from edgesent.agent.probe import PROBE
from edgesent.agent.publisher import Publisher
from edgesent.agent.scheduler import Scheduler
from edgesent.agent.subscriber import Delivery, Subscriber
from edgesent.errors import RequestError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt.connection import Connection
from edgesent.mqtt.polling import exchange

_MAX_WAITING_FOR_QOS_0 = 2_000
_MAX_UNCONFIRMED_TO_SCORE, _MAX_UNCONFIRMED_TO_READ = 256, 1_024
_BURST_BYTES, _BURST_GAP_SECONDS, _MAX_READING_SECONDS = 1 << 14, 0.002, 0.25
_BYTES_BETWEEN_RELEASES = 1 << 15


class Session:
    def __init__(
        self,
        publisher: Publisher,
        subscribers: Sequence[Subscriber],
        models: ModelSet,
        health: Health,
    ) -> None:
        self.publisher = publisher
        self._subscribers = subscribers
        self._models = models
        self._health = health
        self._scheduler = Scheduler(self._parse)
        self._is_flooded = False
        self._bytes_until_release = 0

    @property
    def is_subscribed(self) -> bool:
        return all(connection.is_subscribed for connection in self._connections())

    @property
    def is_idle(self) -> bool:
        output = self.publisher.connection
        is_busy = self._scheduler or output.unconfirmed_count or not output.flush()
        return self.is_subscribed and not is_busy

    def step(self, timeout: float) -> None:
        """Read what has arrived, waiting up to `timeout` if there is no work, and do some work."""
        # Reading comes before scoring: a short request may be behind many long ones in the socket.
        timeout, deadline = (0 if self._can_score() else timeout), None
        while self._read(timeout) >= _BURST_BYTES and not self._is_flooded:
            deadline = deadline or time.monotonic() + _MAX_READING_SECONDS
            if time.monotonic() > deadline:
                break
            timeout = _BURST_GAP_SECONDS
        if self._can_score():
            for pending in self._scheduler.step():
                self._reply(pending)
            self.publisher.connection.flush()
        for subscriber in self._subscribers:
            subscriber.acknowledge()
            subscriber.maintain(self._scheduler.is_mostly_free)
        if self._bytes_until_release <= 0 and not self._scheduler:
            self._bytes_until_release = _BYTES_BETWEEN_RELEASES
            release_freed_memory()

    def stop_receiving(self) -> None:
        for subscriber in self._subscribers:
            subscriber.stop()

    def close(self) -> None:
        for connection in self._connections():
            connection.close()

    def _connections(self) -> list[Connection]:
        return [self.publisher.connection, *(each.connection for each in self._subscribers)]

    def _can_score(self) -> bool:
        if not self._scheduler:
            return False
        output = self.publisher.connection
        return output.unconfirmed_count < _MAX_UNCONFIRMED_TO_SCORE and output.flush()

    def _read(self, timeout: float) -> int:
        output = self.publisher.connection
        is_blocked = not output.flush() or output.unconfirmed_count >= _MAX_UNCONFIRMED_TO_READ
        for subscriber in self._subscribers:
            subscriber.connection.is_paused = is_blocked
        received = exchange(self._connections(), timeout)

        for delivery, refusal in self.publisher.take_settled():
            delivery.subscriber.settle(delivery, refusal)
        self._is_flooded = False
        for subscriber in self._subscribers:
            for delivery in subscriber.receive():
                self._admit(delivery)
        return received

    def _admit(self, delivery: Delivery) -> None:
        subscriber, scheduler, message = delivery.subscriber, self._scheduler, delivery.message
        self._bytes_until_release -= delivery.size
        is_closed = subscriber.is_stopping and subscriber.can_defer
        is_flood = not message.qos and len(scheduler) >= _MAX_WAITING_FOR_QOS_0
        if message.payload == PROBE:
            delivery.finish()
        elif len(message.payload) > MAX_REQUEST_BYTES:
            self._parse(delivery)  # it gets its error at once, and need not be held
        elif not (is_closed or is_flood) and scheduler.has_room_for(delivery):
            scheduler.add(delivery)
        elif message.qos and subscriber.can_defer:
            subscriber.defer(delivery)
        else:
            self._is_flooded |= is_flood
            self._parse(delivery, RequestError("overloaded", "the agent is busy; try again"))

    def _parse(
        self, delivery: Delivery, error: RequestError | None = None
    ) -> PendingRequest | None:
        """The request, if it has texts to score. Any other message is dealt with here."""
        pending = delivery.feature.handle(delivery.message)
        delivery.drop_payload()
        if pending is None:
            delivery.finish()
            return None
        pending.delivery = delivery
        pending.model = self._models.current.for_language(pending.request.language)
        pending.request.error = pending.request.error or error
        if pending.request.error:
            self._reply(pending)
            return None
        return pending

    def _reply(self, pending: PendingRequest) -> None:
        pending.request.texts = []
        self.publisher.reply(pending)
        seconds = time.monotonic() - pending.delivery.arrived
        self._health.record(len(pending.results), pending.error_code, seconds)
