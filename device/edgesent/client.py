"""Asking an agent over MQTT."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import orjson

from edgesent import wire
from edgesent.broker import Broker
from edgesent.errors import BrokerError, RequestError
from edgesent.transport import Message, connect


class Client:
    def __init__(self, broker: Broker, name: str | None = None, timeout: float = 10.0) -> None:
        self._topics = wire.Topics.of(name)
        self._timeout = timeout
        self._requests = 0
        token = secrets.token_hex(7)
        self._reply_topic = f"{self._topics.reply}/{token}"
        self._connection = connect(broker, f"edgesent{token}")
        self._connection.subscribe(self._reply_topic)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def ask(self, texts: str | Sequence[str]) -> dict[str, Any]:
        """The reply to one text or to a list of them. A refused request raises."""
        self._requests += 1
        field = "text" if isinstance(texts, str) else "texts"
        payload = orjson.dumps({"id": self._requests, field: texts, "reply_to": self._reply_topic})
        wire.check_size(payload)  # the agent would not read it, so could not tell us
        self._connection.publish(Message(self._topics.request, payload))
        reply = self._await_reply()
        if error := reply.get("error"):
            raise RequestError(error["code"], error["message"])
        return reply

    def _await_reply(self) -> dict[str, Any]:
        deadline = time.monotonic() + self._timeout
        while (left := deadline - time.monotonic()) > 0:
            for message in self._connection.receive(min(left, 1.0)):
                with suppress(orjson.JSONDecodeError):
                    reply = orjson.loads(message.payload)
                    if isinstance(reply, dict) and reply.get("id") == self._requests:
                        return reply
        raise BrokerError(
            f"no reply on {self._topics.request} within {self._timeout:g} s; "
            f"is an agent named {self._topics.name!r} running?"
        )
