"""A caller that sends many requests at once, and never repeats one that the broker has taken."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

from edgesent.config import CallerConfig
from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Connection, Identity
from edgesent.mqtt.handshake import connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import Topics

_STALLED_SECONDS = 120
_MAX_UNCONFIRMED = 64


class Caller:
    def __init__(self, broker: str | CallerConfig, *agents: Topics) -> None:
        config = CallerConfig(broker) if isinstance(broker, str) else broker
        self._broker, self._agents = Broker.of(replace(config, protocol="5")), agents
        self._connection = self._connect()

    def close(self) -> None:
        self._connection.close()

    def send(self, request: Message) -> None:
        self._connection.publish(request, tag=request)

    def replies(self, timeout: float) -> list[Message]:
        try:
            exchange([self._connection], timeout)
        except BrokerError:
            return self._reconnect()
        self._connection.take_confirmed()
        replies = self._connection.take_messages()
        for reply in replies:
            self._connection.acknowledge(reply)
        return replies

    def run(
        self, requests: Iterable[Message], window: int, is_first_reply: Callable[[Message], bool]
    ) -> None:
        """Keep `window` requests open, until all have a reply or the replies stop."""
        waiting, open_requests, last_reply = iter(requests), 0, time.monotonic()
        while time.monotonic() - last_reply < _STALLED_SECONDS:
            unconfirmed = self._connection.unconfirmed_count
            room = min(window - open_requests, _MAX_UNCONFIRMED - unconfirmed)
            fresh = list(islice(waiting, max(room, 0)))
            if room > 0 and not fresh and not open_requests:
                return
            for request in fresh:
                self.send(request)
            answered = sum(map(is_first_reply, self.replies(0.1)))
            open_requests += len(fresh) - answered
            last_reply = time.monotonic() if answered else last_reply

    def _connect(self) -> Connection:
        connection = connect(
            self._broker, Identity(f"caller-{self._agents[0].name}", keep_session=True)
        )
        connection.subscribe({f"{agent.reply}/#": 1 for agent in self._agents})
        connection.wait_until(lambda: connection.is_subscribed)
        return connection

    def _reconnect(self) -> list[Message]:
        lost = self._connection
        lost.abort()
        self._connection = self._connect()
        for request in lost.unconfirmed():
            self.send(request)
        return lost.take_messages()
