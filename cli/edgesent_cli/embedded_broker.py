"""An amqtt broker on loopback, for the demo."""

import asyncio
import logging
import threading

from amqtt.broker import Broker

from edgesent_bench.processes import LOOPBACK, free_port


def start_embedded_broker() -> str:
    """Returns its URL. It runs until the process ends, since its shutdown can take 5 s."""
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    address = f"{LOOPBACK}:{free_port()}"
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": address}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }

    async def start() -> None:
        await Broker(settings).start()

    loop = asyncio.new_event_loop()
    loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"mqtt://{address}"
