from pathlib import Path
from typing import Any

import click

from steerwake.cli import options

# Each has a label, its key in the report, and the format of its value.
_FACTS = (
    ("cpu", "cpu", "{}"),
    ("vector path", "vector_path", "{}"),
    ("network", "runtime", "{}"),
    ("start-up", "startup_ms", "{:.0f} ms"),
    ("peak memory", "peak_memory_mb", "{:.0f} MB"),
    ("load", "core_share", "{:.4%} of one core at the live rate"),
    ("temperature", "temperature_c", "{} °C"),
    ("throttled", "throttled", "{}"),
)


@click.command()
@click.argument("model", type=options.PATH)
@options.providers
@click.option("--assessments", type=click.IntRange(1, 1_000_000), default=2000, help="To time.")
@options.as_json
def command(model: Path, providers: tuple[str, ...], assessments: int, as_json: bool) -> None:
    """Time each stage of a model. Run this on the target."""
    import json

    from steerwake.edge.profiling import profile

    report = profile(model, providers, assessments)
    click.echo(json.dumps(report) if as_json else _table(report))


def _table(report: dict[str, Any]) -> str:
    lines = [f"{'µs a hop':<12}{'p50':>10}{'p99':>10}{'max':>10}"]
    for stage, times in report["stages"].items():
        lines.append(f"{stage:<12}" + "".join(f"{time:10.2f}" for time in times.values()))
    lines.append("")
    for label, key, form in _FACTS:
        value = "not reported" if report[key] is None else form.format(report[key])
        lines.append(f"{label:<13}{value}")
    return "\n".join(lines)
