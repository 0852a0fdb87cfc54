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
    for key, name in FIGURES.items():
        interval = " to ".join(map(figure, report["intervals"][key] or []))
        figures.add_row(name, figure(report[key]), interval, Text(MEANINGS.get(key, ""), "dim"))
    yield figures


def report_tables(report: Json, subject: str) -> Iterator[Table]:
    yield from summary_tables(report, subject)
    if report["folds"]:
        yield _folds(report["folds"])
    if report["errors"]:
        yield _mistakes(report["errors"])
    if against := report["against"]:
        table = new_table(
            ">Fixed", ">Broken", ">Left out", ">p (worse)", title="Against the old model"
        )
        counts = (f"{against[key]:,}" for key in ("fixed", "broken", "left_out"))
        table.add_row(*counts, figure(against["p_value"]))
        yield table
    if report["gates"]:
        yield _gates(report["gates"])


def _folds(folds: list[Json]) -> Table:
    names = ["Fold", "Size", "Accuracy", "Prec.", "Recall", "F1", "FPR", "MCC", "AUC", "Loss"]
    table = new_table(*(f">{name}" for name in names))
    table.collapse_padding = True
    for number, fold in enumerate(folds, 1):
        table.add_row(str(number), f"{fold['messages']:,}", *(figure(fold[key]) for key in FIGURES))
    return table


def _mistakes(errors: list[Json]) -> Table:
    table = new_table("Actual", ">P(spam)", "Source and message", title="Most confident mistakes")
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
        table.add_row(f"--{gate['name']}", f"{gate['limit']:g}", figure(gate["value"]), result)
    return table
