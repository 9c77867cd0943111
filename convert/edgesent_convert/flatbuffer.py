"""Writing a LiteRT graph op by op.

Each op is declared at the oldest version that can describe it, so tflite-runtime 2.14 runs it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Shape = tuple[int, ...]

_SCHEMA_VERSION = 3
_ALIGNMENT = 16


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: Shape
    dtype: str


@dataclass(frozen=True)
class Matrix:
    """Float32 values, or int8 values and their one scale."""

    values: NDArray[Any]
    scale: float | None = None


class _AlignedBuffer(schema.BufferT):  # type: ignore[misc]
    """The generated class aligns to one byte, and the runtime reads constants in place."""

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.Prep(_ALIGNMENT, len(self.data))
        return int(super().Pack(builder))


class Model:
    def __init__(self) -> None:
        self._graphs: list[Graph] = []
        self._buffers: dict[bytes, int] = {}
        self._opcodes: dict[tuple[str, int], int] = {}

    def signature(self, name: str) -> "Graph":
        self._graphs.append(Graph(self, name))
        return self._graphs[-1]

    def buffer(self, contents: bytes) -> int:
        """Signatures share their weights. Buffer 0 means no data."""
        return self._buffers.setdefault(contents, len(self._buffers) + 1)

    def opcode(self, name: str, version: int) -> int:
        return self._opcodes.setdefault((name, version), len(self._opcodes))

    def serialize(self) -> bytes:
        model = schema.ModelT(version=_SCHEMA_VERSION, description="edgesent")
        model.buffers = [schema.BufferT()]
        model.buffers += [_AlignedBuffer(np.frombuffer(data, np.uint8)) for data in self._buffers]
        model.operatorCodes = [_operator_code(*opcode) for opcode in self._opcodes]
        model.subgraphs = [graph.subgraph for graph in self._graphs]
        model.signatureDefs = [graph.signature(at) for at, graph in enumerate(self._graphs)]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _operator_code(name: str, version: int) -> Any:
    code = getattr(schema.BuiltinOperator, name)
    return schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=version)


class Graph:
    """One signature. Every shape in it is fixed."""

    def __init__(self, model: Model, name: str) -> None:
        self._model = model
        self._name = name
        self._inputs: dict[str, int] = {}
        self._outputs: dict[str, int] = {}
        self._constants: dict[tuple[object, ...], Tensor] = {}
        self.subgraph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[], name=name)

    def input(self, name: str, shape: Shape, dtype: str, scale: float | None = None) -> Tensor:
        tensor = self._tensor(shape, dtype, scale)
        self.subgraph.inputs.append(self._inputs.setdefault(name, tensor.index))
        return tensor

    def output(self, name: str, tensor: Tensor) -> None:
        self.subgraph.outputs.append(self._outputs.setdefault(name, tensor.index))

    def signature(self, subgraph_index: int) -> Any:
        def named(tensors: Mapping[str, int]) -> list[Any]:
            return [schema.TensorMapT(name, index) for name, index in tensors.items()]

        return schema.SignatureDefT(
            named(self._inputs), named(self._outputs), self._name, subgraph_index
        )

    def constant(self, values: NDArray[Any], scale: float | None = None) -> Tensor:
        buffer = self._model.buffer(values.tobytes())
        key = (buffer, values.shape, values.dtype, scale)
        if key not in self._constants:
            self._constants[key] = self._tensor(values.shape, values.dtype.name, scale, buffer)
        return self._constants[key]

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return self._op("ADD", [a, b], a.shape, schema.AddOptionsT())

    def multiply(self, a: Tensor, b: Tensor) -> Tensor:
        return self._op("MUL", [a, b], a.shape, schema.MulOptionsT())

    def sigmoid(self, x: Tensor) -> Tensor:
        return self._op("LOGISTIC", [x], x.shape)

    def tanh(self, x: Tensor) -> Tensor:
        return self._op("TANH", [x], x.shape)

    def softmax(self, x: Tensor) -> Tensor:
        return self._op("SOFTMAX", [x], x.shape, schema.SoftmaxOptionsT(beta=1.0))

    def quantize(self, x: Tensor, scale: float) -> Tensor:
        return self._op("QUANTIZE", [x], x.shape, dtype="int8", scale=scale)

    def dequantize(self, x: Tensor) -> Tensor:
        return self._op("DEQUANTIZE", [x], x.shape, version=2)

    def lookup(self, table: NDArray[Any], ids: Tensor, scale: float | None = None) -> Tensor:
        return self._op(
            "GATHER",
            [self.constant(table, scale), ids],
            ids.shape + table.shape[1:],
            schema.GatherOptionsT(),
            version=1 if scale is None else 2,
            dtype=table.dtype.name,
            scale=scale,
        )

    def matmul(self, x: Tensor, matrix: Matrix) -> Tensor:
        """[..., rows, in] by [..., in, out]. For int8, each row of `x` is quantized by itself."""
        int8 = matrix.scale is not None
        return self._op(
            "BATCH_MATMUL",
            [x, self.constant(matrix.values, matrix.scale)],
            x.shape[:-1] + matrix.values.shape[-1:],
            schema.BatchMatMulOptionsT(asymmetricQuantizeInputs=int8),
            version=4 if int8 else 1,
        )

    def slice(self, x: Tensor, axis: int, start: int, size: int) -> Tensor:
        begin, shape = np.zeros(len(x.shape), np.int32), np.array(x.shape, np.int32)
        begin[axis], shape[axis] = start, size
        operands = [x, self.constant(begin), self.constant(shape)]
        return self._op("SLICE", operands, tuple(shape.tolist()))

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self._op("CONCATENATION", parts, tuple(shape), schema.ConcatenationOptionsT(axis))

    def _tensor(self, shape: Shape, dtype: str, scale: float | None, buffer: int = 0) -> Tensor:
        tensor = schema.TensorT(list(shape), getattr(schema.TensorType, dtype.upper()), buffer)
        if scale is not None:
            tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[0])
        self.subgraph.tensors.append(tensor)
        return Tensor(len(self.subgraph.tensors) - 1, shape, dtype)

    def _op(
        self,
        name: str,
        operands: Sequence[Tensor],
        shape: Shape,
        options: object = None,
        *,
        version: int = 1,
        dtype: str = "float32",
        scale: float | None = None,
    ) -> Tensor:
        result = self._tensor(shape, dtype, scale)
        operator = schema.OperatorT(
            self._model.opcode(name, version), [tensor.index for tensor in operands], [result.index]
        )
        if options is not None:
            kind = type(options).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            operator.builtinOptions = options
        self.subgraph.operators.append(operator)
        return result
