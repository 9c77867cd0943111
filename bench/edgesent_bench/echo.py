"""The least that an agent in Python could do: paho, JSON in and out, and no model.

python -m edgesent_bench.echo PORT NAME
"""

import json
import socket
import sys
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion


def main(port: str, name: str) -> None:
    def subscribe(client: Any, *_: object) -> None:
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(f"edgesent/{name}/request", 1)

    def answer(client: paho.Client, _: object, request: paho.MQTTMessage) -> None:
        reply = {"id": json.loads(request.payload)["id"], "label": "positive"}
        client.publish(f"edgesent/{name}/reply", json.dumps(reply), request.qos)

    client = paho.Client(CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
    client.on_connect, client.on_message = subscribe, answer
    client.on_subscribe = lambda *_: print("listening", flush=True)
    client.connect("127.0.0.1", int(port))
    client.loop_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
