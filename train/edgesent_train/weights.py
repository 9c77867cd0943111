"""A trained network as plain arrays, which is all that exporting needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import logits_per_label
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

    def with_units(self, kernel: Floats, bias: Floats) -> "Layer":
        """More units, with no recurrent weights. The last two axes are the gate and the unit."""
        recurrent = np.pad(self.recurrent, [(0, 0), (0, bias.shape[-1]), (0, 0)])
        zeros = np.zeros((*recurrent.shape[:-1], *bias.shape[-2:]), np.float32)

        def joined(old: Floats, new: Floats) -> Floats:
            by_gate = old.reshape(*old.shape[:-1], 4, -1)
            return np.concatenate([by_gate, new], axis=-1).reshape(*old.shape[:-1], -1)

        return Layer(joined(self.kernel, kernel), joined(recurrent, zeros), joined(self.bias, bias))


class SelectionHead(NamedTuple):
    """The logit of a text belonging to any label at all (Geifman and El-Yaniv 2019).

    As its sigmoid falls, the scores move towards a uniform guess, so the answer becomes uncertain.
    """

    kernel: Floats
    bias: Floats


@dataclass(frozen=True)
class Weights:
    embedding: Floats
    layers: tuple[Layer, ...]
    head_kernel: Floats
    """One column for two labels (a sigmoid), else one per label (a softmax)."""
    head_bias: Floats
    window: Window
    selection: SelectionHead | None = None

    def to_arrays(self) -> dict[str, Floats]:
        arrays = {"embedding": self.embedding}
        for depth, layer in enumerate(self.layers):
            arrays |= {f"layer{depth}_{name}": array for name, array in vars(layer).items()}
        if self.selection:
            arrays["selection_kernel"], arrays["selection_bias"] = self.selection
        return arrays | {"head_kernel": self.head_kernel, "head_bias": self.head_bias}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], window: Window) -> "Weights":
        layers = tuple(
            Layer(*(arrays[f"layer{depth}_{name}"] for name in ("kernel", "recurrent", "bias")))
            for depth in range(sum(name.endswith("_recurrent") for name in arrays))
        )
        head, selection = (arrays["head_kernel"], arrays["head_bias"]), None
        if "selection_kernel" in arrays:
            selection = SelectionHead(arrays["selection_kernel"], arrays["selection_bias"])
        return cls(arrays["embedding"], layers, *head, window, selection)

    def with_outputs(self, outputs: Sequence[Sequence[int]]) -> "Weights":
        """Each new label's logit is the mean of some old ones, which `outputs` lists."""
        old = logits_per_label(np.vstack([self.head_kernel, self.head_bias]))
        new = np.column_stack([old[:, sources].mean(axis=1) for sources in outputs])
        head = (np.diff(new) if len(outputs) == 2 else new).astype(np.float32)
        return replace(self, head_kernel=head[:-1], head_bias=head[-1])

    def with_blank_head(self, labels: int) -> "Weights":
        kernel = np.zeros((len(self.head_kernel), 1 if labels == 2 else labels), np.float32)
        return replace(self, head_kernel=kernel, head_bias=kernel[0].copy())

    def towards(self, end: "Weights", share: float) -> "Weights":
        """The point at this share of the straight line from these weights to those."""
        here, there = self.to_arrays(), end.to_arrays()
        blend = {key: here[key] + np.float32(share) * (there[key] - here[key]) for key in here}
        return Weights.from_arrays(blend, self.window)

    def parameters(self) -> dict[str, int]:
        """The paper's counts leave the embedding table out, so it is counted separately."""
        total = sum(array.size for array in self.to_arrays().values())
        return {"network": total - self.embedding.size, "embedding": self.embedding.size}


def with_input_rows(kernel: Floats, rows: Floats) -> Floats:
    """A kernel reads the forward units below, then the backward. The new rows follow each."""
    forward, backward = np.split(kernel, 2, axis=-2)
    rows = np.broadcast_to(rows, (*kernel.shape[:-2], len(rows), kernel.shape[-1]))
    return np.concatenate([forward, rows, backward, rows], axis=-2)
