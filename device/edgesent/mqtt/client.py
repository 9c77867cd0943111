"""Asking an agent, or a pool of them."""

import os
import random
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Self

import orjson

from edgesent.config import CallerConfig, convert_settings
from edgesent.errors import BrokerError, ConfigError, RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import TOO_LARGE
from edgesent.mqtt.fleet import list_agents
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import Topics

_RETRY_SECONDS = 0.2
_MAX_IDLE_CONNECTIONS = 16
_MEMBERS_PER_RETRY = 2


class Client:
    """Threads and forked processes may share one: each call has a connection to itself.

    `settings` are those of the connection, such as `username` or `ca_file`.
    """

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
        self._request_ids = count(1)
        # A deque's `pop` and `append` are atomic. A lock could be inherited locked after a fork.
        self._idle = deque([_Channel(self._broker, self._topics, timeout)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while channel := self._take_idle():
            channel.connection.close()

    def ask(
        self, texts: str | Sequence[str], *, parts: bool = False, language: str | None = None
    ) -> dict[str, Any]:
        """The reply to one text or a list. The request is sent again while no reply comes."""
        request: dict[str, Any] = {"id": next(self._request_ids)}
        request |= {"text": texts} if isinstance(texts, str) else {"texts": list(texts)}
        if parts:
            request["parts"] = True
        if language:
            request["language"] = language
        started, channel = time.monotonic(), self._take_idle()
        failure: BrokerError | None = None
        online: list[str] = []
        for attempt in range(1, self._tries + 1):
            deadline = started + self._timeout * attempt / self._tries
            if attempt > 1 and not online and not failure:
                online = self._online_agents((deadline - time.monotonic()) / 2)
            while (left := deadline - time.monotonic()) > 0:
                try:
                    # All tries use one channel, because a late reply to an earlier try comes there.
                    channel = channel or _Channel(self._broker, self._topics, left)
                    reply, failure = self._try(channel, request, online, deadline), None
                except BrokerError as error:
                    while channel := self._take_idle():  # these are probably lost too
                        channel.connection.abort()
                    time.sleep(_RETRY_SECONDS if failure else 0)
                    failure, online = error, []
                    continue
                if reply:
                    self._put_back(channel)
                    if problem := reply.get("error"):
                        raise RequestError(problem["code"], problem["message"])
                    return reply
        if channel:
            self._put_back(channel)
        raise failure or self._no_reply(bool(online or self._online_agents(0)))

    def _try(
        self, channel: "_Channel", request: dict[str, Any], online: list[str], deadline: float
    ) -> dict[str, Any] | None:
        try:
            channel.send(request, self._topics)
            # A broker can pass every try to one frozen member of a pool, so ask two by name too.
            members = [name for name in online if name != self._topics.name]
            for name in random.sample(members, min(len(members), _MEMBERS_PER_RETRY)):
                channel.send(request, Topics.of(name))
            return channel.receive(request["id"], deadline)
        except BaseException:
            channel.connection.abort()
            raise

    def _put_back(self, channel: "_Channel") -> None:
        if len(self._idle) < _MAX_IDLE_CONNECTIONS:
            self._idle.append(channel)
        else:
            channel.connection.close()

    def _take_idle(self) -> "_Channel | None":
        with suppress(IndexError):
            while not (channel := self._idle.pop()).is_usable:
                channel.connection.abort()  # send nothing: a parent process may still use it
            return channel
        return None

    def _online_agents(self, timeout: float) -> list[str]:
        """The agent with our name, or the members of the pool with it."""
        with suppress(BrokerError):
            return [
                agent["name"]
                for agent in list_agents(self._broker, timeout=max(timeout, _RETRY_SECONDS))
                if agent["status"] == "online"
                and self._topics.name in (agent["name"], agent.get("pool"))
            ]
        return []

    def _no_reply(self, is_online: bool) -> BrokerError:
        name = self._topics.name
        advice = (
            f"{name!r} is online, so it is busy or frozen, or access rules hide its reply"
            if is_online
            else f"is an agent named {name!r} running, and do the access rules let it answer?"
        )
        return BrokerError(
            f"no reply on {self._topics.request} within {self._timeout:g} s; {advice}"
        )


class _Channel:
    """A connection with reply topics of its own. One call uses it at a time."""

    def __init__(self, broker: Broker, topics: Topics, timeout: float) -> None:
        identity = caller_identity()
        self.connection = connect(broker, identity, max(timeout, _RETRY_SECONDS))
        self._process_id, self._last_used = os.getpid(), time.monotonic()
        self._client_id = identity.client_id
        self._request_topic = topics.request
        self._subscribed: set[str] = set()
        try:
            self._reply_topic(topics)
        except BaseException:
            self.connection.abort()
            raise

    @property
    def is_usable(self) -> bool:
        """Nothing sends keepalive packets between calls, so a broker closes an idle connection."""
        idle_seconds = time.monotonic() - self._last_used
        return self._process_id == os.getpid() and idle_seconds < self.connection.broker.keepalive

    def send(self, request: dict[str, Any], topics: Topics) -> None:
        try:
            payload = orjson.dumps(request | {"reply_to": self._reply_topic(topics)})
        except orjson.JSONEncodeError:
            raise RequestError(
                "bad_request", "each text must be a string of valid Unicode"
            ) from None
        wire.check_size(payload)  # the agent would not read it, and so could not tell us
        message = Message(topics.request, payload)
        if not self.connection.fits_in_packet(message):
            raise self._too_large()
        self._last_used = time.monotonic()
        self.connection.publish(message, tag=(request["id"], topics.request))

    def receive(self, request_id: int, deadline: float) -> dict[str, Any] | None:
        """A late reply to an earlier try counts. A late reply to an earlier request does not."""
        connection, found = self.connection, None
        while found is None and (left := deadline - time.monotonic()) > 0:
            exchange([connection], min(left, 0.5))
            for tag, refusal in connection.take_confirmed():
                if refusal and tag == (request_id, self._request_topic):
                    raise self._refused(refusal)
            for message in connection.take_messages():
                connection.acknowledge(message)
                with suppress(orjson.JSONDecodeError):
                    reply = orjson.loads(message.payload)
                    if isinstance(reply, dict) and reply.get("id") == request_id:
                        found = found or reply
        return found

    def _reply_topic(self, topics: Topics) -> str:
        topic = f"{topics.reply}/{self._client_id}"
        if topic not in self._subscribed:
            self._subscribed.add(topic)
            self.connection.subscribe({topic: 1})
            self.connection.wait_until(lambda: self.connection.is_subscribed)
        return topic

    def _too_large(self) -> RequestError:
        return RequestError("too_large", f"request is larger than {self.connection.broker} allows")

    def _refused(self, reason: str) -> Exception:
        if reason == TOO_LARGE:
            return self._too_large()
        return ConfigError(f"{self.connection.broker} refused {self._request_topic}: {reason}")
