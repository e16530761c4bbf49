"""A cheaper import of python-can, for the commands that may read CAN frames or a DBC."""

import sys
from importlib import import_module


def import_can_without_mf4() -> None:
    """Keeps python-can from importing asammdf, which costs 0.7 s and 100 MB.

    Our MF4 reader imports asammdf by itself, and still can. python-can's own reader and writer of
    MF4 stop working in this process, so only a command may call this, and never the library.
    """
    if "asammdf" in sys.modules:
        return
    sys.modules["asammdf"] = None  # type: ignore[assignment]  # makes its import fail
    try:
        import_module("can")
    finally:
        del sys.modules["asammdf"]
