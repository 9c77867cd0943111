"""A model file's weights, read back from its graph as exactly as int8 kept them."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edgesent.engine import head_signature, layer_signature
from edgesent.modelfile import ModelFile
from edgesent.plan import Window
from edgesent_train.weights import Floats, Layer, Weights

_STORED_AS = {schema.TensorType.FLOAT32: np.float32, schema.TensorType.INT8: np.int8}


def weights_of(file: ModelFile) -> Weights:
    """The temperature stays folded into the head. This follows the order of `build_graph`."""
    model = schema.ModelT.InitFromPackedBuf(file.contents)
    graphs = {graph.name.decode(): _constants(model, graph) for graph in model.subgraphs}
    window = Window(file.metadata.window, file.metadata.stride)

    def affine(constants: list[Floats]) -> tuple[Floats, Floats]:
        kernel = constants.pop(0)
        if file.metadata.quantization == "int8":
            kernel = kernel * constants.pop(0)
        return kernel, constants.pop(0)

    embedding, layers = graphs[layer_signature(0, 1)].pop(0), []
    for depth in range(len(file.metadata.provenance["units"])):
        constants = graphs[layer_signature(depth, 1)]
        kernel, bias = affine(constants)
        layers.append(Layer(kernel * (window.size if depth else 1), constants[0], bias[:, 0]))
    kernel, bias = affine(graphs[head_signature(1)])
    outputs = slice(1 if len(bias) == 2 else 0, None)
    return Weights(embedding, tuple(layers), kernel[:, outputs], bias[outputs], window)


def _constants(model: Any, graph: Any) -> list[Floats]:
    operands = (graph.tensors[at] for operator in graph.operators for at in operator.inputs)
    constants = []
    for tensor in operands:
        if tensor.buffer and tensor.type in _STORED_AS:
            values = model.buffers[tensor.buffer].data.view(_STORED_AS[tensor.type])
            scale = tensor.quantization.scale[0] if tensor.quantization else 1
            constants.append(values.reshape(tensor.shape) * np.float32(scale))
    return constants
