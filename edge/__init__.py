"""What runs in a vehicle. docs/python-api.md is the reference."""

from steerwake.core.binding.kernels import window_features
from steerwake.core.binding.tables import PAPER_FEATURES as FEATURE_NAMES
from steerwake.core.errors import InputError
from steerwake.edge.backends import load
from steerwake.edge.model import Model
from steerwake.edge.monitor import Assessment, Monitor

__all__ = [
    "FEATURE_NAMES",
    "Assessment",
    "InputError",
    "Model",
    "Monitor",
    "load",
    "window_features",
]
