import logging
import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.files import atomic_dir, write_atomically, write_json
from edgesent_bench.contestants import Contestant
from edgesent_bench.measure import measure_briefly
from edgesent_bench.pages import own_model
from edgesent_cli.console import native_chatter_muted, print_table, printable
from edgesent_cli.shared import end_tidily_if_terminated, load_classifier, read_options
from edgesent_train.adapting import own_classes, shipped_run_for
from edgesent_train.corpus import load_corpus
from edgesent_train.planning import plan_training
from edgesent_train.run import Run

log = logging.getLogger(__name__)

_MODEL, _PAGE, _FIGURES, _RUN = _OUTPUTS = "model.tflite", "report.html", "report.json", "run"


def run(arguments: Namespace) -> None:
    out: Path = arguments.out
    _check_out(out, arguments.force)
    end_tidily_if_terminated()
    corpus = load_corpus(
        arguments.data, read_options(arguments), arguments.seed, needs_test=True, name=_name_classes
    )
    shipped = shipped_run_for(corpus.train.texts)
    parent = None if arguments.arch else shipped
    if arguments.parent:
        parent = Run.find(arguments.parent)
    if parent:
        log.info("adapting %s", parent.folder.name)
    else:
        reason = (
            "as --arch asks" if arguments.arch else "since no shipped model reads this language"
        )
        log.info("training from scratch, %s; that takes thousands of rows to do well", reason)
    settings, initial = plan_training(
        corpus, parent, arguments.arch, arguments.epochs, arguments.seed
    )
    with native_chatter_muted():
        from edgesent_bench.comparison import compare
        from edgesent_convert.export import export
        from edgesent_train.train import add_bag_of_words, fit

    with atomic_dir(out) as draft:
        training = Run.start(draft / _RUN, corpus, settings, initial)
        fit(training, corpus)
        add_bag_of_words(training, corpus)
        log.info("converting, verifying and comparing")
        with native_chatter_muted():
            export(training, draft / _MODEL, name=out.resolve().name)
        untouched = load_classifier(shipped.folder.name) if shipped else None
        report = compare(load_classifier(str(draft / _MODEL)), corpus, untouched)
        report["speed"] = measure_briefly(Contestant.of_model(draft / _MODEL), corpus.test.texts)
        write_json(draft / _FIGURES, report)
        write_atomically(draft / _PAGE, own_model.render(report))
    _print_summary(report, out)


def _name_classes(train: Examples) -> tuple[str, ...]:
    with native_chatter_muted():
        classes = own_classes(train)
    log.info("replies will say %s", printable(", ".join(classes)))
    return classes


def _check_out(out: Path, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise EdgesentError(f"{out} is a file; --out names a folder")
    if (out / _RUN).exists() and not (out / _RUN / "tokenizer.json").is_file():
        raise EdgesentError(f"{out / _RUN} exists and is not a run folder; choose another --out")
    for name in _OUTPUTS:
        if (out / name).exists() and not force:
            raise EdgesentError(f"{out / name} exists; choose another --out, or add --force")


def _print_summary(report: dict[str, Any], out: Path) -> None:
    def cell(result: dict[str, Any], figure: str) -> str:
        low, high = result[f"{figure}_interval"]
        return f"{result[figure]:.1%} ({low:.1%} to {high:.1%})"

    rows = [[r["name"], cell(r, "accuracy"), cell(r, "macro_f1")] for r in report["results"]]
    print_table([["", "accuracy", "macro-F1"], *rows])
    print(f"\n{printable(report['verdict'])}\n\nreport: {out / _PAGE}")
    print(f"next: edgesent predict --model {shlex.quote(str(out / _MODEL))} 'a text of yours'")
