"""What one result shows, in sentences. Nothing here reads the project's own records."""

import math
from dataclasses import dataclass
from statistics import mean

from edgesent.metrics import Estimate
from edgesent_bench.reports import significance
from edgesent_bench.results.benchmark import Benchmark, Measurement
from edgesent_bench.results.ensemble import EnsembleResult

_BUNDLED_PAIRS = (("en", "en-normal"), ("trapezoid", "normal"))
# The smallest gaps that are worth a longer run: in accuracy, and as a share of the time.
_MIN_ACCURACY_GAP, _MIN_TIME_GAP = 0.005, 0.02


@dataclass(frozen=True)
class Finding:
    title: str
    text: str
    pair: tuple[Measurement, Measurement] | None = None


def findings(result: Benchmark | EnsembleResult) -> list[Finding]:
    """At least one. The first is the headline."""
    if isinstance(result, EnsembleResult):
        return [_ensemble(result)]
    return [_compare(result, *pair) for pair in _pairs(result)] or [_single_model(result)]


def _pairs(run: Benchmark) -> list[tuple[Measurement, Measurement]]:
    """The user's first model against their others, or the next one. Then the bundled pairs."""
    first, *others = sorted(run.models, key=lambda m: (m.bundled_as is not None, m.is_default))
    others = [m for m in others if m.language == first.language and not m.is_default]
    rivals = [model for model in others if not model.bundled_as] or others[:1]
    pairs = [
        (rival, first) if _is_trapezoid_and_normal(rival, first) else (first, rival)
        for rival in rivals
    ]
    named = {model.bundled_as: model for model in run.models}
    bundled = [(named[a], named[b]) for a, b in _BUNDLED_PAIRS if a in named and b in named]
    return pairs + [pair for pair in bundled if pair not in pairs]


def _is_trapezoid_and_normal(first: Measurement, second: Measurement) -> bool:
    return (first.architecture, second.architecture) == ("trapezoid", "normal")


def _compare(run: Benchmark, first: Measurement, second: Measurement) -> Finding:
    a, b = first.short_name, second.short_name
    if (a, b) == ("trapezoid", "normal"):
        title = "The paper's trapezoid against its normal network"
    elif _is_trapezoid_and_normal(first, second):
        title = f"The trapezoid ({a}) against the normal network ({b})"
    else:
        title = f"{a} against {b}"
    pair = first, second
    text = _joined(_size(*pair), _accuracy(run, *pair), _warning_if_seen(*pair), _time(run, *pair))
    return Finding(title, text, pair)


def _size(first: Measurement, second: Measurement) -> str:
    if not (first.parameters and second.parameters):
        return ""
    change = first.parameters.network / second.parameters.network - 1
    amount = f"{abs(change):.0%} {'fewer' if change < 0 else 'more'}" if change else "as many"
    return (
        f"{first.short_name} has {amount} parameters {'than' if change else 'as'} "
        f"{second.short_name}, not counting the embedding."
    )


def _accuracy(run: Benchmark, first: Measurement, second: Measurement) -> str:
    if lead := significance.accuracy_lead(first, second):
        how = _how_scored(first) or _how_scored(second)
        return (
            f"It got {first.accuracy:.1%} of {_rows(run, first)} right{how}, against "
            f"{second.accuracy:.1%}. {_lead(lead, first.rows or run.texts)}"
        )
    if own := [_own_accuracy(run, m) for m in (first, second) if m.accuracy is not None]:
        return f"{' '.join(own)} The two cannot be compared, since their labels differ."
    return "Accuracy was not measured; that needs --data with the labels of these models."


def _own_accuracy(run: Benchmark, model: Measurement) -> str:
    rows = _rows(run, model)
    return f"{model.short_name} got {model.accuracy:.1%} of {rows} right{_how_scored(model)}."


def _lead(lead: Estimate, rows: int) -> str:
    side = "ahead" if lead.value > 0 else "behind"
    standing = f"{_points(abs(lead.value))} {side}" if lead.value else "level"
    if abs(lead.value) > lead.margin:
        return f"So it is {standing}, which is more than chance (±{100 * lead.margin:.1f})."
    gap = max(abs(lead.value), _MIN_ACCURACY_GAP)
    needed = significance.rows_needed(lead, rows, gap)
    if needed <= rows:
        return (
            f"So the two are equally accurate, to within {_points(abs(lead.value) + lead.margin)}."
        )
    return (
        f"So it is {standing}, but these rows are too few to tell the two apart: "
        f"it would take about {needed:,} rows to show a gap of {_points(gap)}."
    )


def _time(run: Benchmark, first: Measurement, second: Measurement) -> str:
    change = significance.time_change(first, second)
    amount = f"{abs(change.value):.0%} {'less' if change.value < 0 else 'more'}"
    took = f"On {run.machine.processor}, {first.short_name} took {amount} time"
    if not first.round_means_us:
        return f"{took}. This old result does not say how much its rounds varied."
    if math.isinf(change.margin):
        return f"{took}, but one round cannot tell the two apart: use --rounds 5 or more."
    if abs(change.value) > change.margin:
        return f"{took}, which is more than the noise (±{change.margin:.0%})."
    gap = max(abs(change.value), _MIN_TIME_GAP)
    needed = significance.rounds_needed(first, second, gap)
    if needed <= run.rounds:
        within = f"{abs(change.value) + change.margin:.1%}"
        return f"On {run.machine.processor}, the two are equally fast, to within {within}."
    return (
        f"{took}, but {run.rounds} rounds are too few to tell the two apart: "
        f"it would take about {needed:,} (--rounds {needed}) to show a gap of {gap:.0%}."
    )


def _single_model(run: Benchmark) -> Finding:
    model = run.models[0]
    text = _joined(
        "" if model.accuracy is None else _own_accuracy(run, model),
        _warning_if_seen(model),
        f"A text took {mean(model.compared_us):,.0f} µs.",
    )
    return Finding(f"{model.short_name} on {run.machine.processor}", text)


def _ensemble(result: EnsembleResult) -> Finding:
    *_, whole = result.stacks.values()
    name, best = max(result.members.items(), key=lambda member: member[1].accuracy)
    lead = significance.unpaired_lead(
        whole.accuracy - best.accuracy, whole.accuracy_interval, best.accuracy_interval
    )
    return Finding(
        "The ensemble against its best member",
        f"The ensemble that learned from {result.data} got {whole.accuracy:.1%} of "
        f"{result.rows:,} rows right, against {best.accuracy:.1%} for its best member, {name}. "
        f"{_lead(lead, result.rows)}",
    )


def _rows(run: Benchmark, model: Measurement) -> str:
    return f"{model.rows or run.texts:,} rows" + (f" of {run.data}" if run.data else "")


def _how_scored(model: Measurement) -> str:
    return " by polarity" if model.other_answers and len(model.compared_labels) == 2 else ""


def _warning_if_seen(*models: Measurement) -> str:
    names = " and ".join(model.short_name for model in models if model.may_have_seen_data)
    advice = "so the accuracy is probably too high: measure on other rows"
    return names and f"But {names} learned from a file of this name, {advice}."


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _points(share: float) -> str:
    return f"{100 * share:.{2 if share < 0.0005 else 1}f} points"
