"""Asking an agent, or a pool of them."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import orjson

from edgesent.config import CallerConfig, convert_settings
from edgesent.errors import BrokerError, ConfigError, RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import Topics
from edgesent.mqtt.transport import TOO_LARGE, Connection, Identity, connect, exchange

_PAUSE_SECONDS = 0.2


def caller_identity() -> Identity:
    # A broker need accept only 23 letters and digits as an id.
    return Identity(f"edgesent{secrets.token_hex(7)}", is_caller=True)


class Client:
    """For one thread. `settings` are those of the connection, such as `username` or `ca_file`."""

    def __init__(
        self,
        broker: str,
        name: str | None = None,
        *,
        timeout: float = 10.0,
        tries: int = 3,
        **settings: Any,
    ) -> None:
        if not (timeout > 0 and tries >= 1):
            raise ConfigError("timeout must be above 0, and tries at least 1")
        config = convert_settings(CallerConfig, {"broker": broker, "name": name, **settings})
        self._broker, self._topics = Broker.of(config), Topics.of(config.name)
        self._timeout, self._tries = timeout, tries
        self._identity = caller_identity()
        self._reply_topic = f"{self._topics.reply}/{self._identity.client_id}"
        self._requests = 0
        self._connection: Connection | None = None
        self._connected(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def ask(self, texts: str | Sequence[str]) -> dict[str, Any]:
        """The reply to one text or a list. The request is sent again while no reply comes."""
        self._requests += 1
        request = self._request(texts)
        started, trouble = time.monotonic(), None
        for attempt in range(1, self._tries + 1):
            deadline = started + self._timeout * attempt / self._tries
            while time.monotonic() < deadline:
                try:
                    if reply := self._try(request, deadline):
                        return reply
                    trouble = None
                except BrokerError as error:
                    self.close()
                    time.sleep(_PAUSE_SECONDS if trouble else 0)
                    trouble = error
        raise trouble or BrokerError(
            f"no reply on {self._topics.request} within {self._timeout:g} s; is an agent named "
            f"{self._topics.name!r} running, and do the broker's access rules let it answer?"
        )

    def _request(self, texts: str | Sequence[str]) -> Message:
        content = {"text": texts} if isinstance(texts, str) else {"texts": list(texts)}
        try:
            payload = orjson.dumps({"id": self._requests, "reply_to": self._reply_topic, **content})
        except orjson.JSONEncodeError:
            raise RequestError(
                "bad_request", "each text must be a string of valid Unicode"
            ) from None
        wire.check_size(payload)  # the agent would not read it, so could not tell us
        return Message(self._topics.request, payload)

    def _connected(self, timeout: float) -> Connection:
        if self._connection is None:
            self._connection = connection = connect(self._broker, self._identity, timeout=timeout)
            connection.subscribe({self._reply_topic: 1})
            connection.wait_until(lambda: connection.is_subscribed)
        return self._connection

    def _try(self, request: Message, deadline: float) -> dict[str, Any] | None:
        connection = self._connected(max(deadline - time.monotonic(), _PAUSE_SECONDS))
        too_large = RequestError("too_large", f"request is larger than {self._broker} allows")
        if not connection.can_carry(request):
            raise too_large
        connection.publish(request)
        while (left := deadline - time.monotonic()) > 0:
            exchange([connection], min(left, 0.5))
            for _, refusal in connection.take_confirmed():
                if refusal == TOO_LARGE:
                    raise too_large
                if refusal:
                    raise ConfigError(f"{self._broker} refused {request.topic}: {refusal}")
            replies = []
            for message in connection.take_messages():
                connection.acknowledge(message)
                with suppress(orjson.JSONDecodeError):
                    replies.append(orjson.loads(message.payload))
            for reply in replies:
                # A late reply to an earlier try is as good; one to an earlier request is not.
                if isinstance(reply, dict) and reply.get("id") == self._requests:
                    if error := reply.get("error"):
                        raise RequestError(error["code"], error["message"])
                    return reply
        return None
