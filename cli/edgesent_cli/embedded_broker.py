"""An amqtt broker on loopback, for the demo."""

import asyncio
import logging
import socket
import threading

from amqtt.broker import Broker as Amqtt

from edgesent.broker import Broker

_LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def start_embedded_broker() -> Broker:
    """It runs until the process ends: amqtt's own shutdown can take five seconds."""
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    address = Broker(_LOOPBACK, free_port(), protocol="3.1.1")
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{address.host}:{address.port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    loop = asyncio.new_event_loop()
    loop.run_until_complete(Amqtt(settings, loop).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return address
