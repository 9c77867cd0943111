from argparse import Namespace
from dataclasses import fields, replace

from edgesent.config import CallerConfig
from edgesent.errors import EdgesentError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.client import Client
from edgesent.mqtt.fleet import list_agents
from edgesent_cli.console import print_json
from edgesent_cli.settings import load_settings
from edgesent_cli.shared import describe_result


def run(arguments: Namespace) -> None:
    texts = arguments.texts
    config = load_settings(arguments)
    if arguments.fleet and config.name is None:
        config = replace(config, name=_online_agent(Broker.of(config)))
    settings = {setting.name: getattr(config, setting.name) for setting in fields(CallerConfig)}
    with Client(**settings, timeout=arguments.timeout, tries=arguments.tries) as client:
        reply = client.ask(
            texts[0] if len(texts) == 1 else texts,
            parts=arguments.parts,
            language=arguments.language,
        )
    results = reply.get("results", [reply])
    if arguments.json:
        print_json(reply)
    else:
        print(*map(describe_result, results, texts), sep="\n")
    if failed := sum("error" in result for result in results):
        raise EdgesentError(f"{failed} of {len(results)} texts got no label")


def _online_agent(broker: Broker) -> str:
    for agent in list_agents(broker):
        if agent["status"] == "online":
            return str(agent["name"])
    raise EdgesentError(f"no device is online at {broker}; see `edgesent status`")
