"""Assessments for a person to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import click

from steerwake.edge import Assessment

_COLOURS = {"advisory": "yellow", "warning": "red"}
_REMIND_EVERY = 60.0


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def _describe(assessment: Assessment) -> str:
    if assessment.level is None or assessment.score is None:
        text = f"{assessment.state:<11} {assessment.reason or ''}"
    else:
        bar = "#" * round(assessment.score / 5)
        text = f"{assessment.state:<11} {assessment.level:<14} {assessment.score:3.0f} [{bar:.<20}]"
    if assessment.alert != "none":
        text += "  " + click.style(assessment.alert.upper(), _COLOURS[assessment.alert], bold=True)
    return text.rstrip()


def show(assessments: Iterable[Assessment]) -> None:
    """A line at each change and once a minute, then a summary."""
    seconds: dict[str, float] = defaultdict(float)
    alerts: Counter[str] = Counter()
    start = shown = 0.0
    last: Assessment | None = None
    for now in assessments:
        if last is None:
            start = now.time
        else:
            seconds[last.level or last.state] += now.time - last.time
            alerts[now.alert] += now.alert != last.alert and last.alert != "warning"
        same = last and (now.state, now.level, now.alert) == (last.state, last.level, last.alert)
        if not same or now.time - shown >= _REMIND_EVERY:
            click.echo(f"{clock(now.time - start)}  {_describe(now)}")
            shown = now.time
        last = now
    spent = ", ".join(f"{name} {clock(total)}" for name, total in seconds.items())
    click.echo(f"\nTime: {spent or 'none'}.")
    click.echo(f"Alerts: {alerts['advisory']} advisory, {alerts['warning']} warning.")
