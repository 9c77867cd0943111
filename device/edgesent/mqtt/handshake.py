"""Opening a connection in the way that the broker accepts."""

import math
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import partial

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.capabilities import Capabilities
from edgesent.mqtt.connection import (
    CertificateNotValidYetError,
    Connection,
    HandshakeError,
    Identity,
    NoAnswerError,
    ProtocolVersionError,
)
from edgesent.mqtt.message import Message

_ANSWER_SECONDS = 5.0


def caller_identity() -> Identity:
    # A broker need accept only 23 letters and digits as an id.
    return Identity(f"edgesent{secrets.token_hex(7)}", is_caller=True)


def connect(broker: Broker, identity: Identity, timeout: float = math.inf) -> Connection:
    try:
        return _negotiate(broker, identity, timeout)
    except CertificateNotValidYetError:
        if broker.slow_clock_tls is None:
            raise
    return _negotiate(replace(broker, tls=broker.slow_clock_tls), identity, timeout)


def connect_with_will(
    broker: Broker, client_id: str, will: Message, offered: Capabilities
) -> Connection:
    """Call this once the broker has accepted a connection without a will.

    A broker may refuse a retained will, or any will, without saying why. Each kind is tried twice,
    so that a short outage is not taken for a refusal.
    """
    for retain in (True, True, False, False) if offered.retain else (False, False):
        with suppress(HandshakeError):
            adapted = will._replace(qos=offered.max_qos, retain=retain)
            connection = connect(broker, Identity(client_id, will=adapted))
            break
    else:
        # With no will to correct it, a retained `online` would outlive the agent.
        connection = connect(broker, Identity(client_id))
    connection.capabilities = replace(
        connection.capabilities, max_qos=offered.max_qos, retain=retain
    )
    return connection


def _negotiate(broker: Broker, identity: Identity, timeout: float) -> Connection:
    """Unless the settings name a protocol, use MQTT 5 if the broker has it, and else 3.1.1."""
    timeout = min(_ANSWER_SECONDS, timeout if broker.protocol else timeout / 2)
    attempt = partial(Connection, broker, identity, timeout=timeout)
    if broker.protocol:
        return attempt(broker.protocol)
    try:
        return attempt("5")
    except ProtocolVersionError:
        pass
    except NoAnswerError:
        # An outage looks the same. Prove that the broker is up, then try MQTT 5 once more.
        attempt("3.1.1").close()
        with suppress(NoAnswerError, ProtocolVersionError):
            return attempt("5")
    return attempt("3.1.1")
