from pathlib import Path

import click

from steerwake.cli import options
from steerwake.cli.python_can import import_can_without_mf4
from steerwake.core.errors import InputError, extra, notices

_TARGETS = ("aarch64", "armv7", "cortex-m4", "cortex-m7", "host")


@click.command()
@click.option(
    "--target",
    type=click.Choice(_TARGETS, case_sensitive=False),
    required=True,
    help="aarch64 is a 64-bit Pi or a Jetson.",
)
@click.option("--model", type=options.PATH, help="A .swb to build in.")
@options.vehicle
@options.output("The folder to build into.")
def command(target: str, model: Path | None, vehicle: str | None, output: Path) -> None:
    """Cross-compile for a board, or make a firmware kit."""
    from steerwake.core.vehicle.profile import load_vehicle
    from steerwake.edge import load
    from steerwake.edge.backends.native import NativeModel

    import_can_without_mf4()
    with extra("build"):
        from steerwake.export.cross import build

    loaded = load(model) if model else None
    if loaded is not None and not isinstance(loaded, NativeModel):
        raise InputError(f"{model}: only a .swb can be built in; make one with steerwake export")
    if not vehicle:
        notices.warning("no --vehicle was given, so the decode table is j1939")
    notices.info("building; the first time for a target takes a minute or two")
    report = build(target, output, loaded, load_vehicle(vehicle or "j1939"))
    for path in sorted(
        [*output.glob("*.whl"), *output.glob("bin/*"), *output.glob("lib/*"), output / "kit"]
    ):
        click.echo(path)
    click.echo(
        f"\nFootprint on {target}, from frame to alert{'' if model else ', without a model'}:"
    )
    for label, key in (
        ("flash", "flash"),
        ("RAM", "ram"),
        ("  monitor", "monitor"),
        ("  stack, at worst", "stack"),
        ("  stack of a push", "interrupt_stack"),
    ):
        if report[key] is not None:
            click.echo(f"{label:<18}{report[key]:>9,} bytes")
