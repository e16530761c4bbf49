"""Writes a trained model in a runtime's format, once that runtime has got it right."""

from importlib import import_module
from pathlib import Path

from steerwake.core.errors import InputError, extra
from steerwake.core.files import write_whole
from steerwake.core.outputs import require_replaceable
from steerwake.edge.backends import load_bytes
from steerwake.edge.model_files import is_intact_model
from steerwake.edge.trained import Trained
from steerwake.export.quantize import quantize
from steerwake.export.verify import LARGEST_ERROR, LEAST_AGREEMENT, Verdict, compare

FORMATS = ("swb", "onnx", "tflite")


def convert(trained: Trained, path: Path, keep_float: bool = False) -> tuple[bytes, Verdict]:
    """The bytes of an export in the format of `path`'s suffix, and how well it does.

    Nothing is written. The weights are int8, unless `keep_float`.
    """
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: an export's name ends in .swb, .onnx or .tflite")
    if keep_float and kind == "swb":
        raise InputError(f"{path}: a .swb is always int8; --float is for .onnx and .tflite")
    with extra(kind):
        writer = import_module(f"{__name__}.{kind}")
    # Half of the sequences calibrate, and the other half judge.
    middle = len(trained.sequences) // 2
    quantized = {} if keep_float else quantize(trained.network, trained.sequences[:middle])
    content = writer.build(trained, quantized)
    actual = load_bytes(content, path).predict(trained.sequences[middle:])
    return content, compare(trained.probabilities[middle:], actual, len(content))


def verified(trained: Trained, path: Path, keep_float: bool = False) -> tuple[bytes, Verdict]:
    """Like convert, but refuses a file that is too far from the trained model."""
    content, verdict = convert(trained, path, keep_float)
    if not verdict.passed:
        raise InputError(
            f"{path}: not written: {verdict}. It needs {LEAST_AGREEMENT:.1%} and {LARGEST_ERROR}; "
            "export to .onnx or .tflite with --float, or train with another --seed"
        )
    return content, verdict


def export(trained: Trained, path: Path, keep_float: bool = False) -> Verdict:
    """Writes the export to `path`, or raises InputError if it is too far from the model."""
    require_replaceable(path, "export", is_intact_model)
    content, verdict = verified(trained, path, keep_float)
    write_whole(path, content)
    return verdict
