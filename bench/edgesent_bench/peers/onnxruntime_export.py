"""Our weights as an ONNX graph, quantized by ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from edgesent.errors import EdgesentError
from edgesent_train.weights import Floats, Weights

_OPSET, _IR_VERSION = 17, 9


def write(weights: Weights, path: Path) -> None:
    size, stride = weights.window
    if size != stride:
        raise EdgesentError("its graph cannot express time windows that overlap")
    # A zero column before a single logit lets one argmax serve any number of labels.
    zero_columns = int(len(weights.head_bias) == 1)
    constants: dict[str, NDArray[Any]] = {
        "embedding": weights.embedding,
        "join": np.array([0, 0, -1], np.int64),
        "padding": np.array([0, 0, 0, size - 1, 0, 0], np.int64),
        "head_kernel": np.pad(weights.head_kernel, [(0, 0), (zero_columns, 0)]),
        "head_bias": np.pad(weights.head_bias, (zero_columns, 0)),
    }
    nodes = [helper.make_node("Gather", ["embedding", "ids"], ["x0"])]
    for at, layer in enumerate(weights.layers):
        bias = _onnx_gates(layer.bias)
        constants[f"w{at}"] = _onnx_gates(layer.kernel).transpose(0, 2, 1)
        constants[f"r{at}"] = _onnx_gates(layer.recurrent).transpose(0, 2, 1)
        constants[f"b{at}"] = np.hstack([bias, np.zeros_like(bias)])
        is_last = layer is weights.layers[-1]
        nodes.append(
            helper.make_node(
                "LSTM",
                [f"x{at}", f"w{at}", f"r{at}", f"b{at}"],
                ["", "last"] if is_last else [f"y{at}"],
                hidden_size=layer.units,
                direction="bidirectional",
            )
        )
        if not is_last:
            nodes.append(helper.make_node("Transpose", [f"y{at}"], [f"t{at}"], perm=[0, 2, 1, 3]))
            joined = f"x{at + 1}" if size == 1 else f"j{at}"
            nodes.append(helper.make_node("Reshape", [f"t{at}", "join"], [joined]))
            nodes += _window_means(joined, f"x{at + 1}", size) if size > 1 else []
    nodes.append(helper.make_node("Transpose", ["last"], ["by_text"], perm=[1, 0, 2]))
    nodes.append(helper.make_node("Flatten", ["by_text"], ["features"]))
    nodes.append(helper.make_node("Gemm", ["features", "head_kernel", "head_bias"], ["logits"]))
    graph = helper.make_graph(
        nodes,
        "bilstm",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens", "texts"])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["texts", "labels"])],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    quantize_dynamic(model, path, weight_type=QuantType.QInt8)


def _window_means(source: str, result: str, size: int) -> list[Any]:
    padded, swapped, pooled = (f"{source}_{step}" for step in range(3))
    return [
        helper.make_node("Pad", [source, "padding"], [padded], mode="edge"),
        helper.make_node("Transpose", [padded], [swapped], perm=[1, 2, 0]),
        helper.make_node("AveragePool", [swapped], [pooled], kernel_shape=[size], strides=[size]),
        helper.make_node("Transpose", [pooled], [result], perm=[2, 0, 1]),
    ]


def _onnx_gates(values: Floats) -> Floats:
    """Keras and ONNX keep an LSTM's gates in different orders."""
    input_gate, forget_gate, cell, output_gate = np.split(values, 4, axis=-1)
    return np.concatenate([input_gate, output_gate, forget_gate, cell], axis=-1)
