"""The forward pass of `keras_networks` in NumPy, so that answering needs no TensorFlow."""

from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from edgesent.metrics import Reals
from edgesent.tokenizer import PAD
from edgesent_ensemble.features import Arrays
from edgesent_ensemble.member import probabilities
from edgesent_train.batching import batches_by_length, pad
from edgesent_train.weights import Floats

POOL_SIZE = 4
_BATCH_SIZE = 64

Mask = NDArray[np.bool_]


class TrainedNetwork:
    def __init__(self, arrays: Arrays, pretrained: Floats, architecture: str) -> None:
        """`arrays` has Keras's trainable variables, numbered in its order."""
        weights = [arrays[name] for name in takewhile(arrays.__contains__, map(str, count()))]
        projection, correction, *self._stack, self._head_kernel, self._head_bias = weights
        self._embedding = pretrained @ (projection / len(projection) ** 0.5)
        self._embedding += correction
        self._summarize = _ARCHITECTURES[architecture]

    def scores(self, sequences: Sequence[Sequence[int]]) -> Reals:
        summaries = np.empty((len(sequences), len(self._head_kernel)), np.float32)
        for rows in batches_by_length(sequences, _BATCH_SIZE):
            ids = pad([sequences[row] for row in rows]).T
            mask = (ids != PAD)[..., np.newaxis]
            summaries[rows] = self._summarize(self._stack, self._embedding[ids] * mask, mask)
        return probabilities(summaries @ self._head_kernel + self._head_bias)


def _cnn(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    return np.asarray(_feature_maps(weights, vectors, mask).max(axis=0))


def _bilstm(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    last_steps = mask.sum(axis=0, keepdims=True) - 1
    return np.asarray(np.take_along_axis(_states(weights, vectors, mask), last_steps, axis=0)[0])


def _cnn_bilstm(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    feature_maps = _feature_maps(weights[:2], vectors, mask)
    padded = np.pad(feature_maps, [(0, -len(vectors) % POOL_SIZE), (0, 0), (0, 0)])
    pooled = padded.reshape(-1, POOL_SIZE, *padded.shape[1:]).max(axis=1)
    return _bilstm(weights[2:], pooled, mask[::POOL_SIZE])


def _pooled_bilstm(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    return np.asarray(_states(weights, vectors, mask).max(axis=0, where=mask, initial=-1))


# Each turns vectors (steps, texts, width) and their mask (steps, texts, 1) into a row a text.
_ARCHITECTURES = {
    "cnn": _cnn,
    "bilstm": _bilstm,
    "cnn-bilstm": _cnn_bilstm,
    "pooled-bilstm": _pooled_bilstm,
}


def _feature_maps(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    """A convolution with "same" padding, and ReLU."""
    (kernel, bias), steps = weights, len(vectors)
    padded = np.pad(vectors, [(len(kernel) // 2,) * 2, (0, 0), (0, 0)])
    sums = sum((_dense(padded[at : at + steps], tap) for at, tap in enumerate(kernel)), bias)
    return np.asarray(np.maximum(sums, 0) * mask)


def _states(weights: Sequence[Floats], vectors: Floats, mask: Mask) -> Floats:
    """Both directions of a BiLSTM, side by side, in the order in which each reads a text.

    The backward one reads a reversed copy. So padding always comes last, and changes nothing.
    """
    kernels, recurrent, biases = weights[0::3], np.stack(weights[1::3]), weights[2::3]
    steps, texts, _ = vectors.shape
    backwards = mask.sum(axis=(0, 2)) - 1 - np.arange(steps)[:, np.newaxis]
    readings = zip((vectors, vectors[backwards, np.arange(texts)]), kernels, biases, strict=True)
    inputs = np.stack([_dense(read, kernel) + bias for read, kernel, bias in readings], axis=1)

    units = recurrent.shape[1]
    input_gate, forget_gate, candidate, output_gate = (
        np.s_[..., at * units : (at + 1) * units] for at in range(4)
    )
    states = np.empty((steps, 2, texts, units), np.float32)
    state = cell = np.zeros_like(states[0])
    for step in range(steps):
        sums = inputs[step] + state @ recurrent
        gates = 0.5 + 0.5 * np.tanh(0.5 * sums)  # the sigmoid, by NumPy's fastest way to it
        cell = gates[forget_gate] * cell + gates[input_gate] * np.tanh(sums[candidate])
        states[step] = state = gates[output_gate] * np.tanh(cell)
    return np.concatenate([states[:, 0], states[:, 1]], axis=-1)


def _dense(vectors: Floats, kernel: Floats) -> Floats:
    """One matrix product. `@` would make one for each step."""
    return (vectors.reshape(-1, len(kernel)) @ kernel).reshape(*vectors.shape[:-1], -1)
