from pathlib import Path

import click

from steerwake.cli import options
from steerwake.cli.train import describe, train_to
from steerwake.core.errors import InputError, extra

_DRIVERS, _MINUTES, _SEED, _RATE = 8, 30, 0, 50


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.PATH, default="demo")
def command(folder: Path) -> None:
    """Simulate drivers, train, export, and monitor an unseen driver."""
    from steerwake.cli.view import View
    from steerwake.core.files import write_whole
    from steerwake.edge import load
    from steerwake.edge.pipeline import Pipeline
    from steerwake.export import FORMATS, export

    with extra("train"):
        from steerwake.core.trips import read_trips
        from steerwake.train.figures import as_png, timeline
        from steerwake.train.metrics import classification
        from steerwake.train.recipes import Plan
        from steerwake.train.replay import replay
        from steerwake.train.simulate import simulate

    if not (folder / "trips.csv").exists() and (own := next(folder.glob("model.*"), None)):
        raise InputError(f"{own}: would be overwritten; choose another folder")
    click.echo(f"1/4 Simulating {_DRIVERS} drivers for {_MINUTES} minutes each", err=True)
    trips = simulate(folder / "trips.csv", range(_DRIVERS), _MINUTES, _SEED, _RATE)
    unseen = simulate(folder / "unseen.csv", [_DRIVERS], _MINUTES, _SEED, _RATE)

    click.echo("2/4 Selecting features and searching for a network", err=True)
    trained = train_to(folder / "model.swm", trips, Pipeline(), Plan(seed=_SEED))
    click.echo(f"{folder / 'model.swm'}: {describe(trained)}")

    click.echo("3/4 Exporting to int8", err=True)
    for path in (folder / f"model.{suffix}" for suffix in FORMATS):
        click.echo(f"{path}: {export(trained, path)}")

    click.echo("4/4 Monitoring a driver that training never saw", err=True)
    (trip,), view = read_trips(unseen), View()
    record = replay(trip, load(folder / "model.swb"), trained.pipeline.levels, watch=view.show)
    view.summarise()
    write_whole(
        folder / "timeline.png", as_png(timeline(record, "An unseen driver (simulated data)"))
    )
    click.echo(
        f"Balanced accuracy on this driver: {classification([record])['balanced_accuracy']:.0%}."
    )
    click.echo(f"Timeline: {folder / 'timeline.png'}")
    click.echo(f"Again: steerwake monitor {folder / 'model.swb'} {trip.log}")
    click.echo(
        "\nThe data is simulated. It shows that the pipeline works, not that it detects fatigue."
    )
