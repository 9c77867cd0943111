"""The exported graph: each layer as a few unrolled steps, with its state as input and output.

`edgesent.engine` runs a text through it. docs/model-file.md says why it has this shape.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from edgesent.engine import head_signature, layer_signature
from edgesent_convert.flatbuffer import Graph, Matrix, Model, Tensor
from edgesent_convert.quantization import INT8_MAX, quantize, quantize_along
from edgesent_train.weights import Floats, Layer, SelectionHead, Weights

# An LSTM's output lies between -1 and 1. As int8 it takes a quarter of the memory between layers.
_OUTPUT_SCALE = 1 / INT8_MAX
# XNNPACK packs its own copy of the weights for each step: more steps overflow the cache, and fewer
# mean more calls. A batch spreads the cost of a call, and with fewer steps it pads less.
# Each step of each batch size takes about 0.2 MiB of a device's memory.
_STEPS_BY_BATCH_SIZE = {1: 4, 8: 2, 64: 1}


def build_graph(weights: Weights, temperature: float, int8: bool) -> bytes:
    model, window = Model(), weights.window.size
    for batch, steps in _STEPS_BY_BATCH_SIZE.items():
        for depth, layer in enumerate(weights.layers):
            stage = _Stage(model.signature(layer_signature(depth, batch)), int8)
            if depth == 0:
                x = stage.embed(weights.embedding, steps * batch)
            else:
                x = stage.receive((2, window * steps * batch, layer.kernel.shape[1]))
                x = stage.sum_window(x, window)
                layer = replace(layer, kernel=layer.kernel / np.float32(window))
            stage.lstm(x, layer, batch)
        stage = _Stage(model.signature(head_signature(batch)), int8)
        x = stage.receive((batch, len(weights.head_kernel)))
        y = stage.score(x, weights.head_kernel / temperature, weights.head_bias / temperature)
        stage.graph.output("y", stage.select(x, y, weights.selection) if weights.selection else y)
    return model.serialize()


@dataclass(frozen=True)
class _Stage:
    graph: Graph
    int8: bool

    def embed(self, table: Floats, rows: int) -> Tensor:
        g = self.graph
        ids = g.input("x", (2, rows), "int32")
        if not self.int8:
            return g.lookup(table, ids)
        matrix = quantize(table)
        return g.dequantize(g.lookup(matrix.values, ids, matrix.scale))

    def receive(self, shape: tuple[int, ...]) -> Tensor:
        if not self.int8:
            return self.graph.input("x", shape, "float32")
        return self.graph.dequantize(self.graph.input("x", shape, "int8", _OUTPUT_SCALE))

    def sum_window(self, x: Tensor, parts: int) -> Tensor:
        if parts == 1:
            return x
        g, rows = self.graph, x.shape[1] // parts
        return reduce(g.add, [g.slice(x, 1, part * rows, rows) for part in range(parts)])

    def lstm(self, x: Tensor, layer: Layer, batch: int) -> None:
        """Both directions share every op: the first axis of each tensor is the direction."""
        g, units = self.graph, layer.units
        state = g.input("state", (4, batch, units), "float32")
        hidden, cell = g.slice(state, 0, 0, 2), g.slice(state, 0, 2, 2)
        projected = self._affine(x, layer.kernel, layer.bias[:, np.newaxis])
        recurrent = quantize(layer.recurrent) if self.int8 else Matrix(layer.recurrent)
        outputs = []
        for row in range(0, x.shape[1], batch):
            sums = g.add(g.matmul(hidden, recurrent), g.slice(projected, 1, row, batch))
            # One sigmoid over all four parts costs less than three over the three that need it.
            gates = g.sigmoid(sums)
            input_gate, forget_gate, output_gate = (
                g.slice(gates, 2, part * units, units) for part in (0, 1, 3)
            )
            candidate = g.tanh(g.slice(sums, 2, 2 * units, units))
            cell = g.add(g.multiply(forget_gate, cell), g.multiply(input_gate, candidate))
            hidden = g.multiply(output_gate, g.tanh(cell))
            outputs.append(hidden)
        y = g.concatenate(outputs, 1)
        g.output("y", g.quantize(y, _OUTPUT_SCALE) if self.int8 else y)
        g.output("next_state", g.concatenate([hidden, cell], 0))

    def score(self, x: Tensor, kernel: Floats, bias: Floats) -> Tensor:
        g = self.graph
        if len(bias) == 1:
            logits = self._affine(x, np.hstack([-kernel, kernel]), np.hstack([-bias, bias]))
            return g.sigmoid(logits)
        return g.softmax(self._affine(x, kernel, bias))

    def select(self, x: Tensor, scores: Tensor, head: SelectionHead) -> Tensor:
        g, labels = self.graph, scores.shape[1]
        selected = g.sigmoid(self._affine(x, *(np.tile(part, labels) for part in head)))
        uniform = np.full(labels, 1 / labels, np.float32)
        return g.add(g.multiply(g.add(scores, g.constant(-uniform)), selected), g.constant(uniform))

    def _affine(self, x: Tensor, kernel: Floats, bias: Floats) -> Tensor:
        g = self.graph
        if not self.int8:
            return g.add(g.matmul(x, Matrix(kernel)), g.constant(bias))
        matrix, factors = quantize_along(kernel, axis=-2)
        return g.add(g.multiply(g.matmul(x, matrix), g.constant(factors)), g.constant(bias))
