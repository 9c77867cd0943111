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
from edgesent_train.forward import bilstm, final_states
from edgesent_train.weights import Floats, Layer

POOL_SIZE = 4
_BATCH_SIZE = 64

_Mask = NDArray[np.bool_]


class TrainedNetwork:
    def __init__(self, arrays: Arrays, pretrained: Floats, architecture: str) -> None:
        """`arrays` has Keras's trainable variables, numbered in its order."""
        weights = [arrays[name] for name in takewhile(arrays.__contains__, map(str, count()))]
        projection, correction, *stack, self._head_kernel, self._head_bias = weights
        self._embedding = pretrained @ (projection / len(projection) ** 0.5)
        self._embedding += correction
        self._convolution = stack[:2] if architecture in ("cnn", "cnn-bilstm") else []
        lstms = stack[len(self._convolution) :]  # the forward one's three, then the backward one's
        self._bilstm = Layer(*(np.stack(lstms[at::3]) for at in range(3))) if lstms else None
        self._pools_states = architecture == "pooled-bilstm"

    def scores(self, sequences: Sequence[Sequence[int]]) -> Reals:
        summaries = np.empty((len(sequences), len(self._head_kernel)), np.float32)
        for rows in batches_by_length(sequences, _BATCH_SIZE):
            ids = pad([sequences[row] for row in rows]).T
            summaries[rows] = self._summary(self._embedding[ids], (ids != PAD)[..., np.newaxis])
        return probabilities(summaries @ self._head_kernel + self._head_bias)

    def _summary(self, x: Floats, mask: _Mask) -> Floats:
        """`x` is [step, text, feature], and `mask` is [step, text, 1]."""
        if self._convolution:
            x = _convolve(x * mask, *self._convolution) * mask
        if self._bilstm is None:
            return np.asarray(x.max(axis=0))
        if self._convolution:
            x, mask = _max_pool(x), mask[::POOL_SIZE]
        last = mask.sum(axis=(0, 2)) - 1
        states = bilstm(x, last, self._bilstm)
        if self._pools_states:
            return np.asarray(states.max(axis=0, where=mask, initial=-1))
        return final_states(states, last)


def _convolve(x: Floats, kernel: Floats, bias: Floats) -> Floats:
    """With "same" padding, and ReLU."""
    padded = np.pad(x, [(len(kernel) // 2,) * 2, (0, 0), (0, 0)])
    windows = np.concatenate([padded[at : at + len(x)] for at in range(len(kernel))], axis=-1)
    return np.maximum(np.tensordot(windows, kernel.reshape(-1, len(bias)), 1) + bias, 0)


def _max_pool(x: Floats) -> Floats:
    return np.maximum.reduceat(x, np.arange(0, len(x), POOL_SIZE))
