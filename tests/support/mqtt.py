"""Real brokers, agents and callers, all on loopback."""

import getpass
import json
import queue
import socket
import subprocess

from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edgesent_cli.embedded_broker import free_port
from support.tools import EDGESENT, require, wait_until

HINT = "`sudo apt install mosquitto mosquitto-clients`, or `brew install mosquitto`"


class Process:
    def __init__(self, command, log):
        self.command, self.log = [str(part) for part in command], log
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)

    def stop(self):
        self.process.terminate()
        return self.process.wait(20)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def said(self, words):
        return wait_until(lambda: words in self.log.read_text())


class Mosquitto(Process):
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        file = folder / "mosquitto.conf"
        file.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n"
            f"set_tcp_nodelay true\n{settings}\n"
        )
        super().__init__([require("mosquitto", HINT), "-c", file], folder / "mosquitto.log")

    def start(self):
        super().start()
        wait_until(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class AgentProcess(Process):
    def __init__(self, folder, url, *options, name="kiosk"):
        command = [*EDGESENT, "serve", "--broker", url, "--name", name, *options]
        super().__init__(command, folder / f"{name}.log")

    def ready(self, times=1):
        wait_until(lambda: self.log.read_text().count(" answers on ") >= times)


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
        return self.messages.get(timeout=20)

    def reply(self):
        return json.loads(self.next().payload)

    def ask(self, payload, **options):
        self.send(payload, **options)
        return self.reply()
