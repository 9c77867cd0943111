"""Token ids to scores: running texts through the graph, layer by layer and call by call."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesent.plan import Rows, Window, plan
from edgesent.runtime import Signature, fork_safe_lock, load_signatures

# A token costs less in a larger batch, but padding costs as much as a token.
_MIN_BATCH_FILL = 0.7
_MAX_BATCH_TOKENS = 32_768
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
        if len(sequences) == 1:
            return [self.score(sequences[0])]
        scores: list[list[float]] = [[]] * len(sequences)
        waiting = sorted(range(len(sequences)), key=lambda at: len(sequences[at]))
        while waiting:
            longest = [len(sequences[at]) for at in waiting[-self._networks[0].batch_size :]]
            network = next((n for n in self._networks if n.fits(longest)), self._networks[-1])
            group, lengths = waiting[-network.batch_size :], tuple(longest[-network.batch_size :])
            del waiting[-network.batch_size :]
            ids = list(chain.from_iterable([sequences[at] for at in group]))
            with self._lock:
                rows = network.score(ids, lengths)
            for at, row in zip(group, rows, strict=False):
                scores[at] = row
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
        self._head_input, self._scores = head["x"].reshape(batch_size, 2, -1), head["y"]

    def fits(self, lengths: Sequence[int]) -> bool:
        """Whether the last of these ascending lengths would make a batch with little padding."""
        padded, tokens = self.batch_size * lengths[-1], sum(lengths[-self.batch_size :])
        return padded <= _MAX_BATCH_TOKENS and tokens > _MIN_BATCH_FILL * padded

    def score(self, ids: Sequence[int], lengths: tuple[int, ...]) -> list[list[float]]:
        """`ids` holds the texts one after another. Unused rows of the batch get scores too."""
        planner = self._cached_plan if len(ids) <= _MAX_CACHED_PLAN_LENGTH else self._plan
        calls, last = planner(lengths)
        source = np.array(ids, np.int32)
        for layer, rows in zip(self._layers, calls):  # noqa: B905 - the keyword is slow
            source = layer.run(source, rows)
        source.take(last, 0, self._head_input, "clip")
        self._invoke_head()
        scores: list[list[float]] = self._scores.tolist()
        return scores


class _Layer:
    def __init__(self, signature: Signature) -> None:
        self._invoke, tensors = signature
        x, self._y = tensors["x"], tensors["y"]
        self._state, self._next_state = tensors["state"], tensors["next_state"]
        self.rows: int = x.shape[1]
        # Above the first layer, a row of input is a forward and a backward output side by side.
        self._x = x if x.ndim == 2 else x.reshape(2, self.rows, 2, -1)

    def run(self, source: NDArray[Any], calls: Rows) -> NDArray[Any]:
        x, y, state, next_state = self._x, self._y, self._state, self._next_state
        take, invoke = source.take, self._invoke
        outputs = np.empty((len(calls), *y.shape), y.dtype)
        state.fill(0)
        for at in range(len(calls)):
            take(calls[at], 0, x, "clip")  # any other mode copies twice
            invoke()
            outputs[at] = y
            state[...] = next_state
        return outputs.reshape(-1, y.shape[-1])
