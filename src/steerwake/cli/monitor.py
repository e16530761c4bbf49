from pathlib import Path

import click

from steerwake.cli import options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("log", type=options.PATH)
@options.vehicle
@options.providers
@options.as_json
def command(
    model: Path, log: Path, vehicle: str | None, providers: tuple[str, ...], as_json: bool
) -> None:
    """Assess the driver in a log."""
    from steerwake.cli.view import show
    from steerwake.core.errors import notices
    from steerwake.core.logs import open_log
    from steerwake.core.vehicle import load_vehicle
    from steerwake.edge import Monitor, load

    loaded = load(model, providers=providers)
    opened = open_log(log, load_vehicle(vehicle))
    notices.info("%s runs on %s", model, loaded.runtime)
    if loaded.pipeline.simulated:
        notices.warning(
            "%s was trained on simulated data, and says nothing about real drivers", model
        )
    if absent := [signal for signal in loaded.pipeline.signals if signal not in opened.sources]:
        notices.warning("%s lacks %s, which the model needs", log, ", ".join(absent))
    assessments = Monitor(loaded, signals=opened.sources, allow_simulated=True).replay(opened)
    if as_json:
        for assessment in assessments:
            print(assessment.to_json())
    else:
        show(assessments)
