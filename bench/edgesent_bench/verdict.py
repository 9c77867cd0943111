"""What the trapezoid saves against the normal network, what it costs, and whether that is noise."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edgesent.metrics import Estimate, mean_of
from edgesent_bench.results import Stored, record
from edgesent_bench.summary import bundled


@dataclass(frozen=True)
class Pair:
    name: str
    trapezoid: Stored
    normal: Stored
    accuracy_lead: Estimate | None

    def saving(self, key: str, part: str | None = None) -> float:
        ours, theirs = (r[key][part] if part else r[key] for r in (self.trapezoid, self.normal))
        return float(1 - ours / theirs)

    @property
    def time_saving(self) -> Estimate | None:
        """Round by round, since the two took turns and met the same disturbances."""
        if "round_means_us" not in self.trapezoid:
            return None
        rounds = zip(self.trapezoid["round_means_us"], self.normal["round_means_us"], strict=True)
        return mean_of([1 - ours / theirs for ours, theirs in rounds])


def pairs_in(run: Stored) -> Iterator[Pair]:
    """The two studied pairs, timed here if they ran, and a pair of the user's own."""
    paper, distilled = record("paper"), record("en")
    for name, names, recorded, lead in (
        (
            "the paper's trapezoid",
            ("trapezoid", "normal"),
            (paper["runs"]["trapezoid"][0], paper["runs"]["normal"][0]),
            paper["trapezoid_lead"]["normal"],
        ),
        (
            "the distilled trapezoid",
            ("en", "en-normal"),
            (distilled["en"], distilled["normal"]),
            distilled["trapezoid_lead"],
        ),
    ):
        first, second = (bundled(run, each) for each in names)
        trapezoid, normal = (first, second) if first and second else recorded
        yield Pair(name, trapezoid, normal, Estimate(**lead))
    own = {r.get("architecture"): r for r in reversed(run["results"]) if "bundled_as" not in r}
    if "trapezoid" in own and "normal" in own:
        trapezoid, normal = own["trapezoid"], own["normal"]
        yield Pair("your trapezoid", trapezoid, normal, _unpaired_lead(trapezoid, normal))


def verdict(run: Stored) -> str:
    clauses = "; ".join(_clause(pair) for pair in pairs_in(run))
    return f"Against its normal twin, on {run['machine']['processor']}, {clauses}."


def _clause(pair: Pair) -> str:
    words = f"{pair.name} saves {pair.saving('parameters', 'network'):.0%} of the parameters"
    if time := pair.time_saving:
        change = (
            f"and {time.value:.0%} of the"
            if time.value >= 0
            else f"but takes {-time.value:.0%} more"
        )
        words += f" {change} time ({_against_noise(time)})"
    if lead := pair.accuracy_lead:
        change = "gains" if lead.value > 0 else "costs"
        points = 100 * abs(lead.value)
        words += f", and {change} {points:.1f} points of accuracy ({_against_noise(lead)})"
    return words


def _against_noise(estimate: Estimate) -> str:
    return "beyond the noise" if abs(estimate.value) > estimate.margin else "within the noise"


def _unpaired_lead(*pair: Stored) -> Estimate | None:
    if any(result["accuracy"] is None for result in pair):
        return None
    margins = [(r["accuracy_interval"][1] - r["accuracy_interval"][0]) / 2 for r in pair]
    return Estimate(pair[0]["accuracy"] - pair[1]["accuracy"], math.hypot(*margins))


def mean_accuracy(seeds: Sequence[Stored], split: str, key: str = "accuracy") -> float:
    return float(statistics.mean(seed["held_out"][split][key] for seed in seeds))
