from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--drivers", type=click.IntRange(1, 10_000), default=8, help="One trip each.")
@click.option("--minutes", type=options.Number(0.1, 1440), default=30.0, help="Of each trip.")
@options.seed
@click.option("--rate", type=options.Number(1, 100), default=50.0, help="Of the logs, in Hz.")
@click.option(
    "--format", "suffix", type=click.Choice(["csv", "parquet"]), default="csv", help="Of the logs."
)
def command(
    folder: Path, drivers: int, minutes: float, seed: int, rate: float, suffix: str
) -> None:
    """Write simulated trips and their trips.csv."""
    from steerwake.core.errors import extra

    with extra("train"):
        from steerwake.train.data.simulate import simulate

    trips = simulate(folder / "trips.csv", range(drivers), minutes, seed, rate, suffix)
    click.echo(f"{trips}: {drivers} simulated drivers, {minutes:g} minutes each")
