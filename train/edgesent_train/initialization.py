"""What a network starts from: nothing, pretrained vectors, a trained network, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgesent_train.vectors import read_vectors
from edgesent_train.weights import Floats, Weights


@dataclass(frozen=True)
class Initialization:
    name: str | None = None
    pieces: Sequence[str] = ()
    """Without them, a vocabulary is learned from the corpus."""
    vectors: Path | None = None
    weights: Weights | None = None
    calibration: Mapping[str, float] | None = None
    """A `temperature` and a `threshold` to keep, where the dev rows could not find them."""

    def arrays(self, pieces: Sequence[str]) -> dict[str, Floats]:
        arrays = self.weights.to_arrays() if self.weights else {}
        return arrays | ({"vectors": read_vectors(self.vectors, pieces)} if self.vectors else {})
