"""steerwake build: libraries, a program, a wheel and a firmware kit for a target."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from steerwake.core.dbc import decode_table
from steerwake.core.errors import InputError, notices
from steerwake.core.files import naming_a_full_disk
from steerwake.core.vehicle import Vehicle
from steerwake.edge import fleet
from steerwake.edge.backends.native import NativeModel
from steerwake.edge.fleet.store import require_signals
from steerwake.export.cross.compiler import TARGETS, Compiler
from steerwake.export.cross.folder import FOOTPRINT, BuildFolder, names_under
from steerwake.export.cross.footprint import footprint
from steerwake.export.cross.kit import CSRC, write_kit
from steerwake.export.cross.wheel import write_wheel


def build(name: str, folder: Path, model: NativeModel | None, vehicle: Vehicle) -> dict[str, Any]:
    """Returns the footprint. Nothing reaches `folder` until all of it is built."""
    if not vehicle.dbc:
        raise InputError(f"{vehicle.path}: names no dbc, so it cannot decode frames")
    destination = BuildFolder(folder, name)
    destination.check()
    table, target = decode_table(vehicle), TARGETS[name]
    if model:
        require_signals(model, table.sources, "the model")
    if model and model.pipeline.simulated:
        notices.warning("the model was trained on simulated data, so in a vehicle it never alerts")

    with tempfile.TemporaryDirectory() as temporary, naming_a_full_disk(Path(temporary).parent):
        work, out = Path(temporary), Path(temporary, "out")
        kit = out / "kit"
        monitor_bytes = write_kit(kit, target, model, table)
        destination.claim(names_under(out))
        core_sources = sorted(set(kit.glob("src/**/*.c")) - set(kit.glob("src/kit*.c")))
        static = Compiler(target.static_triple, target.cpu, work, [kit / "include"])
        core, data = static.objects(core_sources), static.objects(sorted(kit.glob("src/kit*.c")))
        report = {"target": name} | footprint(static, core, data, monitor_bytes)
        if target.glibc_triple:
            program = static.objects(sorted(CSRC.glob("linux/*.c")))
            static.link([*core, *data, *program], out / "bin/steerwake-monitor")
            shared = Compiler(target.glibc_triple, target.cpu, work, [kit / "include"])
            core = shared.objects(core_sources)
            shared.link(core, out / "lib/libsteerwake.so", "-shared", "-Wl,-soname,libsteerwake.so")
            shared.archive(core, out / "lib/libsteerwake.a")
            shutil.copytree(CSRC / "include", out / "include")
            shutil.copytree(Path(fleet.__file__).with_name("packaging"), out / "packaging")
            write_wheel(shared, core, target.wheel_platform, out)
        (out / FOOTPRINT).write_text(json.dumps(report, indent=1))
        destination.update_from(out)
    return report
