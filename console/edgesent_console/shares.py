"""Shares of comments, and how much they can be trusted."""

import math
from collections import Counter
from dataclasses import dataclass

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.metrics import wilson_interval

MIN_COMMENTS_FOR_PERCENT = 20


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, labels: tuple[str, ...], counts: Counter[str]) -> "Share":
        """Among the comments that have a sure label."""
        return cls(*(sum(counts[label] for label in some) for some in (labels, FOUR_SENTIMENTS)))

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.count, self.total) if self.total else (0.0, 1.0)

    @property
    def is_of_few(self) -> bool:
        return self.total < MIN_COMMENTS_FOR_PERCENT

    def __str__(self) -> str:
        return f"{self.count} of {self.total}" if self.is_of_few else f"{self.value:.0%}"

    def change_from(self, before: "Share") -> int:
        """1 or -1 if the change is beyond chance, by Newcombe's 95% interval. Otherwise 0."""
        if not (self.total and before.total):
            return 0
        low, high = sorted((self, before), key=lambda share: share.value)
        margin = math.hypot(high.value - high.interval[0], low.interval[1] - low.value)
        if high.value - low.value <= max(margin, 0.01):
            return 0
        return 1 if high is self else -1
