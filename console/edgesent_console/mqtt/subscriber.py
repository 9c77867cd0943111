"""A subscription that outlives its connections."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Connection, Identity
from edgesent.mqtt.handshake import connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange

_WAIT_SECONDS = 0.25


class Subscriber(ABC):
    def __init__(self, broker: Broker, identity: Identity, filters: Sequence[str]) -> None:
        self._broker, self._identity, self._filters = broker, identity, filters
        self._connection: Connection | None = None

    @abstractmethod
    def _handle(self, messages: list[Message]) -> None:
        """The messages are acknowledged only if this returns."""

    @property
    def is_subscribed(self) -> bool:
        return (connection := self._connection) is not None and connection.is_subscribed

    def step(self) -> None:
        """Connect if need be, wait a moment for messages, and handle them."""
        try:
            if self._connection is None:
                connection = connect(self._broker, self._identity)
                connection.subscribe(dict.fromkeys(self._filters, 1))
                self._connection = connection
            exchange([self._connection], _WAIT_SECONDS)
            if messages := self._connection.take_messages():
                self._handle(messages)
            for message in messages:
                self._connection.acknowledge(message)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
