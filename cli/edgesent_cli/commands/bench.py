import logging
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent.examples import Examples
from edgesent.files import write_json
from edgesent_bench.benchmark import benchmark
from edgesent_bench.contestants import Contestant, Entry, bundled_models, bundled_texts
from edgesent_bench.summary import headline, sheets
from edgesent_cli.console import native_chatter_muted, print_table
from edgesent_cli.shared import check_out, end_tidily_if_terminated, read_options
from edgesent_train.run import Run
from edgesent_train.sources import load_splits, rows_to_report

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    check_out(arguments)
    end_tidily_if_terminated()
    models = [Contestant.of_model(model) for model in arguments.models or bundled_models()]
    examples, training = bundled_texts("en"), Examples()
    if arguments.data:
        splits = load_splits(arguments.data, read_options(arguments))
        examples = rows_to_report(arguments.data, splits)
        training = training if splits.get("train", examples) is examples else splits["train"]
        if not arguments.models:
            models = [model for model in models if model.reads(examples.texts)] or models
    with TemporaryDirectory() as scratch:
        models, peers = _with_peers(arguments, models, training, Path(scratch))
        entries = [(contestant, examples) for contestant in models + peers]
        if not arguments.data:
            entries = _in_their_languages(entries)
        name = arguments.data and Path(arguments.data).name
        report = benchmark(entries, name, arguments.rounds, Path(scratch))
    write_json(arguments.out, report)
    print(headline(report))
    for sheet in sheets(report):
        print()
        print_table([[sheet.title, *sheet.head], *sheet.rows])


def _in_their_languages(entries: list[Entry]) -> list[Entry]:
    """A model that reads Chinese gets Chinese texts, and so do the peers that run its weights."""
    chinese = bundled_texts("zh")
    readers = [
        c.facts["model"] for c, _ in entries if c.route == "edgesent" and c.reads(chinese.texts)
    ]
    return [
        (c, chinese if c.facts.get("model", c.facts.get("weights_of")) in readers else texts)
        for c, texts in entries
    ]


def _with_peers(
    arguments: Namespace, models: list[Contestant], training: Examples, scratch: Path
) -> tuple[list[Contestant], list[Contestant]]:
    """Peers run the weights of the first model and of a yardstick, which joins the models."""
    from edgesent_bench.peers.making import installed_peers, make_peers

    routes = [route for route in installed_peers() if route not in arguments.without]
    if "peers" in arguments.without or not (routes or arguments.peers):
        return models, []
    log.info("preparing the peers: %s", ", ".join(routes) or "none, without the bench extra")
    yardstick = Contestant.of_model(_converted(arguments.peers, scratch) or "trapezoid")
    yardstick = next((m for m in models if m.name == yardstick.name), yardstick)
    sources = [yardstick] if models[0] is yardstick else [models[0], yardstick]
    with native_chatter_muted():
        peers, refusals = make_peers(routes, sources, training, scratch)
    for refusal in refusals:
        log.warning("%s", refusal)
    return models + [yardstick] * (yardstick not in models), peers


def _converted(folder: Path | None, scratch: Path) -> Path | None:
    if folder is None:
        return None
    training = Run.open(folder)
    with native_chatter_muted():
        from edgesent_convert.export import export

        return export(training, scratch / "yardstick.tflite", name=folder.resolve().name).path
