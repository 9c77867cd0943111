"""A trained network as plain arrays, which is all that exporting needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgesent.plan import Window

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    """One BiLSTM layer. The first axis is the direction, forward then backward.

    The last axis holds the gates in Keras's order: input, forget, candidate, output.
    """

    kernel: Floats
    recurrent: Floats
    bias: Floats

    @property
    def units(self) -> int:
        return int(self.recurrent.shape[1])


@dataclass(frozen=True)
class Weights:
    embedding: Floats
    layers: tuple[Layer, ...]
    head_kernel: Floats
    """One column for two labels (a sigmoid), else one a label (a softmax)."""
    head_bias: Floats
    window: Window

    def to_arrays(self) -> dict[str, Floats]:
        arrays = {"embedding": self.embedding}
        for depth, layer in enumerate(self.layers):
            arrays |= {f"layer{depth}_{name}": array for name, array in vars(layer).items()}
        return arrays | {"head_kernel": self.head_kernel, "head_bias": self.head_bias}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], window: Window) -> "Weights":
        layers = tuple(
            Layer(*(arrays[f"layer{depth}_{name}"] for name in ("kernel", "recurrent", "bias")))
            for depth in range(sum(name.endswith("_recurrent") for name in arrays))
        )
        return cls(arrays["embedding"], layers, arrays["head_kernel"], arrays["head_bias"], window)

    def with_blank_head(self, labels: int) -> "Weights":
        kernel = np.zeros((len(self.head_kernel), 1 if labels == 2 else labels), np.float32)
        return replace(self, head_kernel=kernel, head_bias=kernel[0].copy())

    def parameters(self) -> dict[str, int]:
        """The paper's counts leave the embedding table out, so it stands apart."""
        total = sum(array.size for array in self.to_arrays().values())
        return {"network": total - self.embedding.size, "embedding": self.embedding.size}
