"""An `evaluate` report as tables."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from spamlogit.base.errors import counted
from spamlogit.report.output import Json
from spamlogit.report.tables import label_text, new_table, user_text

FIGURES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "fpr": "False-positive rate",
    "mcc": "MCC",
    "auc": "ROC AUC",
    "log_loss": "Log loss",
}
SHOWN_GROUPS = 30
MEANINGS = {"precision": "blocked that is spam", "recall": "spam caught", "fpr": "ham blocked"}


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.4f}"


def summary_tables(report: Json, subject: str) -> Iterator[Table]:
    messages = counted(report["messages"], "message")
    title = f"{subject}: {messages}, threshold {report['threshold']:.4g}"
    confusion = new_table("", ">Predicted ham", ">Predicted spam", title=title)
    tn, fp, fn, tp = (f"{report['confusion'][cell]:,}" for cell in ("tn", "fp", "fn", "tp"))
    confusion.add_row("Actual ham", Text(tn, "green"), Text(fp, "red"))
    confusion.add_row("Actual spam", Text(fn, "red"), Text(tp, "green"))
    yield confusion

    figures = new_table("Figure", ">Value", ">95% interval", "")
    for *cells, meaning in figure_rows(report):
        figures.add_row(*cells, Text(meaning, "dim"))
    yield figures


def figure_rows(report: Json) -> Iterator[tuple[str, str, str, str]]:
    for key, name in FIGURES.items():
        interval = " to ".join(map(figure, report["intervals"][key] or []))
        yield name, figure(report[key]), interval, MEANINGS.get(key, "")


def report_tables(report: Json, subject: str) -> Iterator[Table]:
    yield from summary_tables(report, subject)
    if report["periods"]:
        yield _parts("Period", [(period_name(period), period) for period in report["periods"]])
    elif report["folds"] and not report["groups"]:
        yield _folds(report["folds"])
    if groups := report["groups"]:
        shown = sorted(groups.items(), key=lambda pair: pair[1]["accuracy"])[:SHOWN_GROUPS]
        title = (
            f"The worst {len(shown)} of {len(groups):,} groups" if len(shown) < len(groups) else ""
        )
        yield _parts("Group, worst first", shown, title)
    if report["errors"]:
        yield _mistakes(report["errors"], "Most confident mistakes")
    if against := report["against"]:
        title = f"Against the old model, with {counted(against['left_out'], 'message')} left out"
        table = new_table("", ">Fixed", ">Broken", ">p (worse)", title=title)
        for name, prefix in ("All", ""), ("Ham", "ham_"):
            counts = (f"{against[prefix + key]:,}" for key in ("fixed", "broken"))
            table.add_row(name, *counts, figure(against[f"{prefix}p_value"]))
        yield table
        if against["old"]:
            yield _parts("On those", [("Old model", against["old"]), ("New model", against["new"])])
        if wrong := against["newly_wrong"]:
            yield _mistakes(wrong, f"Newly wrong: {len(wrong):,} of {against['broken']:,}")
    if report["gates"]:
        yield _gates(report["gates"])


def period_name(period: Json) -> str:
    first, last = period["from"], period["to"]
    if first[:10] == last[:10]:
        return f"{first[:10]} {first[11:16]} to {last[11:16]}"
    return f"{first[:10]} to {last[:10]}"


def _parts(kind: str, parts: list[tuple[str, Json]], title: str = "") -> Table:
    table = new_table(kind, ">Spam", ">Caught", ">Ham", ">Blocked", ">F1", title=title or None)
    for name, part in parts:
        cells = part["confusion"]
        caught, blocked = (
            "n/a" if part[k] is None else f"{part[k]:.1%}" for k in ("recall", "fpr")
        )
        spam, ham = f"{cells['tp'] + cells['fn']:,}", f"{cells['tn'] + cells['fp']:,}"
        table.add_row(user_text(name), spam, caught, ham, blocked, figure(part["f1"]))
    return table


def _folds(folds: list[Json]) -> Table:
    names = ["Fold", "Size", "Accuracy", "Prec.", "Recall", "F1", "FPR", "MCC", "AUC", "Loss"]
    table = new_table(*(f">{name}" for name in names))
    table.collapse_padding = True
    for number, fold in enumerate(folds, 1):
        table.add_row(str(number), f"{fold['messages']:,}", *(figure(fold[key]) for key in FIGURES))
    return table


def _mistakes(errors: list[Json], title: str) -> Table:
    table = new_table("Actual", ">P(spam)", "Source and message", title=title)
    for error in errors:
        where = user_text(error["source"])
        where.stylize("dim")
        message = Text("\n").join([where, user_text(error["text"])])
        table.add_row(label_text(error["label"]), figure(error["probability"]), message)
    return table


def _gates(gates: list[Json]) -> Table:
    table = new_table("Gate", ">Limit", ">Value", "Result")
    for gate in gates:
        result = Text("passed", "green") if gate["passed"] else Text("MISSED", "bold red")
        name = f"--{gate['name']}" + (f" for {gate['group']}" if "group" in gate else "")
        value = f"{gate['value']:,}" if gate["name"] == "strict" else figure(gate["value"])
        table.add_row(user_text(name), f"{gate['limit']:g}", value, result)
    return table
