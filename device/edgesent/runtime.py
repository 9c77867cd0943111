"""A graph's signatures on LiteRT, or on tflite-runtime where only that exists."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

try:
    from ai_edge_litert.interpreter import Interpreter
except ModuleNotFoundError:
    from tflite_runtime.interpreter import Interpreter

__all__ = ["Interpreter", "Signature", "load_signatures"]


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
