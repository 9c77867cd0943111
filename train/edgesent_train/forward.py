"""The network's forward pass in NumPy, for the steps that would wait longer for TensorFlow."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import logits_per_label
from edgesent.plan import Window
from edgesent_train.batching import batches_by_length, pad
from edgesent_train.weights import Floats, Layer, Weights

_BATCH_SIZE = 128

_Indices = NDArray[np.intp]


def logits(weights: Weights, sequences: Sequence[Sequence[int]]) -> Floats:
    outputs = summaries(weights, sequences) @ weights.head_kernel + weights.head_bias
    return logits_per_label(outputs)


def summaries(weights: Weights, sequences: Sequence[Sequence[int]]) -> Floats:
    """The last layer's final states for each text, which the head reads."""
    found = np.empty((len(sequences), len(weights.head_kernel)), np.float32)
    for rows in batches_by_length(sequences, _BATCH_SIZE):
        batch = [sequences[row] for row in rows]
        x, last = weights.embedding[pad(batch).T], np.array(list(map(len, batch))) - 1
        for depth, layer in enumerate(weights.layers):
            if depth:
                x, last = _window_means(x, last, weights.window)
            x = bilstm(x, last, layer)
        found[rows] = final_states(x, last)
    return found


def bilstm(x: Floats, last: _Indices, layer: Layer) -> Floats:
    """`x` is [step, text, feature], and `last` is each text's last step."""
    backwards = np.maximum(last - np.arange(len(x))[:, np.newaxis], 0)
    both = np.stack([x, _at(x, backwards)], axis=1)  # [step, direction, text, feature]
    outputs = np.empty((*both.shape[:-1], layer.units), np.float32)
    hidden = cell = np.zeros_like(outputs[0])
    input_gate, forget_gate, candidate, output_gate = (
        np.s_[..., at * layer.units : (at + 1) * layer.units] for at in range(4)
    )
    for step, inputs in enumerate(both):
        sums = inputs @ layer.kernel + hidden @ layer.recurrent + layer.bias[:, np.newaxis]
        gates = _sigmoid(sums)
        cell = gates[forget_gate] * cell + gates[input_gate] * np.tanh(sums[candidate])
        outputs[step] = hidden = gates[output_gate] * np.tanh(cell)
    return np.concatenate([outputs[:, 0], _at(outputs[:, 1], backwards)], axis=-1)


def final_states(outputs: Floats, last: _Indices) -> Floats:
    """The forward direction ends at a text's last step, and the backward one at its first."""
    units = outputs.shape[-1] // 2
    return np.hstack([_at(outputs, last)[:, :units], outputs[0, :, units:]])


def _window_means(x: Floats, last: _Indices, window: Window) -> tuple[Floats, _Indices]:
    starts = window.stride * np.arange(window.last_step(len(x) - 1) + 1)[:, np.newaxis]
    parts = [_at(x, np.minimum(starts + offset, last)) for offset in range(window.size)]
    return np.mean(parts, axis=0), window.last_step(last)


def _at(x: Floats, steps: _Indices) -> Floats:
    """Each text's own steps."""
    return x[steps, np.arange(x.shape[1])]


def _sigmoid(x: Floats) -> Floats:
    return np.asarray(np.tanh(x / 2) / 2 + 0.5)  # this form cannot overflow
