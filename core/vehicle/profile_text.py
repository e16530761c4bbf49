"""Writes a drafted vehicle profile as TOML."""

import os
from pathlib import Path

import tomlkit
from tomlkit.items import InlineTable

from steerwake.core.vehicle.profile import Source, Vehicle


def profile_text(vehicle: Vehicle, folder: Path | None) -> str:
    """With DBC paths relative to `folder`, or absolute without one."""
    buses = [source.bus for source in vehicle.sources.values()]
    main_bus = max(buses, key=buses.count)

    profile = tomlkit.document()
    profile.add(
        tomlkit.comment("A draft. Check each line against what steerwake inspect says with it.")
    )
    if folder:
        profile["dbc"] = [os.path.relpath(path, folder) for path in vehicle.dbc]
    else:
        profile["dbc"] = [str(path.resolve()) for path in vehicle.dbc]
    if vehicle.j1939:
        profile["j1939"] = True
    profile["bus"] = main_bus
    profile["signals"] = {
        signal: _entry(source, main_bus) for signal, source in vehicle.sources.items()
    }
    return tomlkit.dumps(profile)


def _entry(source: Source, main_bus: str | None) -> InlineTable:
    entry = tomlkit.inline_table()
    entry["from"] = list(source.names) if len(source.names) > 1 else source.names[0]
    if source.unit:
        entry["unit"] = source.unit
        entry.comment("the unit is a guess: the DBC gives none that is known")
    if source.scale < 0:
        entry["invert"] = True
    if source.bus != main_bus:
        entry["bus"] = source.bus
    return entry
