"""Token ids to scores: running texts through the graph, layer by layer and call by call."""

from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesent.plan import Rows, Window, plan
from edgesent.runtime import Signature, fork_safe_lock, load_signatures

# A token costs less in a larger batch, but padding costs as much as a token.
_MIN_BATCH_FILL = 0.7
_MAX_BATCH_TOKENS = 16_384
_MAX_CACHED_PLAN_LENGTH = 128


# In the stored names of the signatures, "lanes" means the batch size.
def layer_signature(depth: int, batch_size: int) -> str:
    return f"layer{depth}_lanes{batch_size}"


def head_signature(batch_size: int) -> str:
    return f"head_lanes{batch_size}"


class Engine:
    def __init__(self, graph: bytes, window: Window) -> None:
        signatures = load_signatures(graph)
        heads = [name for name in signatures if name.startswith("head")]
        batch_sizes = sorted((len(signatures[name].tensors["y"]) for name in heads), reverse=True)
        self._networks = [_Network(signatures, size, window) for size in batch_sizes]
        # Calls share the interpreter's memory.
        self._lock = fork_safe_lock()

    def score(self, ids: Sequence[int]) -> list[float]:
        with self._lock:
            return self._networks[-1].score(ids, (len(ids),))[0]

    def score_many(self, sequences: Sequence[Sequence[int]]) -> list[list[float]]:
        scores: list[list[float]] = [[]] * len(sequences)
        lengths = list(map(len, sequences))
        order = sorted(range(len(sequences)), key=lengths.__getitem__, reverse=True)
        lengths.sort(reverse=True)
        start = 0
        while start < len(order):
            for network in self._networks:  # the last takes one text, whatever its length
                batch = tuple(lengths[start : (end := start + network.batch_size)])
                if network.fits(batch):
                    break
            ids = array("i")
            for at in (group := order[start:end]):
                ids.extend(sequences[at])
            with self._lock:
                rows = network.score(ids, batch)
            for at, row in zip(group, rows, strict=False):
                scores[at] = row
            start = end
        return scores

    def score_at_every_batch_size(self, ids: Sequence[int]) -> list[list[float]]:
        """For checking a runtime: one text through all of the graph."""
        sizes = [(network, network.batch_size) for network in self._networks]
        with self._lock:
            return [row for each, n in sizes for row in each.score([*ids] * n, (len(ids),) * n)]


class _Network:
    """The signatures for one batch size."""

    def __init__(
        self, signatures: Mapping[str, Signature], batch_size: int, window: Window
    ) -> None:
        names = (layer_signature(depth, batch_size) for depth in count())
        self.batch_size = batch_size
        self._layers = [_Layer(signatures[n]) for n in takewhile(signatures.__contains__, names)]
        steps, depth = self._layers[0].rows // batch_size, len(self._layers)
        self._plan = partial(plan, batch_size=batch_size, steps=steps, depth=depth, window=window)
        self._cached_plan = lru_cache(_MAX_CACHED_PLAN_LENGTH)(self._plan)
        self._invoke_head, head = signatures[head_signature(batch_size)]
        self._head_input, self._scores = _bytes_of(head["x"]), head["y"]

    def fits(self, lengths: Sequence[int]) -> bool:
        """Whether these descending lengths would make a batch with little padding."""
        padded = self.batch_size * lengths[0]
        return padded <= _MAX_BATCH_TOKENS and sum(lengths) > _MIN_BATCH_FILL * padded

    def score(self, ids: Sequence[int], lengths: tuple[int, ...]) -> list[list[float]]:
        """`ids` holds the texts one after another. Unused rows of the batch get scores too."""
        recurs = len(lengths) == 1 and len(ids) <= _MAX_CACHED_PLAN_LENGTH
        planner = self._cached_plan if recurs else self._plan
        blocks, last = planner(lengths)
        source = np.asarray(ids, np.int32)
        for layer, rows in zip(self._layers, blocks):  # noqa: B905 - the keyword is slow
            source = layer.run(source, rows)
        self._head_input[:] = source.take(last).tobytes()
        self._invoke_head()
        scores: list[list[float]] = self._scores.tolist()
        return scores


class _Layer:
    """It moves bytes between calls, since numpy takes longer to start a copy than to make it."""

    def __init__(self, signature: Signature) -> None:
        self._invoke, tensors = signature
        self._buffers = [_bytes_of(tensors[name]) for name in ("x", "y", "state", "next_state")]
        self._zero_state = bytes(tensors["state"].nbytes)
        self._output_row = np.dtype((np.void, tensors["y"][0, 0].nbytes))
        self.rows: int = tensors["x"].shape[1]

    def run(self, source: NDArray[Any], blocks: list[Rows]) -> NDArray[Any]:
        """Each element of `source` is a token's id, or one direction's output at one step."""
        x, y, state, next_state = self._buffers
        invoke, size, outputs = self._invoke, len(x), bytearray()
        state[:] = self._zero_state
        for rows in blocks:
            inputs = source.take(rows).tobytes()
            for start in range(0, len(inputs), size):
                x[:] = inputs[start : start + size]
                invoke()
                outputs += y
                state[:] = next_state
        return np.frombuffer(outputs, self._output_row)


def _bytes_of(tensor: NDArray[Any]) -> memoryview:
    return tensor.data.cast("B")
