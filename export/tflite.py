"""The network as a TFLite graph: unrolled, batch 1, built-in ops only."""

import numpy as np

from steerwake.core.binding.image import pack_image
from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.edge import envelope
from steerwake.edge.network import Network
from steerwake.edge.trained import Trained
from steerwake.export.quantize import Quantized
from steerwake.export.tflite_builder import GraphBuilder

_GATES = 3  # reset, update and candidate


class Graph(GraphBuilder):
    """The Attention-GRU. Each method adds the ops of one part, and returns its output."""

    def __init__(self, network: Network, quantized: dict[str, Quantized]) -> None:
        super().__init__()
        self.network = network
        self.quantized = quantized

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
        """One layer, from [steps, inputs] to [steps, units]."""
        steps = self.shape(x)[0]
        gates = self.split(self.dense(input_name, x), _GATES, axis=1)
        steps_of_each_gate = [self.split(gate, steps, axis=0) for gate in gates]

        # The first state is zero, so its product is the bias.
        state = self.constant(np.zeros((1, units), np.float32))
        recurrent = self.quantized.get(recurrent_name) or self.network.dense[recurrent_name]
        from_state = [self.constant(gate[None]) for gate in np.split(recurrent.bias, _GATES)]
        states = []
        for step in range(steps):
            if step > 0:
                from_state = self.split(self.dense(recurrent_name, state), _GATES, axis=1)
            from_input = [gate[step] for gate in steps_of_each_gate]
            state = self.gru_step(state, from_input, from_state)
            states.append(state)
        if steps == 1:
            return state
        return self.op("CONCATENATION", *states, shape=(steps, units), axis=0)

    def gru_step(self, state: int, from_input: list[int], from_state: list[int]) -> int:
        """The next state. Each list has a tensor for each gate."""
        reset = self.op("LOGISTIC", self.op("ADD", from_input[0], from_state[0]))
        update = self.op("LOGISTIC", self.op("ADD", from_input[1], from_state[1]))
        after_reset = self.op("MUL", reset, from_state[2])
        candidate = self.op("TANH", self.op("ADD", from_input[2], after_reset))
        kept = self.op("MUL", update, self.op("SUB", state, candidate))
        return self.op("ADD", candidate, kept)

    def attend(self, states: int) -> int:
        """The mean of the states over the steps, weighted by attention."""
        steps, units = self.shape(states)
        keys = self.op("TANH", self.dense("attention", states))
        scores = self.product(keys, self.network.query[None], np.zeros(1, np.float32))
        attention = self.op("SOFTMAX", self.reshape(scores, 1, steps), beta=1.0)
        weighted = self.op("MUL", states, self.reshape(attention, steps, 1))
        axis_of_steps = np.zeros(1, np.int32)
        summary = self.op("SUM", weighted, axis_of_steps, shape=(units,))
        return self.reshape(summary, 1, units)

    def forward(self, features: int) -> int:
        """From features, [1, steps, inputs], to probabilities, [1, levels]."""
        _, steps, inputs = self.shape(features)
        x = self.reshape(features, steps, inputs)
        x = self.op("SUB", x, self.network.center)
        x = self.op("MUL", x, self.network.gain)
        x = self.op("MAXIMUM", x, np.float32(-INPUT_LIMIT))
        x = self.op("MINIMUM", x, np.float32(INPUT_LIMIT))
        for input_name, recurrent_name, units in self.network.layers():
            x = self.gru(x, input_name, recurrent_name, units)
        logits = self.dense("head", self.attend(x))
        return self.op("SOFTMAX", logits, beta=1.0)

    def to_bytes(self, trained: Trained) -> bytes:
        """Adds the whole network, and returns the file."""
        pipeline = trained.pipeline
        features = self.tensor((1, pipeline.steps, len(pipeline.inputs)), name="features")
        probabilities = self.forward(features)
        self.tensors[probabilities].name = "probabilities"
        metadata = envelope.envelope(pack_image(pipeline, trained.tests))
        return envelope.seal(self.flatbuffer(features, probabilities, envelope.KEY, metadata))


def build(trained: Trained, quantized: dict[str, Quantized]) -> bytes:
    """The bytes of a .tflite file. A matrix that is not in `quantized` stays float."""
    return Graph(trained.network, quantized).to_bytes(trained)
