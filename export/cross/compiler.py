"""The targets, and Zig's C compiler, which reaches them all from a pip package."""

import os
import platform
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import ziglang

from steerwake.core.errors import InputError
from steerwake.csrc.binding import FLAGS


@dataclass(frozen=True)
class Target:
    """A kind of machine to build for. A triple names a CPU family, a system and a C library."""

    static_triple: str  # of the static program; for firmware, only to measure with
    cpu: str  # as Zig names it
    glibc_triple: str = ""  # of the libraries and the wheel; Linux only
    wheel_platform: str = ""  # Linux only
    gcc_flags: str = ""  # firmware only


def _linux(machine: str) -> Target:
    """glibc 2.27 is a Jetson Nano's. Newer instructions are chosen at run time."""
    return Target(
        static_triple=f"{machine}-linux-musl",
        cpu="baseline",
        glibc_triple=f"{machine}-linux-gnu.2.27",
        wheel_platform=f"manylinux_2_27_{machine}",
    )


def _cortex(core: str, fpu: str, zig_features: str) -> Target:
    flags = f"-mcpu=cortex-{core} -mthumb -mfloat-abi=hard -mfpu={fpu}"
    return Target("thumb-linux-musleabihf", f"cortex_{core}{zig_features}", gcc_flags=flags)


TARGETS = {
    "aarch64": _linux("aarch64"),
    "armv7": Target(
        static_triple="arm-linux-musleabihf",
        cpu="cortex_a7",
        glibc_triple="arm-linux-gnueabihf.2.28",
        wheel_platform="linux_armv7l",
    ),
    "cortex-m4": _cortex("m4", "fpv4-sp-d16", "+vfp4d16sp"),
    "cortex-m7": _cortex("m7", "fpv5-sp-d16", "+fp_armv8d16sp"),
    "host": _linux(platform.machine().replace("arm64", "aarch64")),
}


def _zig(*arguments: object) -> None:
    command = [str(Path(ziglang.__file__).with_name("zig")), *map(str, arguments)]
    # Zig's cache of the C library, which takes 40 s to build, depends on the working directory.
    result = subprocess.run(command, capture_output=True, text=True, check=False, cwd="/")
    if result.returncode:
        raise InputError(f"the compiler failed: {result.stderr.strip()[-2000:]}")


@dataclass(frozen=True)
class Compiler:
    """Compiles for one triple and CPU, and keeps intermediate files in the folder `work`."""

    triple: str
    cpu: str
    work: Path
    includes: Sequence[Path] = ()

    def objects(self, sources: Sequence[Path], *flags: str) -> list[Path]:
        """An object file for each source, in the same order."""
        return self._compile_each(sources, ".o", [*flags, "-c"])

    def llvm_ir(self, sources: Sequence[Path]) -> list[Path]:
        """For each source, the optimised intermediate code of its object file, as text."""
        return self._compile_each(sources, ".ll", ["-S", "-emit-llvm"])

    def link(self, objects: Sequence[Path], output: Path, *flags: str) -> Path:
        """Writes a stripped program or shared library, and returns its path."""
        return self._cc(output, *objects, "-s", "-Wl,--gc-sections", "-lm", *flags)

    def archive(self, objects: Sequence[Path], output: Path) -> None:
        """Writes a static library."""
        _zig("ar", "rcs", output, *objects)

    def _compile_each(self, sources: Sequence[Path], suffix: str, flags: list[str]) -> list[Path]:
        # A section and a frame size for each function, which the footprint reads.
        flags = [*flags, "-ffunction-sections", "-fdata-sections", "-fstack-size-section"]
        flags += [f"-I{folder}" for folder in self.includes]
        is_for_shared_library = "gnu" in self.triple
        if is_for_shared_library:
            flags.append("-fPIC")
        is_for_firmware = self.triple.startswith("thumb")
        if is_for_firmware:
            # Unrolling costs a Cortex-M about 30 KB of flash, and saves 1% of its instructions.
            flags.append("-fno-unroll-loops")

        def compile_one(source: Path) -> Path:
            # Two folders may each have a source of the same name.
            output = self.work / self.triple / source.parent.name / f"{source.stem}{suffix}"
            return self._cc(output, *flags, source)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compile_one, sources))

    def _cc(self, output: Path, *arguments: object) -> Path:
        output.parent.mkdir(parents=True, exist_ok=True)
        machine = ("-target", self.triple, f"-mcpu={self.cpu}")
        _zig("cc", *machine, *FLAGS, "-g0", *arguments, "-o", output)
        return output
