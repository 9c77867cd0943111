import signal
from argparse import Namespace

from edgesent.agent import Agent
from edgesent.broker import Broker
from edgesent_cli.shared import load_classifier


def run(arguments: Namespace) -> None:
    broker = Broker.from_url(arguments.broker, arguments.protocol)
    agent = Agent(load_classifier(arguments.model), broker, arguments.name)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: agent.stop())
    agent.run()
