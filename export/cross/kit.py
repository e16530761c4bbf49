"""The firmware kit: the C sources, with a model and a decode table as constant data."""

import shutil
import textwrap
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np

from steerwake import csrc
from steerwake.core.binding.monitor import CoreMonitor
from steerwake.core.signals import SIGNALS
from steerwake.core.vehicle.decode_table import DecodeTable
from steerwake.edge import Model
from steerwake.export.cross.compiler import Target

CSRC = Path(csrc.__file__).parent
# At 400 mapped frames a second, the main loop has 160 ms to come round.
QUEUE = 64
_HEADING = "/* Written by steerwake build. */\n"


def _array(declaration: str, items: Iterable[str]) -> str:
    return (
        f"{declaration} = {{\n{textwrap.indent(textwrap.fill(', '.join(items), 96), '    ')}\n}};\n"
    )


def _string(text: str) -> str:
    """Whatever the text is, it stays inside the literal."""
    return (
        '"' + "".join(chr(b) if bytes([b]).isalnum() else f"\\{b:03o}" for b in text.encode()) + '"'
    )


def _initialiser(value: object) -> str:
    """A dataclass or a tuple of numbers, as C writes a struct or an array."""
    if is_dataclass(value):
        members = (
            f".{each.name} = {_initialiser(getattr(value, each.name))}" for each in fields(value)
        )
        return "{" + ", ".join(members) + "}"
    if isinstance(value, tuple):
        return "{" + ", ".join(map(_initialiser, value)) + "}"
    if isinstance(value, int):
        return f"{value:#x}" if value > 0xFF else f"{value:d}"
    return repr(value)


def _data(model: Model | None, table: DecodeTable) -> str:
    # C has no empty arrays.
    image = model.image.content if model else bytes(4)
    test_features = CoreMonitor(model.image, ()).test_features() if model else [0.0]
    rules = "".join(f"    /* {SIGNALS[r.signal]} */\n    {_initialiser(r)},\n" for r in table.rules)
    return "\n".join(
        [
            _HEADING + '#include "steerwake_kit.h"\n',
            f"static const sw_rule rules[] = {{\n{rules}}};\n",
            _array(
                "const sw_options sw_kit_options",
                [".rules = rules", f".rule_count = {len(table.rules)}", ".queue = SW_KIT_QUEUE"],
            ),
            _array("const char *const sw_kit_buses[]", [*map(_string, table.buses), "NULL"]),
            _array("const float sw_kit_test_features[]", (f"{x:.8e}f" for x in test_features)),
            _array(
                "const uint32_t sw_kit_image[]",
                map("0x{:08x}".format, np.frombuffer(image, "<u4")),
            ),
        ]
    )


def write_kit(folder: Path, target: Target, model: Model | None, table: DecodeTable) -> int | None:
    """Returns the bytes that the model's monitor needs."""
    for pattern, place in {
        "*.[ch]": "src",
        "kernels/*.[ch]": "src/kernels",
        "kit/*.c": "src",
        "kit/*.h": "include",
        "include/*.h": "include",
        "examples/*.c": "examples",
        "CMakeLists.txt": ".",
    }.items():
        (folder / place).mkdir(parents=True, exist_ok=True)
        for source in CSRC.glob(pattern):
            shutil.copyfile(source, folder / place / source.name)

    image = model.image.content if model else b""
    size = model.image.monitor_bytes(QUEUE) if model else None
    sizes = {"IMAGE_BYTES": len(image), "MONITOR_BYTES": size or 1, "QUEUE": QUEUE}
    defines = "".join(f"#define SW_KIT_{name} {value}\n" for name, value in sizes.items())
    (folder / "include/steerwake_sizes.h").write_text(_HEADING + defines)
    (folder / "src/kit_data.c").write_text(_data(model, table))
    if target.gcc_flags:
        (folder / "toolchain.cmake").write_text(
            "set(CMAKE_SYSTEM_NAME Generic)\n"
            "set(CMAKE_C_COMPILER arm-none-eabi-gcc)\n"
            f'set(CMAKE_C_FLAGS_INIT "{target.gcc_flags}")\n'
            "set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\n"
        )
    return size
