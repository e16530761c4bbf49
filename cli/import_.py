from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("name", type=click.Choice(["uah"], case_sensitive=False))
@click.argument("source", type=options.PATH)
@options.output("The folder for the signal tables and trips.csv.")
def command(name: str, source: Path, output: Path) -> None:
    """Turn a public data set, which you have downloaded, into trips."""
    from steerwake.core.errors import extra

    with extra("logs"):
        from steerwake.train.data.uah import import_uah

    trips, count = import_uah(source, output)
    click.echo(f"{trips}: {count} trips")
