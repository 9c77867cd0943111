"""The difference between two models, its 95% margin, and the sample size that would confirm it."""

import math
import statistics

from edgesent.metrics import Estimate, mean_of
from edgesent_bench.results.benchmark import Measurement

Interval = tuple[float, float]

_Z_95 = 1.96
_Z_POWER = 0.84  # an 80% chance to find a gap that is there


def time_change(first: Measurement, second: Measurement) -> Estimate:
    """As a share of the second's time. The two took turns, so their rounds are paired."""
    return mean_of(_time_changes(first, second))


def rounds_needed(first: Measurement, second: Measurement, gap: float) -> int:
    """For a paired t-test; the 2 is Guenther's (1981) correction for small samples."""
    deviation = statistics.stdev(_time_changes(first, second))
    return _round_up(((_Z_95 + _Z_POWER) * deviation / gap) ** 2 + 2)


def accuracy_lead(first: Measurement, second: Measurement) -> Estimate | None:
    """None unless both were scored on the same rows and labels."""
    if (first.rows, first.compared_labels) != (second.rows, second.compared_labels):
        return None
    if first.rows and first.correct_rows and second.correct_rows:
        a, b = int(first.correct_rows, 16), int(second.correct_rows, 16)
        return paired_lead((a & ~b).bit_count(), (b & ~a).bit_count(), first.rows)
    if first.accuracy is None or second.accuracy is None:
        return None
    intervals = filter(None, (first.accuracy_interval, second.accuracy_interval))
    return unpaired_lead(first.accuracy - second.accuracy, *intervals)


def unpaired_lead(lead: float, first: Interval, second: Interval) -> Estimate:
    """For results that do not say which rows were right. The margin is wider than it need be."""
    return Estimate(lead, math.hypot(first[1] - first[0], second[1] - second[0]) / 2)


def rows_needed(lead: Estimate, rows: int, gap: float) -> int:
    """A margin shrinks with the square root of the number of rows."""
    return _round_up(rows * ((_Z_95 + _Z_POWER) / _Z_95 * lead.margin / gap) ** 2)


def paired_lead(won: int, lost: int, rows: int) -> Estimate:
    """Agresti and Min's (2005) interval, from the rows that only one of the two got right."""
    deviation = math.sqrt(won + lost + 1 - (won - lost) ** 2 / (rows + 2))
    return Estimate((won - lost) / rows, _Z_95 * deviation / rows)


def _time_changes(first: Measurement, second: Measurement) -> list[float]:
    return [a / b - 1 for a, b in zip(first.compared_us, second.compared_us, strict=True)]


def _round_up(count: float) -> int:
    """To two significant digits."""
    unit = int(10 ** max(len(str(int(count))) - 2, 0))
    return math.ceil(count / unit) * unit
