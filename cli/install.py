from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("model", type=options.PATH)
@options.root
@options.vehicle
@click.option(
    "--settings",
    type=options.PATH,
    help="Take the vehicle from here.  [default: /etc/steerwake/settings.toml]",
)
def command(model: Path, root: Path, vehicle: str | None, settings: Path | None) -> None:
    """Check a model, and make it the one that the monitor runs."""
    from steerwake.core.errors import notices
    from steerwake.core.vehicle.profile import load_vehicle
    from steerwake.edge.fleet.settings import SYSTEM_SETTINGS, read_settings
    from steerwake.edge.fleet.store import Store

    if not vehicle and (settings or SYSTEM_SETTINGS.exists()):
        vehicle = read_settings(settings or SYSTEM_SETTINGS).vehicle
    installed = Store(root).install(model, load_vehicle(vehicle).sources if vehicle else None)
    if not vehicle:
        notices.warning("no vehicle is set, so only the monitor will check the model's signals")
    if installed.pipeline.simulated:
        notices.warning("the model was trained on simulated data, so on a live bus it never alerts")
    click.echo(f"{root}: now on the model {installed.identity}")
