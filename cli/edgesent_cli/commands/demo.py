import logging
import os
import secrets
import threading
import time
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent.agent.loop import Agent
from edgesent.config import AgentConfig
from edgesent.mqtt.client import Client
from edgesent_bench.processes import free_port
from edgesent_cli.console import print_json, print_table, printable, show_log
from edgesent_cli.embedded_broker import start_embedded_broker
from edgesent_cli.shared import describe_result, load_classifier
from edgesent_console.settings import PASSWORD_VARIABLE, Settings

_TEXTS = (
    "Fast and friendly service",
    "What time do you close on Sunday?",
    "Lovely terrace, but we waited an hour for the bill",
    "Hello! I was charged twice for my order. Many thanks, Sam",
    "Очень вкусно",
)
_MIXED_TEXT = _TEXTS[2]


def run(arguments: Namespace) -> None:
    show_log(logging.WARNING)
    classifier = load_classifier(arguments.model)
    broker = start_embedded_broker()
    config = AgentConfig(broker, "demo", protocol="3.1.1")
    agent = Agent(config, lambda: classifier)
    serving = threading.Thread(target=agent.run)
    serving.start()
    try:
        agent.online.wait(10)
        if arguments.console:
            _run_console(config, arguments.port or free_port())
            return
        print(f"{classifier.model_id} answers on {agent.topics.request} at {broker}\n")
        with Client(broker, "demo", protocol="3.1.1") as client:
            _ask(client)
    finally:
        agent.stop()
        serving.join()


def _run_console(config: AgentConfig, port: int) -> None:
    from edgesent_cli.commands.console import serve_until_stopped
    from edgesent_console.samples import add_samples
    from edgesent_console.service import Console

    password = os.environ.get(PASSWORD_VARIABLE) or secrets.token_hex(6)
    shown = f"that in {PASSWORD_VARIABLE}" if os.environ.get(PASSWORD_VARIABLE) else password
    with TemporaryDirectory() as folder:
        settings = Settings(Path(folder, "demo.db"), password, port=port, is_demo=True)
        with Console(settings, config) as console:
            add_samples(console.store)
            serve_until_stopped(console, f"the password is {shown}", "press Ctrl-C to end the demo")


def _ask(client: Client) -> None:
    table = [["request", "reply", "round trip"]]
    for text in _TEXTS:
        started = time.perf_counter()
        reply = client.ask(text)
        milliseconds = (time.perf_counter() - started) * 1000
        table.append([text, describe_result(reply), f"{milliseconds:.1f} ms"])
    print_table(table, text_columns=2)
    reply = client.ask(_MIXED_TEXT, parts=True)
    print('\nWith "parts": true, a reply also says where the praise and the complaint are:\n')
    for part in reply["parts"]:
        print(f"  {printable(part['label']):<10}{_MIXED_TEXT[part['start'] : part['end']]}")
    print("\nThat reply, as it came over MQTT:", flush=True)
    print_json(reply)
