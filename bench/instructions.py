"""Instruction counts and footprints on ARM, under QEMU. No emulated time means anything."""

import tempfile
from pathlib import Path

from arm import firmware, instruction_counts, replay_on_board, write_model_and_log
from timing import command

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_model_and_log(folder)
        for target in ("aarch64", "cortex-m4"):
            command(
                "build", "--target", target, "--model", folder / "model.swb", "-o", folder / target
            )
        for job, (scalar, neon, dot) in instruction_counts(folder / "aarch64/kit").items():
            print(
                f"| {job} | {scalar:,} | {neon:,} ({scalar / neon:.1f}×) "
                f"| {dot:,} ({scalar / dot:.1f}×) |"
            )
        program = firmware(folder / "cortex-m4/kit", "replay_bare")
        _, costs = replay_on_board("cortex-m4", program, folder)
        print(f"Cortex-M4F, as seen with GCC: {costs}")
        print((folder / "cortex-m4/footprint.json").read_text())
