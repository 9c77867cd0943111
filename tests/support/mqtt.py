"""Callers and a faulty network, for testing an agent from outside."""

import contextlib
import json
import queue
import select
import socket
import threading

from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers


class Caller:
    """Plain paho, so that the product is not judged by its own client."""

    def __init__(self, port, protocol="5", listen="edgesent/kiosk/reply/#"):
        self.messages, subscribed = queue.Queue(), queue.Queue()
        version = paho.MQTTv5 if protocol == "5" else paho.MQTTv311
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=version)
        self.client.on_connect = lambda client, *_: client.subscribe(listen, 1)
        self.client.on_subscribe = lambda *_: subscribed.put(True)
        self.client.on_message = lambda _c, _u, message: self.messages.put(message)
        self.client.connect("127.0.0.1", port)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.loop_start()
        subscribed.get(timeout=10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def send(self, payload, topic="edgesent/kiosk/request", qos=1, retain=False, **properties):
        packed = Properties(PacketTypes.PUBLISH) if properties else None
        for name, value in properties.items():
            object.__setattr__(packed, name, value)  # past paho's checks, as other clients can
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        return self.client.publish(topic, payload, qos, retain, packed)

    def next(self):
        return self.messages.get(timeout=60)

    def reply(self):
        return json.loads(self.next().payload)

    def ask(self, payload, **options):
        self.send(payload, **options)
        return self.reply()


class Relay:
    """Stands between an agent and its broker, so that a test can lose or cut their traffic."""

    def __init__(self, broker_port):
        self.cut_on = self.swallow_from = None
        self.rewrite = lambda packet: packet
        """Applied to each packet from the broker."""
        self.connections = 0
        self._broker = ("127.0.0.1", broker_port)
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        self.swallowed = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._server.accept()
                self.connections += 1
                threading.Thread(target=self._carry, args=[near], daemon=True).start()

    def _carry(self, agent):
        swallowing, unsent = False, bytearray()
        with contextlib.suppress(OSError), agent, socket.create_connection(self._broker) as broker:
            while True:
                source = select.select([agent, broker], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is broker:
                    unsent += data
                    agent.sendall(b"".join(map(self.rewrite, _take_packets(unsent))))
                elif self.cut_on and self.cut_on(data):
                    return
                elif swallowing or (self.swallow_from and self.swallow_from in data):
                    swallowing = True
                    self.swallowed.set()
                else:
                    broker.sendall(data)


def _take_packets(buffer):
    while any(byte < 0x80 for byte in buffer[1:5]):  # the packet's length is complete
        length, length_bytes = VariableByteIntegers.decode(buffer[1:5])
        if (end := 1 + length_bytes + length) > len(buffer):
            return
        yield bytes(buffer[:end])
        del buffer[:end]
