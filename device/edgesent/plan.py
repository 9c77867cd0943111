"""The input rows that each call of the graph reads. They depend only on the texts' lengths.

A call takes a few steps of both directions, for a batch of texts.
Each direction meets its padding only after the text's last step, so padding changes nothing.
"""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_BLOCK = 16


class Window(NamedTuple):
    """An upper layer's step reads the mean of `size` steps below, and moves on by `stride`."""

    size: int = 1
    stride: int = 1

    def last_step(self, last_below: Any) -> Any:
        """Of arrays or tensors. The last window is the first that reaches the end of the text."""
        beyond = last_below + 1 - self.size
        return ((beyond + abs(beyond)) // 2 + self.stride - 1) // self.stride


class Plan(NamedTuple):
    layers: list[list[Rows]]
    """For each layer, its calls in blocks, so that a long text's inputs are never all in memory."""
    head: Rows


def plan(lengths: tuple[int, ...], batch_size: int, steps: int, depth: int, window: Window) -> Plan:
    unused = [0] * (batch_size - len(lengths))  # these read the first token, and are not reported
    starts = np.array([*accumulate(lengths[:-1], initial=0), *unused])
    ends = np.array([*(length - 1 for length in lengths), *unused])

    def outputs_at(positions: Rows) -> Rows:
        """Outputs are laid out as the calls make them: call, direction, step, batch."""
        return (positions + positions // steps * steps) * batch_size + np.arange(batch_size)

    def both_ways(forward: Rows, backward: Rows) -> Rows:
        return np.stack([outputs_at(forward), outputs_at(backward) + steps * batch_size], axis=-1)

    layers = [starts + _positions(ends, steps)]
    offsets = np.arange(window.size).reshape(-1, 1, 1)
    for _ in range(1, depth):
        below, ends = ends, window.last_step(ends)
        # A window that runs past the end of the text repeats its last step.
        positions = np.minimum(_positions(ends, steps) * window.stride + offsets, below)
        layers.append(both_ways(positions, below - positions))
    blocks = [[rows[at : at + _BLOCK] for at in range(0, len(rows), _BLOCK)] for rows in layers]
    return Plan(blocks, both_ways(ends, ends))


def _positions(ends: Rows, steps: int) -> Rows:
    """By call, direction, place in the window, step and batch."""
    calls = ends.max() // steps + 1
    forward = np.minimum(np.arange(calls * steps).reshape(calls, 1, 1, steps, 1), ends)
    return np.concatenate([forward, ends - forward], axis=1)
