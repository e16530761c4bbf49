from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("log", type=options.PATH)
@options.output("The signal table: .csv or .parquet.")
@options.vehicle
@click.option(
    "--rate", type=float, default=10.0, help="Of the grid, in Hz. 0 writes every sample as decoded."
)
def command(log: Path, output: Path, vehicle: str | None, rate: float) -> None:
    """Turn a log into a signal table."""
    from steerwake.core.errors import extra
    from steerwake.core.files import refuse_overwrite
    from steerwake.core.grid import resample
    from steerwake.core.logs import open_log
    from steerwake.core.vehicle import load_vehicle

    with extra("logs"):
        from steerwake.core.logs.writer import write_table

    refuse_overwrite(output, log)
    opened = open_log(log, load_vehicle(vehicle))
    count = write_table(output, resample(opened.rows, rate, log), opened.sources)
    click.echo(f"{output}: {count} rows of {', '.join(opened.sources)}")
