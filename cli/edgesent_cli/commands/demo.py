import logging
import threading
import time
from argparse import Namespace

from edgesent.agent.loop import Agent
from edgesent.config import AgentConfig
from edgesent.mqtt.client import Client
from edgesent_cli.console import print_json, print_table, show_log
from edgesent_cli.embedded_broker import start_embedded_broker
from edgesent_cli.shared import describe_result, load_classifier

_TEXTS = (
    "Fast and friendly service",
    "The screen froze twice and the food was awful",
    "What a wonderful surprise, we loved it",
    "I don't think it was worth the money",
    "Очень вкусно",
)


def run(arguments: Namespace) -> None:
    show_log(logging.WARNING)
    classifier = load_classifier(arguments.model)
    broker = start_embedded_broker()
    agent = Agent(AgentConfig(broker, "demo", protocol="3.1.1"), lambda: classifier)
    serving = threading.Thread(target=agent.run)
    serving.start()
    try:
        agent.online.wait(10)
        print(f"{classifier.model_id} answers on {agent.topics.request} at {broker}\n")
        with Client(broker, "demo", protocol="3.1.1") as client:
            _ask(client)
    finally:
        agent.stop()
        serving.join()


def _ask(client: Client) -> None:
    table = [["request", "reply", "round trip"]]
    replies = []
    for text in _TEXTS:
        started = time.perf_counter()
        replies.append(client.ask(text))
        milliseconds = (time.perf_counter() - started) * 1000
        table.append([text, describe_result(replies[-1]), f"{milliseconds:.1f} ms"])
    print_table(table, text_columns=2)
    print("\nThe first reply, as it came over MQTT:", flush=True)
    print_json(replies[0])
