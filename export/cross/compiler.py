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
    static_triple: str  # for firmware, only to measure with
    cpu: str
    glibc_triple: str = ""  # Linux only
    wheel_platform: str = ""
    gcc_flags: str = ""  # firmware only


def _linux(machine: str) -> Target:
    """glibc 2.27 is a Jetson Nano's. Newer instructions are chosen at run time."""
    return Target(
        f"{machine}-linux-musl",
        "baseline",
        f"{machine}-linux-gnu.2.27",
        f"manylinux_2_27_{machine}",
    )


def _cortex(core: str, fpu: str, zig_features: str) -> Target:
    flags = f"-mcpu=cortex-{core} -mthumb -mfloat-abi=hard -mfpu={fpu}"
    return Target("thumb-linux-musleabihf", f"cortex_{core}{zig_features}", gcc_flags=flags)


TARGETS = {
    "aarch64": _linux("aarch64"),
    "armv7": Target(
        "arm-linux-musleabihf", "cortex_a7", "arm-linux-gnueabihf.2.28", "linux_armv7l"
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
    triple: str
    cpu: str
    work: Path
    includes: Sequence[Path] = ()

    def _cc(self, output: Path, *arguments: object) -> Path:
        output.parent.mkdir(parents=True, exist_ok=True)
        _zig(
            "cc",
            "-target",
            self.triple,
            f"-mcpu={self.cpu}",
            *FLAGS,
            "-g0",
            *arguments,
            "-o",
            output,
        )
        return output

    def objects(self, sources: Sequence[Path], *flags: str) -> list[Path]:
        """With a section and a frame size for each function, which the footprint reads."""
        flags += ("-c", "-ffunction-sections", "-fdata-sections", "-fstack-size-section")
        flags += (*(f"-I{folder}" for folder in self.includes), *["-fPIC"] * ("gnu" in self.triple))

        def compiled(source: Path) -> Path:
            return self._cc(self.work / self.triple / f"{source.stem}.o", *flags, source)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compiled, sources))

    def link(self, objects: Sequence[Path], output: Path, *flags: str) -> Path:
        return self._cc(output, *objects, "-s", "-Wl,--gc-sections", "-lm", *flags)

    def archive(self, objects: Sequence[Path], output: Path) -> None:
        _zig("ar", "rcs", output, *objects)
