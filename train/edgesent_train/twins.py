"""The normal twin of a trapezoid: the same network, with every layer as wide as the first."""

from dataclasses import dataclass, replace

import numpy as np

from edgesent_train.run import Run
from edgesent_train.weights import Floats, Weights, with_input_rows

_INITIAL_SPREAD = 0.1


@dataclass(frozen=True)
class Twin(Run):
    """A run's vocabulary, labels and settings, with other weights."""

    own_weights: Weights

    @classmethod
    def of(cls, run: Run, weights: Weights) -> "Twin":
        units = tuple(layer.units for layer in weights.layers)
        settings = replace(run.settings, architecture="normal", units=units)
        return cls(run.folder, settings, run.labels, run.data, weights)

    @property
    def name(self) -> str:
        return f"{super().name}-normal"

    def weights(self) -> Weights:
        return self.own_weights


def widened(weights: Weights, seed: int) -> Weights:
    """A function-preserving transformation, as in Net2Net (Chen et al. 2016).

    The new units start at random, and nothing reads them until training finds a use for them.
    """
    rng, layers = np.random.default_rng(seed), []

    def with_unread_inputs(kernel: Floats, units: int) -> Floats:
        return with_input_rows(kernel, np.zeros((units, 1), np.float32))

    added = 0
    for layer in weights.layers:
        layer = replace(layer, kernel=with_unread_inputs(layer.kernel, added))
        added = weights.layers[0].units - layer.units
        kernel = rng.normal(0, _INITIAL_SPREAD, (*layer.kernel.shape[:2], 4, added))
        bias = np.tile([[0], [1], [0], [0]], (2, 1, added))  # Keras opens the forget gate too
        layers.append(layer.with_units(kernel.astype(np.float32), bias.astype(np.float32)))
    head_kernel = with_unread_inputs(weights.head_kernel, added)
    return replace(weights, layers=tuple(layers), head_kernel=head_kernel, selection=None)
