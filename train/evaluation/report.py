"""One self-contained HTML page about a training run or an evaluation."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from matplotlib.figure import Figure

from steerwake.edge.trained import Trained
from steerwake.train.evaluation import figures

if TYPE_CHECKING:
    from steerwake.train.evaluation.scoring import Evaluation

_MOST_TIMELINES = 60


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def number(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def with_interval(scores: dict[str, Any]) -> str:
    """The balanced accuracy as text, with its interval if there is one."""
    interval = scores["balanced_accuracy_interval"]
    spread = f" ({percent(interval[0])} to {percent(interval[1])})" if interval else ""
    return percent(scores["balanced_accuracy"]) + spread


def headlines(metrics: dict[str, Any]) -> list[tuple[str, str]]:
    """The main metrics for a person to read, each as a label and a value."""
    return [
        ("Balanced accuracy", with_interval(metrics)),
        ("AUC", number(metrics["auc"], 3)),
        ("Fatigue missed", percent(metrics["missed_rate"])),
        ("Awake called fatigued", percent(metrics["false_rate"])),
        (
            "Coverage",
            f"{percent(metrics['coverage'])} "
            f"({percent(metrics['coverage_after_warm_up'])} after warm-up)",
        ),
        (
            "False alerts",
            f"{metrics['false_alerts']} ({number(metrics['false_alerts_per_hour'])} an hour)",
        ),
        ("Awake time in alert", percent(metrics["awake_time_in_alert"])),
        (
            "Alerted within 3 minutes",
            f"{metrics['alerted_within_3_minutes']} of {metrics['fatigue_spells']} spells",
        ),
        ("Median time to alert", f"{number(metrics['median_seconds_to_alert'], 0)} s"),
        (
            "Sensitivity per driver",
            f"{percent(metrics['mean_driver_sensitivity'])} "
            f"(lower bound {percent(metrics['driver_sensitivity_lower_bound'])})",
        ),
    ]


def _picture(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(figures.as_png(figure)).decode()


def _page(folds: list[dict[str, Any]], **content: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": percent, "number": number, "with_interval": with_interval}
    if folds:
        content["elimination"] = _picture(figures.elimination(folds))
        content["convergence"] = _picture(figures.convergence(folds))
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return environment.from_string(template).render(folds=folds, **content)


def is_report(path: Path) -> bool:
    """Whether the file is a whole report of ours, which a new one may replace."""
    page = path.read_bytes()
    is_whole = page.startswith(b"<!doctype html>") and page.endswith(b"</html>")
    return is_whole and b"<title>steerwake: " in page


def training_report(trained: Trained) -> str:
    """The HTML that shows how a model's features and settings were chosen."""
    pipeline = trained.pipeline
    fold: dict[str, Any] = trained.provenance | {"alert_threshold": pipeline.alert_threshold}
    cautions = [
        "These scores guided the training. For the model's accuracy, run steerwake evaluate."
    ]
    if pipeline.simulated:
        cautions.append(
            "The model was trained on simulated data, and says nothing about real drivers."
        )
    if fold["split_by"] != "driver":
        cautions.append(
            f"With too few drivers to keep apart, the data was split by {fold['split_by']}."
        )
    method = f"{len(fold['drivers'])} driver(s), {fold['plan']['recipe']['name']} recipe"
    names = [entry.name for entry in pipeline.inputs]
    return _page(
        [fold],
        title="Training",
        method=method,
        sources=[pipeline.trained_on],
        cautions=cautions,
        features=names,
    )


def evaluation_report(evaluation: "Evaluation") -> str:
    """The HTML that shows an evaluation's metrics, and a timeline of each of its first trips."""
    metrics, records = evaluation.metrics, evaluation.records
    return _page(
        metrics["folds"],
        title="Evaluation",
        method=metrics["method"],
        sources=metrics["sources"],
        cautions=metrics["cautions"],
        metrics=metrics,
        headlines=headlines(metrics),
        trips=len(records),
        timelines=[
            (record.trip, _picture(figures.timeline(record)))
            for record in records[:_MOST_TIMELINES]
            if len(record.times)
        ],
    )
