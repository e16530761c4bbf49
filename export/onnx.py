"""The ONNX graph. Its quantization is weight-only: int8 constants feed the native GRU op.

ONNX Runtime's own quantizers leave GRU weights in float, and make a result depend on its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from steerwake.core.binding.image import pack_image
from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.edge import envelope
from steerwake.edge.network import Network
from steerwake.edge.trained import Trained
from steerwake.export.quantize import Quantized

# Old enough for the ONNX Runtime of a Jetson Nano.
_OPSET = 13
_IR_VERSION = 7


class _Graph:
    """Collects nodes and constants. A tensor is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Adds a node, and returns its output. An input is a tensor's name or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _in_onnx_order(rows: NDArray[Any]) -> NDArray[Any]:
    """torch stacks the reset gate before the update gate, and ONNX after it.

    ONNX also wants a first axis for the direction.
    """
    reset, update, candidate = np.split(rows, 3)
    return np.concatenate([update, reset, candidate])[None]


class _NetworkGraph(_Graph):
    """The Attention-GRU, from the tensor "features" to the tensor "probabilities"."""

    def __init__(self, network: Network, quantized: dict[str, Quantized]) -> None:
        super().__init__()
        self._network = network
        self._quantized = quantized

    def add_network(self) -> None:
        x = self.op("Sub", "features", self._network.center)
        x = self.op("Mul", x, self._network.gain)
        x = self.op("Clip", x, np.float32(-INPUT_LIMIT), np.float32(INPUT_LIMIT))
        x = self.op("Transpose", x, perm=[1, 0, 2])  # to [steps, batch, inputs]
        for input_name, recurrent_name, units in self._network.layers():
            x = self._gru(x, input_name, recurrent_name, units)
        states = self.op("Transpose", x, perm=[1, 0, 2])  # to [batch, steps, units]
        logits = self._dense("head", self._attend(states))
        self.op("Softmax", logits, axis=-1, output="probabilities")

    def _gru(self, x: str, input_name: str, recurrent_name: str, units: int) -> str:
        input_weights = self._weights(input_name, _in_onnx_order)
        recurrent_weights = self._weights(recurrent_name, _in_onnx_order)
        input_bias = _in_onnx_order(self._bias(input_name))
        recurrent_bias = _in_onnx_order(self._bias(recurrent_name))
        biases = np.concatenate([input_bias, recurrent_bias], axis=1)
        states = self.op(
            "GRU",
            x,
            input_weights,
            recurrent_weights,
            biases,
            hidden_size=units,
            linear_before_reset=1,
        )
        return self.op("Squeeze", states, np.array([1]))  # the axis of the direction

    def _attend(self, states: str) -> str:
        """The mean of the states over the steps, weighted by attention."""
        keys = self.op("Tanh", self._dense("attention", states))
        scores = self.op("MatMul", keys, self._network.query[:, None])
        scores = self.op("Transpose", scores, perm=[0, 2, 1])
        attention = self.op("Softmax", scores, axis=-1)
        summary = self.op("MatMul", attention, states)
        return self.op("Squeeze", summary, np.array([1]))

    def _dense(self, name: str, x: str) -> str:
        product = self.op("MatMul", x, self._weights(name, np.transpose))
        return self.op("Add", product, self._bias(name))

    def _weights(
        self, name: str, arrange: Callable[[NDArray[Any]], NDArray[Any]]
    ) -> str | NDArray[Any]:
        """A float constant, or the tensor that int8 constants are expanded to."""
        if name not in self._quantized:
            return arrange(self._network.dense[name].weights)
        matrix = self._quantized[name]
        codes = self.op("Cast", arrange(matrix.codes), to=TensorProto.FLOAT)
        return self.op("Mul", codes, arrange(matrix.scale[:, None]))

    def _bias(self, name: str) -> NDArray[np.float32]:
        if name in self._quantized:
            return self._quantized[name].bias
        return self._network.dense[name].bias


def _batch_of(name: str, *shape: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])


def build(trained: Trained, quantized: dict[str, Quantized]) -> bytes:
    """The bytes of an .onnx file. A matrix that is not in `quantized` stays float."""
    pipeline = trained.pipeline
    graph = _NetworkGraph(trained.network, quantized)
    graph.add_network()
    inputs = [_batch_of("features", pipeline.steps, len(pipeline.inputs))]
    outputs = [_batch_of("probabilities", pipeline.levels)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "steerwake", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="steerwake",
    )
    image = pack_image(pipeline, trained.tests)
    helper.set_model_props(model, {envelope.KEY: envelope.envelope(image).decode()})
    return envelope.seal(model.SerializeToString())
