from argparse import Namespace

from edgesent.broker import Broker
from edgesent.client import Client
from edgesent.errors import EdgesentError
from edgesent_cli.console import print_json
from edgesent_cli.shared import checked_texts, describe_result


def run(arguments: Namespace) -> None:
    texts = checked_texts(arguments.texts)
    broker = Broker.from_url(arguments.broker, arguments.protocol)
    with Client(broker, arguments.name, arguments.timeout) as client:
        reply = client.ask(texts[0] if len(texts) == 1 else texts)
    results = reply.get("results", [reply])
    if arguments.json:
        print_json(reply)
    else:
        print(*map(describe_result, results), sep="\n")
    if failed := sum("error" in result for result in results):
        raise EdgesentError(f"{failed} of {len(results)} texts got no label")
