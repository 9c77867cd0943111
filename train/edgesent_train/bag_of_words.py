"""A bag-of-words branch: a linear model of words, written as a few more LSTM units.

From a few hundred rows, a linear model learns what a text is about far sooner than an LSTM does.
Each new unit of the first layer adds up one number for each word, and the upper layers pass the
sums on to the head. The result is still one plain BiLSTM, which every device can run.
"""

from dataclasses import dataclass, replace

import numpy as np

from edgesent_train.weights import Floats, Layer, Weights, with_input_rows

_OPEN = 12.0  # a bias that holds a gate open


@dataclass(frozen=True)
class BagOfWords:
    words: Floats
    """What each piece adds to each unit."""
    head_kernel: Floats
    head_bias: Floats
    share: Floats | float
    """This branch's weight in the logits. The network has the rest."""
    gate_bias: Floats | float = _OPEN
    gate_weight: Floats | float = 0.0
    """With these, the last unit drives the others' output gates, to normalize for length."""

    def added_to(self, weights: Weights) -> Weights:
        units = self.words.shape[1]
        # The table has one int8 scale, so each new column must be as large as the old ones.
        gains = np.abs(weights.embedding).max() / np.abs(self.words).max(axis=0)
        first, *upper = weights.layers
        kernel = np.pad(first.kernel, [(0, 0), (0, units), (0, 0)])
        inputs = np.zeros((2, kernel.shape[1], units), np.float32)
        inputs[:, -units:] = np.diag(1 / gains)
        layers = [_widened(replace(first, kernel=kernel), inputs, forget_bias=_OPEN)]
        # The output gate is the last of the four, and the new units are the last in it.
        layers[0].bias[:, -units:-1] = self.gate_bias
        layers[0].recurrent[:, -1, -units:-1] = self.gate_weight

        unread = np.zeros((units, 1), np.float32)
        for layer in upper:
            kernel = with_input_rows(layer.kernel, unread)
            inputs = np.zeros((2, 2, kernel.shape[1] // 2, units), np.float32)
            inputs[[0, 1], [0, 1], -units:] = np.eye(units)  # each direction passes its own sum on
            layers.append(
                _widened(replace(layer, kernel=kernel), inputs.reshape(2, -1, units), -_OPEN)
            )
        share, rest = np.float32(self.share), np.float32(1 - self.share)
        selection = weights.selection
        return Weights(
            np.hstack([weights.embedding, gains * self.words]),
            tuple(layers),
            with_input_rows(rest * weights.head_kernel, share * self.head_kernel / 2),
            rest * weights.head_bias + share * self.head_bias,
            weights.window,
            selection and selection._replace(kernel=with_input_rows(selection.kernel, unread)),
        )


def _widened(layer: Layer, inputs: Floats, forget_bias: float) -> Layer:
    """`inputs` is the new units' kernel. With the forget gate open, they add up what they read."""
    units = inputs.shape[-1]
    kernel = np.zeros((*inputs.shape[:-1], 4, units), np.float32)
    kernel[..., 2, :] = inputs
    bias = np.tile(np.array([[_OPEN], [forget_bias], [0], [_OPEN]], np.float32), (2, 1, units))
    return layer.with_units(kernel, bias)
