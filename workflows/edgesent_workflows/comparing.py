"""Timing the two models of `build --compare` on this machine, which may be a device."""

import os
from dataclasses import replace
from pathlib import Path

from edgesent.errors import DataError
from edgesent.examples import Examples
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.host import condition, describe_machine
from edgesent_bench.timing.latency import measure
from edgesent_workflows import folder
from edgesent_workflows.report.figures import Report, TwinTimes
from edgesent_workflows.report.twins import recommendation

_ROUNDS = 7


def compare(built: str | os.PathLike[str], rounds: int = _ROUNDS) -> Report:
    """Adds this machine's times to the report in the folder `built`, and keeps those of others."""
    report = time_twins(Path(built), folder.read_report(Path(built)), rounds)
    folder.write_report(Path(built), report)
    return report


def time_twins(built: Path, report: Report, rounds: int = _ROUNDS) -> Report:
    if not (twins := report.twins):
        raise DataError(f"{built} has only one model; make it with `edgesent build --compare`")
    candidates = [Candidate.of_model(built / name) for name in (folder.MODEL, folder.TWIN_MODEL)]
    if [each.description.model for each in candidates] != [report.model["model"], twins.model]:
        raise DataError(f"the models in {built} are not those of its report; copy the folder again")
    texts, before = Examples(folder.read_texts(built)), condition()
    trapezoid, normal = measure([(each, texts) for each in candidates], rounds, with_lengths=False)
    here = TwinTimes(describe_machine(before, under_load=condition()), trapezoid, normal)
    others = [each for each in twins.times if each.machine.processor != here.machine.processor]
    twins = replace(twins, times=[here, *others])
    return replace(
        report, twins=replace(twins, recommendation=recommendation(report.results[0], twins))
    )
