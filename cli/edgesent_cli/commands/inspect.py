from argparse import Namespace

from edgesent.modelfile import ModelFile
from edgesent_cli.console import print_json, printable
from edgesent_cli.shared import load_classifier


def run(arguments: Namespace) -> None:
    file = load_classifier(arguments.model).file
    if arguments.json:
        print_json(file.describe())
    else:
        print_description(file)


def print_description(file: ModelFile) -> None:
    facts = file.describe()
    lines = {
        "model": f"{facts['model']}, {facts['quantization']}, format {facts['format']}",
        "path": facts["path"],
        "size": f"{facts['bytes']:,} bytes",
        "labels": ", ".join(facts["labels"]),
        "languages": ", ".join(facts["languages"]),
        "network": f"{facts['architecture']} {'/'.join(map(str, facts['units']))}",
        "parameters": "{network:,}, and {embedding:,} in the embedding".format(
            **facts["parameters"]
        ),
        "vocabulary": f"{facts['vocabulary']:,} pieces",
        "trained on": f"{facts['data']['name']}, {facts['data']['rows']['train']:,} rows",
        "uncertain": f"below a confidence of {facts['threshold']}",
    }
    if facts["window"] > 1:
        lines["network"] += ", window {window}, stride {stride}".format(**facts)
    if taught := facts["data"]["rows"].get("taught"):
        lines["trained on"] += f" and {taught:,} with soft labels"
    for split, result in facts["held_out"].items():
        lines[split] = (
            "accuracy {accuracy:.2%} on {rows:,} rows ({keras_accuracy:.2%} in Keras)".format(
                **result
            )
        )
    for name, value in lines.items():
        print(f"{name:<12}{printable(value)}")
