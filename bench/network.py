"""A whole sequence through model.predict, against the general runtimes at their best settings."""

from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from models import random_trained
from reference import reference_features
from timing import against_best

from steerwake.core.signals import USUAL_ANALOG
from steerwake.edge import window_features
from steerwake.edge.backends import load_bytes
from steerwake.edge.trained import Trained
from steerwake.export import convert, tflite

DEMO_MODEL = Path("demo/model.swm")


class PerTensorGraph(tflite.Graph):
    """LiteRT's quickest form: one scale a matrix, inside the op. It is too coarse to export."""

    def dense(self, name, x):
        dense = self.network.dense[name]
        scale = np.abs(dense.weights).max() / 127
        codes = self.constant(np.rint(dense.weights / scale).astype(np.int8), scale)
        return self.product(x, codes, dense.bias, asymmetricQuantizeInputs=True)


def exported(trained, suffix, keep_float=False):
    content, _ = convert(trained, Path(f"m.{suffix}"), keep_float)
    return content


def onnx_calls(trained, batch):
    for kind in ("int8", "float"):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        content = exported(trained, "onnx", keep_float=kind == "float")
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        binding = session.io_binding()
        binding.bind_cpu_input("features", batch)
        binding.bind_output("probabilities")
        yield f"ONNX Runtime, {kind}", lambda s=session: s.run(None, {"features": batch})
        yield f"ONNX Runtime, {kind}, bound", lambda s=session, b=binding: s.run_with_iobinding(b)


def litert_calls(trained, batch):
    files = {
        "float": exported(trained, "tflite", keep_float=True),
        "int8": exported(trained, "tflite"),
        "per-tensor int8": PerTensorGraph(trained.network, {}).to_bytes(trained),
    }
    resolvers = {
        "": OpResolverType.AUTO,
        ", no XNNPACK": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    }
    for kind, content in files.items():
        for label, resolver in resolvers.items():
            lite = Interpreter(
                model_content=content, num_threads=1, experimental_op_resolver_type=resolver
            )
            lite.allocate_tensors()
            ports = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]

            def call(lite=lite, ports=ports):
                lite.set_tensor(ports[0], batch)
                lite.invoke()
                return lite.get_tensor(ports[1])

            yield f"LiteRT, {kind}{label}", call


def native(trained):
    return load_bytes(exported(trained, "swb"), Path("m.swb"))


def whole_assessment(trained):
    """The features of six new windows, then the network on a sequence that ends in them."""
    windows = (
        np.random.default_rng(0).normal(size=(len(USUAL_ANALOG), 256)).cumsum(axis=1).astype("f4")
    )
    model, sequence = native(trained), trained.sequences[:1].copy()

    def assess(features, network):
        def call():
            sequence[0, -1] = features(windows).ravel()[: sequence.shape[-1]]
            return network()

        return call

    ours = assess(window_features, lambda: model.predict(sequence))
    peers = {
        f"PyWavelets and {name}": assess(lambda x: reference_features(x, "f4"), call)
        for name, call in onnx_calls(trained, sequence)
    }
    return against_best("whole assessment, 6 × 256 and the reference network", ours, peers)


def results(folder):
    models = {
        "reference (16 × 24, 64 and 64 units)": random_trained(),
        "8 and 8 units": random_trained(units=(8, 8)),
        "128 and 128 units": random_trained(units=(128, 128)),
    }
    if DEMO_MODEL.exists():
        models["the demo's model"] = Trained.from_bytes(DEMO_MODEL.read_bytes(), DEMO_MODEL)
    for name, trained in models.items():
        model, sequence = native(trained), trained.sequences[0]
        peers = dict([*onnx_calls(trained, sequence[None]), *litert_calls(trained, sequence[None])])
        yield against_best(f"network, {name}", lambda m=model, x=sequence: m.predict(x), peers)
    yield whole_assessment(random_trained())
