"""Flash, RAM and worst-case stack, read from what the compiler made."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from steerwake.export.cross.compiler import Compiler
from steerwake.export.cross.kit import CSRC

_LIBRARY_STACK = 128  # for memcpy, expf and soft doubles, whose frames we cannot see
_KERNELS = tuple(source.stem for source in CSRC.glob("kernels/*.c"))
_CALL_KERNELS = ("features", "monitor", "network")  # through the table, so with no relocation
_MAIN_LOOP = (
    "sw_kit_start",
    "sw_monitor_assess",
    "sw_monitor_tick",
    "sw_monitor_acknowledge",
    "sw_monitor_reset",
)
_INTERRUPT = ("sw_monitor_push_frame", "sw_monitor_push_sample")

Function = tuple[str, str]  # its object file, and its name


def _call_graph(objects: Sequence[Path]) -> tuple[dict[Function, int], dict[Function, set[str]]]:
    frames: dict[Function, int] = {}
    callees: dict[Function, set[str]] = {}
    for path in objects:
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            sections = list(elf.iter_sections())
            symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
            at = {s["st_shndx"]: s.name for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
            for section in sections:
                if section.name == ".stack_sizes":  # an address, then a ULEB128 size
                    size = section.data()[elf.elfclass // 8 :]
                    frames[path.stem, at[section["sh_link"]]] = sum(
                        (byte & 0x7F) << 7 * i for i, byte in enumerate(size)
                    )
                elif section["sh_type"] in ("SHT_REL", "SHT_RELA") and section["sh_info"] in at:
                    used = (symbols[entry["r_info_sym"]] for entry in section.iter_relocations())
                    callees[path.stem, at[section["sh_info"]]] = {
                        at.get(s["st_shndx"], s.name) for s in used
                    }
    return frames, callees


def _stacks(objects: Sequence[Path]) -> tuple[int, int]:
    """The deepest chain of calls from the main loop, and from the interrupt. Nothing recurses."""
    frames, callees = _call_graph(objects)

    @cache
    def depth(function: Function) -> int:
        unit, own_name = function
        names = callees.get(function, set()) - {own_name}
        called = [
            f for f in frames if f[1] in names and (f[0] == unit or (unit, f[1]) not in frames)
        ]
        called += [f for f in frames if f[0] in _KERNELS and unit in _CALL_KERNELS]
        return frames[function] + max(map(depth, called), default=_LIBRARY_STACK)

    main_loop, interrupt = (
        max(depth(f) for f in frames if f[1] in names) for names in (_MAIN_LOOP, _INTERRUPT)
    )
    return main_loop, interrupt


def _sizes(compiler: Compiler, objects: Sequence[Path], symbols: Sequence[str]) -> tuple[int, int]:
    """The bytes in the file, and in RAM, of a program that refers to these symbols."""
    source = compiler.work / "measured.c"
    uses = "".join(f"kept = (size_t)&{name};" for name in symbols)
    source.write_text(f'#include "steerwake_kit.h"\nvolatile size_t kept; int main() {{{uses}}}')
    program = compiler.link([*compiler.objects([source]), *objects], compiler.work / "measured")
    with program.open("rb") as file:
        loaded = [s for s in ELFFile(file).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    return (
        sum(s["sh_size"] for s in loaded if s["sh_type"] != "SHT_NOBITS"),
        sum(s["sh_size"] for s in loaded if s.name in (".data", ".bss")),
    )


def footprint(
    compiler: Compiler, core: Sequence[Path], data: Sequence[Path], monitor_bytes: int | None
) -> dict[str, int | None]:
    """What the monitor adds to an empty program, library routines included."""
    whole, empty = (
        _sizes(compiler, [*core, *data], (*_MAIN_LOOP, *_INTERRUPT, "sw_kit_options")),
        _sizes(compiler, [], ()),
    )
    main_loop, interrupt = _stacks([*core, *data])
    return {
        "flash": whole[0] - empty[0],
        "ram": monitor_bytes and monitor_bytes + whole[1] - empty[1] + main_loop + interrupt,
        "monitor": monitor_bytes,
        "stack": main_loop,
        "interrupt_stack": interrupt,
    }
