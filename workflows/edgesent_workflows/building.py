"""From a file of labelled texts to a verified model, and a report on whether to use it."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

from edgesent.classifier import Classifier
from edgesent.errors import EdgesentError
from edgesent.examples import Examples
from edgesent.files import atomic_dir, check_not_replaced, write_atomically, write_json
from edgesent.tables import ReadOptions
from edgesent_train.adapting import shipped_run_for
from edgesent_train.corpus import Corpus, load_corpus
from edgesent_train.planning import plan_training
from edgesent_train.run import Run
from edgesent_train.settings import ARCHITECTURES
from edgesent_train.task import own_classes, recognize_task
from edgesent_workflows.report.comparison import make_report
from edgesent_workflows.report.figures import Report
from edgesent_workflows.report.page import render
from edgesent_workflows.training import AnyPath, check_epochs

log = logging.getLogger(__name__)

_MODEL, _PAGE, _FIGURES, _RUN = _OUTPUTS = "model.tflite", "report.html", "report.json", "run"


@dataclass(frozen=True)
class BuildResult:
    model_path: Path
    page_path: Path
    run_folder: Path
    report: Report


def build(
    data: AnyPath,
    out: AnyPath,
    *,
    parent: AnyPath | None = None,
    architecture: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
    force: bool = False,
) -> BuildResult:
    """The files appear in the folder `out` only at the end. See docs/your-model.md."""
    out = Path(out)
    check_epochs(epochs)
    if architecture and (parent or architecture not in ARCHITECTURES):
        raise EdgesentError(
            f"give a parent, or one of the architectures {', '.join(ARCHITECTURES)}"
        )
    check_not_replaced(map(Path, filter(None, (data, parent))), [out / name for name in _OUTPUTS])
    _check_out(out, force)

    corpus = load_corpus(
        os.fspath(data), options or ReadOptions(), seed, needs_test=True, name=_name_classes
    )
    shipped = _shipped_model(corpus.train)
    corpus = replace(corpus, task=recognize_task(corpus.train, corpus.classes, shipped))
    start = _choose_start(corpus, parent, architecture)
    settings, initial = plan_training(corpus, start, architecture, epochs, seed)
    # scikit-learn and TensorFlow take seconds to import, so the inputs are checked first.
    from edgesent_convert.export import export
    from edgesent_train.heads import add_bag_of_words, fit_frozen

    with atomic_dir(out) as draft:
        run = Run.start(draft / _RUN, corpus, settings, initial)
        if start and not settings.epochs:
            fit_frozen(run, corpus, start)
        else:
            from edgesent_train.train import fit

            fit(run, corpus)
        add_bag_of_words(run, corpus)
        log.info("converting, verifying and comparing")
        model = Classifier(export(run, draft / _MODEL, name=out.resolve().name))
        report = make_report(model, corpus, shipped)
        write_json(draft / _FIGURES, report)
        write_atomically(draft / _PAGE, render(report))
    return BuildResult(out / _MODEL, out / _PAGE, out / _RUN, report)


def _shipped_model(train: Examples) -> Classifier | None:
    run = shipped_run_for(train)
    return Classifier.load(run.folder.name) if run else None


def _name_classes(train: Examples) -> tuple[str, ...]:
    classes = own_classes(train, _shipped_model(train))
    log.info("replies will say %s", ", ".join(map(repr, classes)))
    return classes


def _choose_start(corpus: Corpus, parent: AnyPath | None, architecture: str | None) -> Run | None:
    start = Run.find(os.fspath(parent)) if parent else None
    # A run of no epochs holds a shipped network, unchanged except that it lost its sentiment head.
    if not architecture and not (start and start.settings.epochs):
        start = shipped_run_for(corpus.train) or start
    if start:
        log.info("adapting %s", start.folder.name)
    else:
        reason = "as --arch asks" if architecture else "since no shipped model reads this language"
        log.info("training from scratch, %s; that takes thousands of rows to do well", reason)
    return start


def _check_out(out: Path, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise EdgesentError(f"{out} is a file; --out names a folder")
    if (out / _RUN).exists() and not (out / _RUN / "tokenizer.json").is_file():
        raise EdgesentError(f"{out / _RUN} exists and is not a run folder; choose another --out")
    for name in _OUTPUTS:
        if (out / name).exists() and not force:
            raise EdgesentError(f"{out / name} exists; choose another --out, or add --force")
