"""A fleet on loopback, and small models to push to it."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from edgesent import Classifier, modelfile
from edgesent.agent.loop import Agent
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import UNUSED
from edgesent_bench.processes import EDGESENT, Process
from edgesent_bench.soak.pushes import changed_copy
from support.tools import wait_until

SMALL = Path(__file__).parents[1] / "stored/model-1.tflite"


def write_model(folder, name, languages=("en",), **changes):
    """A model file of 60 kB, whose id starts with `name`."""
    path = folder / f"{name}.tflite"
    return changed_copy(modelfile.read(SMALL), path, name=name, languages=languages, **changes)


def json_lines(done):
    return {row["name"]: row for row in map(json.loads, done.out.splitlines())}


class Hub(Process):
    def __init__(self, folder):
        super().__init__([*EDGESENT, "hub", folder], folder.with_suffix(".log"))

    def __enter__(self):
        self._log.write_text("")
        self.start()
        self.wait_for_output("the hub is up")
        return self

    def __exit__(self, *_):
        self.stop()  # A kill would leave its Mosquitto running.


@contextmanager
def running(config):
    """An agent in a thread of this process, which starts much faster than another process."""
    agent = Agent(config, lambda: Classifier.load(*config.model))
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(agent.run)
        try:
            wait_until(lambda: agent.online.is_set() or ended.done(), 60)
            yield agent
        finally:
            agent.stop()
            ended.result()


@contextmanager
def connected(config):
    with closing(connect(Broker.of(config), caller_identity())) as connection:
        yield connection


def publish(connection, topic, payload, retain=False):
    """Returns the broker's refusal, if any."""
    connection.publish(Message(topic, payload, retain=retain))
    connection.wait_until(lambda: not connection.unconfirmed_count)
    return connection.take_confirmed()[-1][1]


def received(connection, topic_filter=None):
    """Subscribes, if there is a filter. Returns what has come by the broker's next answer."""
    if topic_filter:
        connection.subscribe({topic_filter: 0})
    connection.unsubscribe(UNUSED)
    connection.wait_until(lambda: connection.is_subscribed)
    return {message.topic: message.payload for message in connection.take_messages()}
