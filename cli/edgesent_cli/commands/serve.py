import signal
from argparse import Namespace
from collections.abc import Callable, Sequence

from edgesent.agent.loop import Agent
from edgesent.config import load_config
from edgesent.model import Model
from edgesent_cli.shared import load_classifier


def run(arguments: Namespace) -> None:
    serve(arguments, load_classifier)


def serve(arguments: Namespace, load: Callable[[Sequence[str]], Model]) -> None:
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    if hangup:
        signal.signal(hangup, signal.SIG_IGN)
    config = load_config(vars(arguments), arguments.config)
    agent = Agent(config, lambda: load(config.model))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: agent.stop())
    if hangup:
        signal.signal(hangup, lambda *_: agent.reload())
    agent.run()
