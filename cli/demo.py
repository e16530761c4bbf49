from pathlib import Path

import click

from steerwake.cli import options
from steerwake.cli.train import describe, train_to
from steerwake.core.errors import extra

_DRIVERS, _MINUTES, _SEED, _RATE = 8, 30, 0, 50


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.PATH, default="demo")
def command(folder: Path) -> None:
    """Simulate drivers, train, export, and monitor an unseen driver."""
    from steerwake.cli.view import View
    from steerwake.core.pipeline import Pipeline
    from steerwake.edge import load
    from steerwake.export import FORMATS, verified

    with extra("train"):
        import torch  # noqa: F401 (if it is missing, say so before the simulation)

        from steerwake.train.data.simulate import log_name, simulate
        from steerwake.train.data.trips import read_trips
        from steerwake.train.evaluation.figures import as_png, timeline
        from steerwake.train.evaluation.metrics import classification
        from steerwake.train.evaluation.replay import replay
        from steerwake.train.output_files import DemoFiles
        from steerwake.train.recipes import Plan

    files = DemoFiles(folder, FORMATS, map(log_name, range(_DRIVERS + 1)))
    outputs = files.outputs

    click.echo(f"1/4 Simulating {_DRIVERS} drivers for {_MINUTES} minutes each", err=True)
    simulate(files.trips, range(_DRIVERS), _MINUTES, _SEED, _RATE, outputs=outputs)
    simulate(files.unseen, [_DRIVERS], _MINUTES, _SEED, _RATE, outputs=outputs)

    click.echo("2/4 Selecting features and searching for a network", err=True)
    trained = train_to(files.model, files.write, files.trips, Pipeline(), Plan(seed=_SEED))
    click.echo(f"{files.model}: {describe(trained)}")

    click.echo("3/4 Exporting to int8", err=True)
    for path in files.exports:
        content, verdict = verified(trained, path)
        outputs.write(path, content)
        click.echo(f"{path}: {verdict}")

    click.echo("4/4 Monitoring a driver that training never saw", err=True)
    (trip,) = read_trips(files.unseen)
    view = View()
    record = replay(trip, load(folder / "model.swb"), trained.pipeline.levels, watch=view.show)
    view.summarise()
    outputs.write(files.timeline, as_png(timeline(record, "An unseen driver (simulated data)")))
    accuracy = classification([record])["balanced_accuracy"]
    click.echo(f"Balanced accuracy on this driver: {accuracy:.0%}.")
    click.echo(f"Timeline: {files.timeline}")
    click.echo(f"Again: steerwake monitor {folder / 'model.swb'} {trip.log}")
    click.echo(
        "\nThe data is simulated. It shows that the pipeline works, not that it detects fatigue."
    )
