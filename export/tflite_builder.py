"""Collects tensors and built-in ops, and writes them as a TFLite flatbuffer."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

Shape = tuple[int, ...]
_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}
_OPTIONS = {
    "FULLY_CONNECTED": "FullyConnectedOptions",
    "SPLIT": "SplitOptions",
    "SOFTMAX": "SoftmaxOptions",
    "CONCATENATION": "ConcatenationOptions",
}


class _AlignedBuilder(flatbuffers.Builder):  # type: ignore[misc]
    """Weights are read in place, and the generated code forgets the schema's alignment."""

    def CreateNumpyVector(self, x: Any) -> Any:
        if x.dtype == np.uint8:
            self.Prep(16, x.size)
        return super().CreateNumpyVector(x)


class GraphBuilder:
    """A tensor is known by its index. An op's input is such an index, or a NumPy constant."""

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.kinds: list[str] = []
        self.buffers: list[Any] = [schema.BufferT()]
        self._constants: dict[tuple[Shape, str, bytes], int] = {}

    def tensor(self, shape: Shape, **fields: Any) -> int:
        """Adds a tensor with these fields of the schema, and returns its index."""
        self.tensors.append(schema.TensorT(shape=list(shape), **fields))
        return len(self.tensors) - 1

    def buffer(self, content: bytes) -> int:
        """Stores bytes in the file, and returns the index of their buffer."""
        self.buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))
        return len(self.buffers) - 1

    def constant(self, value: Any, scale: float = 1.0) -> int:
        """The tensor that holds an array. Equal arrays share one. `scale` is for int8."""
        content = value.tobytes()
        key = (value.shape, value.dtype.name, content)
        if key not in self._constants:
            fields = {"type": _TYPES[value.dtype.name], "buffer": self.buffer(content)}
            if value.dtype == np.int8:
                fields["quantization"] = schema.QuantizationParametersT(
                    scale=[scale], zeroPoint=[0]
                )
            self._constants[key] = self.tensor(value.shape, **fields)
        return self._constants[key]

    def shape(self, tensor: int) -> Shape:
        return tuple(self.tensors[tensor].shape)

    def op_with_outputs(
        self, kind: str, inputs: list[Any], shapes: list[Shape], **options: Any
    ) -> list[int]:
        """Adds an op, and returns its outputs, which have these shapes."""
        if kind not in self.kinds:
            self.kinds.append(kind)
        operator = schema.OperatorT(opcodeIndex=self.kinds.index(kind))
        operator.inputs = [x if isinstance(x, int) else self.constant(x) for x in inputs]
        operator.outputs = [self.tensor(shape) for shape in shapes]
        if kind in _OPTIONS:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, _OPTIONS[kind])
            operator.builtinOptions = getattr(schema, _OPTIONS[kind] + "T")(**options)
        self.operators.append(operator)
        return list(operator.outputs)

    def op(self, kind: str, *inputs: Any, shape: Shape | None = None, **options: Any) -> int:
        """Adds an op with one output, which by default has the first input's shape."""
        return self.op_with_outputs(
            kind, list(inputs), [shape or self.shape(inputs[0])], **options
        )[0]

    def split(self, x: int, parts: int, axis: int) -> list[int]:
        """Cuts a matrix into equal parts."""
        if parts == 1:
            return [x]
        rows, columns = self.shape(x)
        shape = (rows // parts, columns) if axis == 0 else (rows, columns // parts)
        return self.op_with_outputs("SPLIT", [np.int32(axis), x], [shape] * parts, numSplits=parts)

    def reshape(self, x: int, *shape: int) -> int:
        return self.op("RESHAPE", x, np.array(shape, np.int32), shape=shape)

    def product(self, x: int, weights: Any, bias: Any, **options: Any) -> int:
        """x @ weights.T + bias."""
        shape = (self.shape(x)[0], len(bias))
        return self.op("FULLY_CONNECTED", x, weights, bias, shape=shape, **options)

    def flatbuffer(self, input_tensor: int, output_tensor: int, key: str, metadata: bytes) -> bytes:
        """The whole file, which carries `metadata` under the name `key`."""
        carried = self.buffer(metadata)
        codes = [getattr(schema.BuiltinOperator, kind) for kind in self.kinds]
        model = schema.ModelT(
            version=3,
            description="steerwake",
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code) for code in codes
            ],
            subgraphs=[
                schema.SubGraphT(
                    tensors=self.tensors,
                    inputs=[input_tensor],
                    outputs=[output_tensor],
                    operators=self.operators,
                )
            ],
            buffers=self.buffers,
            metadata=[schema.MetadataT(name=key, buffer=carried)],
        )
        builder = _AlignedBuilder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
