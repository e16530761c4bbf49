"""Which function may call which, and the stack that a chain of calls can take.

Frame sizes and direct calls are read from the object files. A call through a pointer leaves no
trace there, so those are read from the LLVM IR, the compiler's intermediate code. C allows such a
call only with the function's own type, so it may reach any function that has those parameters and
whose address is taken somewhere. This covers every table of functions, however it is reached.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

# For memcpy, expf and soft doubles, whose frames we cannot see. It also covers the 128 bytes that
# a function on x86-64 may use below its frame.
LIBRARY_STACK = 128
# A frame's size on x86-64 leaves out the return address, and the gap that aligns it for AVX-512.
_X86_FRAME_OVERHEAD = 8 + 64

_DEFINITION = re.compile(r"define [^@]*@(?P<name>[\w.]+)\((?P<parameters>.*)\)")
_CALL_THROUGH_POINTER = re.compile(r"\bcall [^@\"]*?%[\w.]+\((?P<parameters>.*)\)")
_NAME_THAT_IS_NOT_CALLED = re.compile(r"@([\w.]+)(?![\w.(])")
_INNERMOST_PARENTHESES = re.compile(r"\([^()]*\)")

ParameterTypes = tuple[str, ...]


@dataclass(eq=False)
class Function:
    """One compiled function. Static functions of one name in two files are two of these."""

    name: str
    is_static: bool
    frame_bytes: int
    parameters: ParameterTypes = ()
    names_used: set[str] = field(default_factory=set)
    pointer_calls: set[ParameterTypes] = field(default_factory=set)
    callees: set["Function"] = field(default_factory=set)


def read_call_graph(objects: Sequence[Path], ir_files: Sequence[Path]) -> list[Function]:
    """Every function, with its callees. Each object has its IR at the same index."""
    units = [_read_object(path) for path in objects]
    functions = [function for unit in units for function in unit.values()]
    public = {function.name: function for function in functions if not function.is_static}

    pointer_targets: set[Function] = set()
    for unit, ir_file in zip(units, ir_files, strict=True):
        visible = public | unit
        ir = ir_file.read_text("utf-8")
        _add_parameters_and_pointer_calls(unit, ir)
        addresses_taken = _NAME_THAT_IS_NOT_CALLED.findall(ir)
        pointer_targets.update(visible[name] for name in addresses_taken if name in visible)
        for function in unit.values():
            function.callees = {visible[name] for name in function.names_used if name in visible}

    for function in functions:
        for target in pointer_targets:
            if target.parameters in function.pointer_calls:
                function.callees.add(target)
    return functions


def deepest_stack(functions: Iterable[Function], entry_points: Sequence[str]) -> int:
    """The most bytes of stack that a call to any of these public functions can take."""
    public = {function.name: function for function in functions if not function.is_static}
    return max(_stack_from(public[name], frozenset()) for name in entry_points)


def _stack_from(function: Function, callers: frozenset[Function]) -> int:
    # Nothing in the core recurses, so a chain holds no function twice. The graph can still have
    # cycles, where a function calls through a pointer of its own type.
    chain = callers | {function}
    below = [_stack_from(callee, chain) for callee in function.callees - chain]
    return function.frame_bytes + max([LIBRARY_STACK, *below])


def _read_object(path: Path) -> dict[str, Function]:
    """The functions of an object file by name. Each must be in a section of its own."""
    with path.open("rb") as file:
        elf: Any = ELFFile(file)
        symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
        frame_bytes = _frame_bytes_by_section(elf)
        by_section: dict[int, Function] = {}
        for symbol in symbols:
            section_index = symbol["st_shndx"]
            if symbol["st_info"]["type"] != "STT_FUNC" or section_index == "SHN_UNDEF":
                continue
            if section_index not in frame_bytes:
                raise ValueError(f"{path.name}: the stack frame of {symbol.name} has no fixed size")
            is_static = symbol["st_info"]["bind"] == "STB_LOCAL"
            by_section[section_index] = Function(symbol.name, is_static, frame_bytes[section_index])

        for section in elf.iter_sections():
            holds_relocations = section["sh_type"] in ("SHT_REL", "SHT_RELA")
            if not holds_relocations or section["sh_info"] not in by_section:
                continue
            caller = by_section[section["sh_info"]]
            for relocation in section.iter_relocations():
                symbol = symbols[relocation["r_info_sym"]]
                # A static function may be referred to by its section, which has no name.
                local = by_section.get(symbol["st_shndx"])
                caller.names_used.add(local.name if local else symbol.name)
    return {function.name: function for function in by_section.values()}


def _frame_bytes_by_section(elf: Any) -> dict[int, int]:
    overhead = _X86_FRAME_OVERHEAD if elf["e_machine"] == "EM_X86_64" else 0
    address_bytes = elf.elfclass // 8
    frame_bytes = {}
    for section in elf.iter_sections():
        if section.name == ".stack_sizes":
            # The function's address, then the size as ULEB128: 7 bits a byte, the lowest first.
            digits = section.data()[address_bytes:]
            size = sum((byte & 0x7F) << (7 * index) for index, byte in enumerate(digits))
            frame_bytes[section["sh_link"]] = size + overhead
    return frame_bytes


def _add_parameters_and_pointer_calls(unit: dict[str, Function], ir: str) -> None:
    function = None
    for line in ir.splitlines():
        if definition := _DEFINITION.match(line):
            function = unit.get(definition["name"])
            if function:
                function.parameters = _parameter_types(definition["parameters"])
        elif function and (call := _CALL_THROUGH_POINTER.search(line)):
            function.pointer_calls.add(_parameter_types(call["parameters"]))


def _parameter_types(parameters: str) -> ParameterTypes:
    """From "ptr captures(none) %0, i32 noundef %1" to ("ptr", "i32")."""
    while _INNERMOST_PARENTHESES.search(parameters):  # they may hold commas
        parameters = _INNERMOST_PARENTHESES.sub("", parameters)
    return tuple(parameter.split()[0] for parameter in parameters.split(",") if parameter)
