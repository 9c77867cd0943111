"""From a file of labelled texts to a verified model, and a report on whether to use it."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent import modelfile
from edgesent.classifier import Classifier
from edgesent.errors import EdgesentError
from edgesent.files import atomic_dir, check_not_replaced
from edgesent.tables import ReadOptions
from edgesent_convert.export import export
from edgesent_train.run import Run
from edgesent_train.settings import ARCHITECTURES
from edgesent_train.task import Task
from edgesent_workflows import folder
from edgesent_workflows.comparing import time_twins
from edgesent_workflows.fitting import Fitted, Target, fit_corrections, fit_rows
from edgesent_workflows.preparing import Job, prepare
from edgesent_workflows.report.comparison import compare_twins, corrections_report, make_report
from edgesent_workflows.report.figures import Report
from edgesent_workflows.training import AnyPath, check_epochs
from edgesent_workflows.twins import twin_of

log = logging.getLogger(__name__)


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
    corrections: bool | None = None,
    compare: bool = False,
) -> BuildResult:
    """The files appear in the folder `out` only at the end. See docs/your-model.md."""
    out = Path(out)
    check_epochs(epochs)
    if architecture and (parent or architecture not in ARCHITECTURES):
        raise EdgesentError(
            f"give a parent, or one of the architectures {', '.join(ARCHITECTURES)}"
        )
    outputs = folder.outputs(out, compare)
    check_not_replaced(map(Path, filter(None, (data, parent))), outputs)
    folder.check_can_write(out, outputs, force)

    if epochs and corrections:
        raise EdgesentError("corrections take no --epochs; leave out one of the two")

    corrections = False if epochs else corrections
    parent_name, options = os.fspath(parent) if parent else None, options or ReadOptions()
    job = prepare(os.fspath(data), options, parent_name, bool(architecture), corrections, seed)
    first = job.start.settings.architecture if job.start else architecture or "trapezoid"
    if compare and first != "trapezoid":
        raise EdgesentError(f"--compare needs a trapezoid, and this network is {first}")

    with atomic_dir(out) as draft:
        report = _build_in(draft, out.resolve().name, job, architecture, epochs, seed, compare)
        folder.write_report(draft, report)
    return BuildResult(out / folder.MODEL, out / folder.PAGE, out / folder.RUN, report)


def _build_in(
    draft: Path,
    name: str,
    job: Job,
    architecture: str | None,
    epochs: int | None,
    seed: int,
    compare: bool,
) -> Report:
    corpus, target = job.corpus, Target(name, draft / folder.MODEL, draft / folder.RUN)
    fit: Callable[..., Fitted]
    if job.start and corpus.task is Task.CORRECTIONS:
        before = _model_of(job.start)
        fit = partial(fit_corrections, parent_file=before, seed=seed)
        own = fit(corpus, job.start, target)
        report = corrections_report(own, corpus, Classifier(before), job.start.is_shipped)
    else:
        fit = partial(fit_rows, architecture="normal", epochs=epochs, seed=seed)
        own = fit(corpus, job.start, target, architecture=architecture)
        report = make_report(own, corpus, job.shipped)
    report = replace(report, language_notes=job.notes)
    if not compare:
        return report

    log.info("making the normal twin in the same way")
    start, method = twin_of(job.start, seed)
    target = Target(f"{name}-normal", draft / folder.TWIN_MODEL, draft / folder.TWIN_RUN)
    twins = compare_twins(own, fit(corpus, start, target), corpus, method)
    folder.write_texts(draft, corpus.tested.texts)
    return time_twins(draft, replace(report, twins=twins))


def _model_of(run: Run) -> modelfile.ModelFile:
    if run.is_shipped:
        return modelfile.read(run.name)
    with TemporaryDirectory() as scratch:
        return export(run, Path(scratch, folder.MODEL))
