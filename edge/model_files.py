"""Tells a model that steerwake wrote from any other file, by the checksum that each one carries."""

from pathlib import Path

from steerwake.core.binding.image import Image
from steerwake.core.errors import InputError
from steerwake.core.pipeline import SIMULATED, Pipeline
from steerwake.edge.backends import read_model_file
from steerwake.edge.envelope import unseal


def is_intact_model(path: Path) -> bool:
    return _pipeline_in(path) is not None


def is_simulated_model(path: Path) -> bool:
    """Whether it is intact, and was trained on simulated data alone."""
    pipeline = _pipeline_in(path)
    return pipeline is not None and pipeline.trained_on == SIMULATED


def _pipeline_in(path: Path) -> Pipeline | None:
    try:
        content = read_model_file(path)
        image = content if path.suffix.lower() == ".swb" else unseal(content, path)
        return Image(image, path).pipeline
    except InputError:
        return None
