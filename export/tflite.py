"""The TFLite flatbuffer: unrolled, batch 1, built-in ops only."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from steerwake.edge import envelope
from steerwake.edge.image import pack_image
from steerwake.edge.network import INPUT_LIMIT, Network
from steerwake.edge.trained import Trained
from steerwake.export.quantize import Quantized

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


class Graph:
    """Tensors are indices."""

    def __init__(self, network: Network, quantized: dict[str, Quantized]) -> None:
        self.network, self.quantized = network, quantized
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.kinds: list[str] = []
        self.buffers: list[Any] = [schema.BufferT()]
        self._constants: dict[tuple[Shape, str, bytes], int] = {}

    def tensor(self, shape: Shape, **fields: Any) -> int:
        self.tensors.append(schema.TensorT(shape=list(shape), **fields))
        return len(self.tensors) - 1

    def buffer(self, content: bytes) -> int:
        self.buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))
        return len(self.buffers) - 1

    def constant(self, value: Any, scale: float = 1.0) -> int:
        key = (value.shape, value.dtype.name, value.tobytes())
        if key not in self._constants:
            fields = {"type": _TYPES[value.dtype.name], "buffer": self.buffer(key[2])}
            if value.dtype == np.int8:
                fields["quantization"] = schema.QuantizationParametersT(
                    scale=[scale], zeroPoint=[0]
                )
            self._constants[key] = self.tensor(value.shape, **fields)
        return self._constants[key]

    def shape(self, tensor: int) -> Shape:
        return tuple(self.tensors[tensor].shape)

    def ops(self, kind: str, inputs: list[Any], shapes: list[Shape], **options: Any) -> list[int]:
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
        """The result has the first input's shape, unless told."""
        return self.ops(kind, list(inputs), [shape or self.shape(inputs[0])], **options)[0]

    def split(self, x: int, parts: int, axis: int) -> list[int]:
        rows, columns = self.shape(x)
        shape = (rows, columns // parts) if axis else (rows // parts, columns)
        return (
            self.ops("SPLIT", [np.int32(axis), x], [shape] * parts, numSplits=parts)
            if parts > 1
            else [x]
        )

    def reshape(self, x: int, *shape: int) -> int:
        return self.op("RESHAPE", x, np.array(shape, np.int32), shape=shape)

    def product(self, x: int, weights: Any, bias: Any, **options: Any) -> int:
        shape = (self.shape(x)[0], len(bias))
        return self.op("FULLY_CONNECTED", x, weights, bias, shape=shape, **options)

    def dense(self, name: str, x: int) -> int:
        if name not in self.quantized:
            return self.product(x, self.network.dense[name].weights, self.network.dense[name].bias)
        # Per-row scales are a MUL: inside this op, tflite-runtime 2.14 silently misreads them.
        matrix = self.quantized[name]
        weights = self.constant(matrix.codes)
        if name == "input0":
            # The runtime's rounding of clipped features errs the same way on all of them at once.
            weights = self.op("DEQUANTIZE", weights)
        bias = matrix.bias / matrix.scale
        sums = self.product(x, weights, bias, asymmetricQuantizeInputs=True)
        return self.op("MUL", sums, matrix.scale)

    def gru(self, x: int, input_name: str, recurrent_name: str, units: int) -> int:
        op, steps = self.op, self.shape(x)[0]
        by_gate = [
            self.split(gate, steps, 0) for gate in self.split(self.dense(input_name, x), 3, 1)
        ]
        # The first state is zero, so its product is the bias.
        state = self.constant(np.zeros((1, units), np.float32))
        bias = (self.quantized.get(recurrent_name) or self.network.dense[recurrent_name]).bias
        from_state = [self.constant(gate[None]) for gate in np.split(bias, 3)]
        states: list[int] = []
        for from_input in zip(*by_gate, strict=True):
            if states:
                from_state = self.split(self.dense(recurrent_name, state), 3, 1)
            reset, update = (
                op("LOGISTIC", op("ADD", from_input[i], from_state[i])) for i in (0, 1)
            )
            candidate = op("TANH", op("ADD", from_input[2], op("MUL", reset, from_state[2])))
            state = op("ADD", candidate, op("MUL", update, op("SUB", state, candidate)))
            states.append(state)
        return op("CONCATENATION", *states, shape=(steps, units), axis=0) if steps > 1 else state

    def forward(self, features: int) -> int:
        op, network = self.op, self.network
        _, steps, width = self.shape(features)
        x = op("MUL", op("SUB", self.reshape(features, steps, width), network.center), network.gain)
        x = op("MINIMUM", op("MAXIMUM", x, np.float32(-INPUT_LIMIT)), np.float32(INPUT_LIMIT))
        for layer in network.layers():
            x = self.gru(x, *layer)
        keys = op("TANH", self.dense("attention", x))
        scores = self.product(keys, network.query[None], np.zeros(1, np.float32))
        attention = op("SOFTMAX", self.reshape(scores, 1, steps), beta=1.0)
        weighted = op("MUL", x, self.reshape(attention, steps, 1))
        units = network.units[-1]
        summary = self.reshape(op("SUM", weighted, np.zeros(1, np.int32), shape=(units,)), 1, units)
        return op("SOFTMAX", self.dense("head", summary), beta=1.0)

    def to_bytes(self, trained: Trained) -> bytes:
        pipeline = trained.pipeline
        features = self.tensor((1, pipeline.steps, len(pipeline.inputs)), name="features")
        probabilities = self.forward(features)
        self.tensors[probabilities].name = "probabilities"
        carried = self.buffer(envelope.envelope(pack_image(pipeline, trained.tests)))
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
                    inputs=[features],
                    outputs=[probabilities],
                    operators=self.operators,
                )
            ],
            buffers=self.buffers,
            metadata=[schema.MetadataT(name=envelope.KEY, buffer=carried)],
        )
        builder = _AlignedBuilder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return envelope.seal(bytes(builder.Output()))


def build(trained: Trained, quantized: dict[str, Quantized]) -> bytes:
    return Graph(trained.network, quantized).to_bytes(trained)
