import signal
from argparse import Namespace

from edgesent.agent.loop import Agent
from edgesent.config import load_config
from edgesent_cli.shared import load_classifier


def run(arguments: Namespace) -> None:
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    if hangup:
        signal.signal(hangup, signal.SIG_IGN)
    config = load_config(vars(arguments), arguments.config)
    agent = Agent(config, lambda: load_classifier(config.model))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: agent.stop())
    if hangup:
        signal.signal(hangup, lambda *_: agent.reload())
    agent.run()
