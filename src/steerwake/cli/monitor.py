from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from steerwake.cli import options
from steerwake.core.errors import InputError, notices

if TYPE_CHECKING:
    from steerwake.cli.view import View
    from steerwake.edge import Model
    from steerwake.edge.fleet.store import Store


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("log", type=options.PATH, required=False)
@click.option(
    "--bus", "channel", metavar="INTERFACE:CHANNEL", help="A live bus, such as socketcan:can0."
)
@options.vehicle
@click.option("--settings", type=options.PATH, help="A TOML file for a live bus and its outputs.")
@click.option("--bitrate", type=click.IntRange(1), help="Of the live bus.")
@click.option("--shadow", is_flag=True, help="On a live bus, assess without alerting.")
@click.option(
    "--allow-transmit",
    is_flag=True,
    help="Let the adapter acknowledge frames. For a bench, never a vehicle.",
)
@options.providers
@options.as_json
def command(
    model: Path,
    log: Path | None,
    vehicle: str | None,
    providers: tuple[str, ...],
    as_json: bool,
    **live: Any,
) -> None:
    """Assess the driver in a log, or on a live bus.

    MODEL is a file, or the root folder of steerwake install, which a live monitor follows.
    """
    from steerwake.cli.view import View
    from steerwake.edge import load
    from steerwake.edge.fleet.store import Store

    if bool(log) == any(live.values()):
        raise InputError("give a LOG, or else --bus or --settings and the options of a live bus")
    store = Store(model, providers) if model.is_dir() else None
    loaded = store.load() if store else load(model, providers=providers)
    view = View(as_json)
    if log:
        _replay(loaded, log, vehicle, view)
    else:
        _listen(loaded, store, vehicle, view, **live)
    view.summarise()


def _introduce(model: "Model") -> None:
    notices.info("the model runs on %s", model.runtime)
    if model.pipeline.simulated:
        notices.warning("the model was trained on simulated data, and says nothing of real drivers")


def _replay(model: "Model", log: Path, vehicle: str | None, view: "View") -> None:
    from steerwake.core.logs import open_log
    from steerwake.core.vehicle import load_vehicle
    from steerwake.edge import Monitor

    opened = open_log(log, load_vehicle(vehicle))
    _introduce(model)
    if absent := [signal for signal in model.pipeline.signals if signal not in opened.sources]:
        notices.warning("%s lacks %s, which the model needs", log, ", ".join(absent))
    view.show(Monitor(model, signals=opened.sources, allow_simulated=True).replay(opened))


def _listen(
    model: "Model",
    store: "Store | None",
    vehicle: str | None,
    view: "View",
    settings: Path | None,
    shadow: bool,
    **bus: Any,
) -> None:
    import signal
    import threading
    from contextlib import ExitStack, closing
    from dataclasses import replace

    from steerwake.core.dbc import decode_table
    from steerwake.core.vehicle import load_vehicle
    from steerwake.edge.fleet.adapters import open_adapter
    from steerwake.edge.fleet.listener import Listener
    from steerwake.edge.fleet.outputs import Outputs
    from steerwake.edge.fleet.service import Service
    from steerwake.edge.fleet.settings import read_settings

    given = read_settings(settings)
    given = replace(
        given,
        shadow=shadow or given.shadow,
        bus=replace(given.bus, **{k: v for k, v in bus.items() if v}),
    )
    profile = load_vehicle(vehicle or given.vehicle)
    if not profile.dbc:
        raise InputError("a live bus needs a vehicle profile that names a dbc; give --vehicle")
    table = decode_table(profile)
    with ExitStack() as stack:
        listener = stack.enter_context(closing(Listener(lambda: open_adapter(given.bus, table))))
        service = Service(model, table, Outputs(given, table.sources, view.show, stack), store)
        requests = {"USR1": "acknowledge", "USR2": "new_driver", "TERM": "stop", "INT": "stop"}
        for name, request in (
            requests.items() if threading.current_thread() is threading.main_thread() else ()
        ):
            number = signal.Signals[f"SIG{name}"]
            before = signal.signal(number, lambda *_, flag=request: setattr(service, flag, True))
            stack.callback(signal.signal, number, before)
        _introduce(model)
        service.run(listener.receive)
