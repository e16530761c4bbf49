from pathlib import Path
from typing import Any

import click

from steerwake.cli import options
from steerwake.cli.python_can import import_can_without_mf4
from steerwake.core.errors import InputError

# The columns after a signal's name: the key of each in the report, and its heading.
_HEADINGS = {
    "samples": "samples",
    "rate": "Hz",
    "resolution": "step",
    "min": "min",
    "max": "max",
    "unit": "unit",
    "gaps": "gaps",
    "longest_constant": "still (s)",
    "source": "source",
}
_ROW = "{:<15}{:>8}{:>7}{:>9}{:>10}{:>10} {:<6}{:>5}{:>10}  {}"
_MOST_STUCK_LINES = 10  # for each signal


@click.command()
@click.argument("log", type=options.PATH)
@options.vehicle
@click.option(
    "--dbc",
    type=options.PATH,
    multiple=True,
    help="Draft a profile from this DBC. Repeat it for several.",
)
@click.option("-o", "--output", type=options.PATH, help="Write the drafted profile here.")
@click.option("--plot", type=options.PATH, help="Draw the signals into this .png, .svg or .pdf.")
@options.as_json
def command(
    log: Path,
    vehicle: str | None,
    dbc: tuple[Path, ...],
    output: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Say what a log holds, and check its signs and units."""
    import json

    from steerwake.core.outputs import Outputs
    from steerwake.core.vehicle.inspection import inspect, survey_frames, with_signs_mended
    from steerwake.core.vehicle.profile import load_vehicle

    if (dbc and vehicle) or (output and not dbc):
        raise InputError("give --vehicle to use a profile, or --dbc (and -o) to draft one")
    import_can_without_mf4()
    if output:
        outputs = Outputs(output.parent, "inspect")
        outputs.claim(output)
    if plot:
        from steerwake.core.vehicle.plot import Plot

        picture = Plot(plot)
    if not (dbc or vehicle) and (survey := survey_frames(log)):
        click.echo(json.dumps(survey) if as_json else "\n".join(_frame_lines(survey)))
        return
    profile = load_vehicle(vehicle)
    if dbc:
        from steerwake.core.vehicle.draft import draft_vehicle
        from steerwake.core.vehicle.profile_text import profile_text

        profile = draft_vehicle(log, dbc)
    inspection = inspect(log, profile)
    report = inspection.report
    lines = _lines(report, drafted=bool(dbc))
    if dbc:
        mended = with_signs_mended(profile, inspection)
        report["profile"] = profile_text(mended, output.parent if output else None)
        if output:
            outputs.write(output, report["profile"].encode())
            lines.append(f"\nThe drafted profile is {output}.")
        else:  # as comments, so that all of it can be saved as the profile
            comments = [f"# {line}".rstrip() for line in "\n".join(lines).splitlines()]
            lines = [*comments, "", report["profile"]]
    if plot:
        panels = {
            f"{signal}  {report['signals'][signal]['unit']}": values
            for signal, values in inspection.grid.items()
        }
        picture.draw(inspection.seconds, panels)
    click.echo(json.dumps(report) if as_json else "\n".join(lines))


def _counts(report: dict[str, Any]) -> str:
    return ", ".join(
        f"{count} {name.replace('_', ' ')}" for name, count in report["counts"].items()
    )


def _frame_lines(survey: dict[str, Any]) -> list[str]:
    lines = [f"{survey['log']}: {_counts(survey)}"]
    lines += [
        f"{bus}: {sum(ids.values())} frames of {len(ids)} ids"
        for bus, ids in survey["buses"].items()
    ]
    return [
        *lines,
        *survey["notices"],
        "To decode them, give --dbc FILE, --vehicle PROFILE or --vehicle j1939.",
    ]


def _lines(report: dict[str, Any], drafted: bool) -> list[str]:
    return [
        f"{report['log']}: {report['format']}, {report['seconds']:g} s; {_counts(report)}",
        "",
        *_signal_table(report["signals"]),
        "",
        f"Missing: {', '.join(report['missing']) or 'nothing'}.",
        *_signal_remarks(report["signals"]),
        *map(_check_line, report["checks"]),
        *_inversion_lines(report, drafted),
        *report["notices"],
    ]


def _signal_table(signals: dict[str, Any]) -> list[str]:
    lines = [_ROW.format("signal", *_HEADINGS.values())]
    for signal, facts in signals.items():
        cells = [_cell(facts[key]) for key in _HEADINGS]
        lines.append(_ROW.format(signal, *cells))
    return lines


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _signal_remarks(signals: dict[str, Any]) -> list[str]:
    lines = []
    for signal, facts in signals.items():
        for start, end in facts["stuck"][:_MOST_STUCK_LINES]:
            lines.append(f"{signal} is stuck from {start:g} s to {end:g} s.")
    if share := signals.get("lane_assist", {}).get("share_on"):
        lines.append(
            f"Lane assist steers {share:.0%} of the time, and the monitor is inactive then."
        )
    return lines


def _check_line(check: dict[str, Any]) -> str:
    line = f"{check['signal']} against {check['against']}: {check['verdict']}"
    if check["ratio"] is not None:
        line += f" (r = {check['correlation']}, size ×{check['ratio']:g})"
    if check["advice"]:
        line += f"; {check['advice']}"
    return line


def _inversion_lines(report: dict[str, Any], drafted: bool) -> list[str]:
    cure = (
        "the draft has invert = true" if drafted else "turn its invert on, or off, in the profile"
    )
    return [
        f"{signal} ({report['signals'][signal]['source']}) is inverted: {cure}."
        for signal in report["inverted"]
    ]
