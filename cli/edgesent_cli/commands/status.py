from argparse import Namespace

from edgesent.config import load_config
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.fleet import list_agents
from edgesent_cli.console import print_json, print_table

_COLUMNS = ("name", "status", "model", "version", "pool", "uptime_s", "requests", "errors")


def run(arguments: Namespace) -> None:
    broker = Broker.of(load_config(vars(arguments), arguments.config))
    agents = [agent for agent in list_agents(broker) if arguments.name in (None, agent["name"])]
    if arguments.json:
        for agent in agents:
            print_json(agent)
    elif agents:
        rows = [["-" if a.get(key) is None else a[key] for key in _COLUMNS] for a in agents]
        print_table([_COLUMNS, *rows], text_columns=5)
    else:
        print(f"no such agent is known to {broker}" if arguments.name else f"no agents on {broker}")
