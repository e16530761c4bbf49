"""The ONNX graph. Its quantization is weight-only: int8 constants feed the native GRU op.

ONNX Runtime's own quantizers leave GRU weights in float, and make a result depend on its batch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from steerwake.edge import envelope
from steerwake.edge.image import pack_image
from steerwake.edge.network import INPUT_LIMIT
from steerwake.edge.trained import Trained
from steerwake.export.quantize import Quantized

# Old enough for the ONNX Runtime of a Jetson Nano.
_OPSET, _IR_VERSION = 13, 7


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Inputs are earlier outputs, by name, or constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


def _in_onnx_order(rows: NDArray[Any]) -> NDArray[Any]:
    """torch stacks the reset gate before the update gate, and ONNX after it."""
    reset, update, candidate = np.split(rows, 3)
    return np.concatenate([update, reset, candidate])[None]


def build(trained: Trained, quantized: dict[str, Quantized]) -> bytes:
    network, pipeline, graph = trained.network, trained.pipeline, _Graph()

    def weights(name: str, arrange: Any) -> Any:
        if name not in quantized:
            return arrange(network.dense[name].weights)
        codes = graph.op("Cast", arrange(quantized[name].codes), to=TensorProto.FLOAT)
        return graph.op("Mul", codes, arrange(quantized[name].scale[:, None]))

    def bias(name: str) -> NDArray[np.float32]:
        return (quantized.get(name) or network.dense[name]).bias

    def dense(name: str, x: str) -> str:
        return graph.op("Add", graph.op("MatMul", x, weights(name, np.transpose)), bias(name))

    x = graph.op("Mul", graph.op("Sub", "features", network.center), network.gain)
    x = graph.op("Clip", x, np.float32(-INPUT_LIMIT), np.float32(INPUT_LIMIT))
    x = graph.op("Transpose", x, perm=[1, 0, 2])
    for *names, units in network.layers():
        matrices = [weights(name, _in_onnx_order) for name in names]
        biases = np.concatenate([_in_onnx_order(bias(name)) for name in names], axis=1)
        x = graph.op("GRU", x, *matrices, biases, hidden_size=units, linear_before_reset=1)
        x = graph.op("Squeeze", x, np.array([1]))
    states = graph.op("Transpose", x, perm=[1, 0, 2])
    scores = graph.op(
        "MatMul", graph.op("Tanh", dense("attention", states)), network.query[:, None]
    )
    attention = graph.op("Softmax", graph.op("Transpose", scores, perm=[0, 2, 1]), axis=-1)
    summary = graph.op("Squeeze", graph.op("MatMul", attention, states), np.array([1]))
    graph.op("Softmax", dense("head", summary), axis=-1, output="probabilities")

    def port(name: str, *shape: int) -> list[Any]:
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])]

    inputs = port("features", pipeline.steps, len(pipeline.inputs))
    outputs = port("probabilities", pipeline.levels)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "steerwake", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="steerwake",
    )
    image = pack_image(pipeline, trained.tests)
    helper.set_model_props(model, {envelope.KEY: envelope.envelope(image).decode()})
    return envelope.seal(model.SerializeToString())
