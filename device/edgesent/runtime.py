"""A graph's signatures on LiteRT, or on tflite-runtime where only that exists."""

import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from numpy.typing import NDArray

try:
    from ai_edge_litert.interpreter import Interpreter
except ModuleNotFoundError:
    from tflite_runtime.interpreter import Interpreter

__all__ = ["Interpreter", "Signature", "fork_safe_lock", "load_signatures"]

_locks: WeakSet[threading.Lock] = WeakSet()
_registry_lock = threading.Lock()
_held_for_fork: list[threading.Lock] = []


class Signature(NamedTuple):
    invoke: Callable[[], None]
    tensors: dict[str, NDArray[Any]]
    """The inputs and outputs, as views of the interpreter's own memory."""


def load_signatures(graph: bytes) -> dict[str, Signature]:
    # The public SignatureRunner resizes, allocates and copies on every call, which takes longer
    # than our graphs run. It is a few lines over this wrapper, the same in both runtimes.
    # Fixed shapes keep the views valid, and each view keeps the interpreter alive.
    interpreter = Interpreter(model_content=graph, num_threads=1)
    wrapper = interpreter._interpreter
    definitions = wrapper.GetSignatureDefs()
    subgraphs = {name: wrapper.GetSubgraphIndexFromSignature(name) for name in definitions}
    for subgraph in subgraphs.values():
        wrapper.AllocateTensors(subgraph)
    signatures = {}
    for name, subgraph in subgraphs.items():
        indices = definitions[name]["inputs"] | definitions[name]["outputs"]
        views = {key: wrapper.tensor(interpreter, at, subgraph) for key, at in indices.items()}
        signatures[name] = Signature(partial(wrapper.Invoke, subgraph), views)
    return signatures


def fork_safe_lock() -> threading.Lock:
    """A lock that `fork` waits for.

    A child has none of its parent's other threads. If one of them were inside the interpreter, this
    lock and the runtime's own would stay locked in the child for ever.
    """
    with _registry_lock:
        _locks.add(lock := threading.Lock())
    return lock


def _acquire_all() -> None:
    _registry_lock.acquire()
    _held_for_fork.extend(_locks)
    for lock in _held_for_fork:
        lock.acquire()


def _release_all() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(
        before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all
    )
