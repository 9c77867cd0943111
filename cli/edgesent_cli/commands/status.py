from argparse import Namespace
from datetime import timedelta
from typing import Any

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.fleet import list_agents
from edgesent_cli.console import print_json, print_table, printable
from edgesent_cli.settings import load_settings

_COLUMNS = ("name", "status", "model", "version", "pool", "uptime_s", "requests", "errors")


def run(arguments: Namespace) -> None:
    broker = Broker.of(load_settings(arguments))
    agents = list_agents(broker, arguments.name)
    if arguments.json:
        for agent in agents:
            print_json(agent)
    elif agents:
        print_table([(*_COLUMNS, "age of figures"), *map(_row, agents)], text_columns=5)
        for agent in agents:
            if agent["update"] and agent["update"].get("refused"):
                print(printable(f"{agent['name']}: {agent['update']['refused']}"))
            elif arguments.fleet and not agent["update"]:
                print(printable(f"{agent['name']}: it has no update key, and refuses every push"))
    else:
        print(f"no such agent is known to {broker}" if arguments.name else f"no agents on {broker}")


def _row(agent: dict[str, Any]) -> list[object]:
    if agent["age_s"] is None:
        age = "unknown"
    else:
        age = f"{timedelta(seconds=agent['age_s'])}{' (stale)' if agent['stale'] else ''}"
    return [*("-" if agent.get(key) is None else agent[key] for key in _COLUMNS), age]
