from pathlib import Path
from typing import Any

import click

from steerwake.cli import options
from steerwake.cli.python_can import import_can_without_mf4
from steerwake.core.errors import InputError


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
    from steerwake.core.vehicle import load_vehicle
    from steerwake.edge.inspection import inspect, survey_frames, with_signs_mended

    if (dbc and vehicle) or (output and not dbc):
        raise InputError("give --vehicle to use a profile, or --dbc (and -o) to draft one")
    import_can_without_mf4()
    if output:
        outputs = Outputs(output.parent, "inspect")
        outputs.claim(output)
    if plot:
        from steerwake.core.plot import Plot

        picture = Plot(plot)
    if not (dbc or vehicle) and (survey := survey_frames(log)):
        click.echo(json.dumps(survey) if as_json else "\n".join(_frame_lines(survey)))
        return
    profile = load_vehicle(vehicle)
    if dbc:
        from steerwake.core.draft import draft_vehicle
        from steerwake.core.profile_text import profile_text

        profile = draft_vehicle(log, dbc)
    inspection = inspect(log, profile)
    report, lines = inspection.report, _lines(inspection.report, drafted=bool(dbc))
    if dbc:
        report["profile"] = profile_text(
            with_signs_mended(profile, inspection), output and output.parent
        )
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
    def row(*cells: object) -> str:
        shown = [
            "-" if cell is None else f"{cell:g}" if isinstance(cell, float) else cell
            for cell in cells
        ]
        return "{:<15}{:>8}{:>7}{:>9}{:>10}{:>10} {:<6}{:>5}{:>10}  {}".format(*shown)

    lines = [f"{report['log']}: {report['format']}, {report['seconds']:g} s; {_counts(report)}", ""]
    lines.append(
        row("signal", "samples", "Hz", "step", "min", "max", "unit", "gaps", "still (s)", "source")
    )
    keys = (
        "samples",
        "rate",
        "resolution",
        "min",
        "max",
        "unit",
        "gaps",
        "longest_constant",
        "source",
    )
    lines += [
        row(signal, *(facts[key] for key in keys)) for signal, facts in report["signals"].items()
    ]
    lines += ["", f"Missing: {', '.join(report['missing']) or 'nothing'}."]
    for signal, facts in report["signals"].items():
        lines += [
            f"{signal} is stuck from {start:g} s to {end:g} s."
            for start, end in facts["stuck"][:10]
        ]
    if share := report["signals"].get("lane_assist", {}).get("share_on"):
        lines.append(
            f"Lane assist steers {share:.0%} of the time, and the monitor is inactive then."
        )
    for check in report["checks"]:
        figures = (
            ""
            if check["ratio"] is None
            else f" (r = {check['correlation']}, size ×{check['ratio']:g})"
        )
        advice = check["advice"] and f"; {check['advice']}"
        lines.append(
            f"{check['signal']} against {check['against']}: {check['verdict']}{figures}{advice}"
        )
    for signal in report["inverted"]:
        cure = (
            "the draft has invert = true"
            if drafted
            else "turn its invert on, or off, in the profile"
        )
        lines.append(f"{signal} ({report['signals'][signal]['source']}) is inverted: {cure}.")
    return lines + list(report["notices"])
