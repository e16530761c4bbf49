"""The compiled module, for the other modules of this package alone."""

from typing import Any

from steerwake.core.binding import _native  # type: ignore[attr-defined]
from steerwake.core.errors import InputError

ffi: Any = _native.ffi
lib: Any = _native.lib


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def check(status: int, subject: object) -> None:
    """Raises InputError about `subject`, unless the status is SW_OK."""
    if status != lib.SW_OK:
        raise InputError(f"{subject}: {text(lib.sw_status_text(status))}")
