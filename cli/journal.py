from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("journal", type=options.PATH)
def command(journal: Path) -> None:
    """Print a live monitor's journal as JSON lines."""
    from steerwake.edge.fleet.journal import read_events

    for event in read_events(journal):
        print(event)
