"""An `evaluate` report as sheets, and as a document."""

from collections.abc import Iterator

from spamlogit.base.errors import counted
from spamlogit.report.output import Json
from spamlogit.report.sheets import Cell, Document, Sheet
from spamlogit.sources.account import values_with_counts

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


def summary_sheets(report: Json, subject: str) -> Iterator[Sheet]:
    messages = counted(report["messages"], "message")
    if (distinct := report.get("distinct", report["messages"])) < report["messages"]:
        messages += f" ({distinct:,} distinct)"
    yield confusion_sheet(report, f"{subject}: {messages}, threshold {report['threshold']:.4g}")
    yield figure_sheet(report)


def confusion_sheet(report: Json, title: str) -> Sheet:
    tn, fp, fn, tp = (f"{report['confusion'][cell]:,}" for cell in ("tn", "fp", "fn", "tp"))
    rows: list[list[Cell | str]] = [
        ["Actual ham", Cell(tn, "good"), Cell(fp, "bad")],
        ["Actual spam", Cell(fn, "bad"), Cell(tp, "good")],
    ]
    return Sheet(title, ["", ">Predicted ham", ">Predicted spam"], rows)


def figure_sheet(report: Json, keys: tuple[str, ...] = tuple(FIGURES)) -> Sheet:
    rows: list[list[Cell | str]] = [
        [
            FIGURES[key],
            figure(report[key]),
            " to ".join(map(figure, report["intervals"][key] or [])),
            Cell(MEANINGS.get(key, ""), "faint"),
        ]
        for key in keys
    ]
    return Sheet("", ["Figure", ">Value", ">95% interval", ""], rows)


def report_sheets(report: Json, subject: str) -> Iterator[Sheet]:
    yield from summary_sheets(report, subject)
    if report["periods"]:
        yield _parts("Period", [(period_name(period), period) for period in report["periods"]])
    elif report["folds"] and not report["groups"]:
        yield _folds(report)
    if groups := report["groups"]:
        shown = sorted(groups.items(), key=lambda pair: pair[1]["accuracy"])[:SHOWN_GROUPS]
        title = f"The worst {len(shown)} of {len(groups):,} groups"
        yield _parts("Group, worst first", shown, title if len(shown) < len(groups) else "")
    if report["errors"]:
        yield _mistakes(report["errors"], "Most confident mistakes")
    if against := report["against"]:
        yield from _comparison(against)
    if report["gates"]:
        yield _gates(report["gates"])


def document_of(
    report: Json, subject: str, *, model: str, data: str, caveats: list[str]
) -> Document:
    """`caveats` are the warnings of the run, which its reader would not see otherwise."""
    findings = [Cell(_in_a_sentence(report))]
    if against := report["against"]:
        findings.append(Cell(against["conclusion"]))
    if gates := report["gates"]:
        missed = sum(not gate["passed"] for gate in gates)
        words = f"{missed} of {counted(len(gates), 'gate')} missed."
        findings.append(Cell(words, "bad") if missed else Cell("Every gate passed.", "good"))
    findings += (Cell(f"Warning: {caveat}", "bad", is_users=True) for caveat in caveats)
    sheets = [*report_sheets(report, subject), _sources(report["data"])]
    return Document(model, data, findings, sheets)


def period_name(period: Json) -> str:
    first, last = period["from"], period["to"]
    if first[:10] == last[:10]:
        return f"{first[:10]} {first[11:16]} to {last[11:16]}"
    return f"{first[:10]} to {last[:10]}"


def auc_difference_in_words(against: Json) -> str:
    if (difference := against["auc_difference"]) is None:
        return ""
    low, high = against["intervals"]["auc_difference"]
    return f"New AUC minus old: {difference:+.4f} (95% interval {low:+.4f} to {high:+.4f})"


def _in_a_sentence(report: Json) -> str:
    cells = report["confusion"]
    spam, ham = cells["tp"] + cells["fn"], cells["fp"] + cells["tn"]
    return (
        f"It catches {cells['tp']:,} of {spam:,} spam ({_share(report['recall'])}), and blocks "
        f"{cells['fp']:,} of {ham:,} good messages ({_share(report['fpr'])})."
    )


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def _p(value: float | None) -> str:
    return f"{value:.2g}" if value and value < 0.001 else figure(value)


def _parts(kind: str, parts: list[tuple[str, Json]], title: str = "") -> Sheet:
    rows: list[list[Cell | str]] = []
    for name, part in parts:
        cells = part["confusion"]
        spam, ham = f"{cells['tp'] + cells['fn']:,}", f"{cells['tn'] + cells['fp']:,}"
        caught, blocked = _share(part["recall"]), _share(part["fpr"])
        rows.append([Cell(name, is_users=True), spam, caught, ham, blocked, figure(part["f1"])])
    return Sheet(title, [kind, ">Spam", ">Caught", ">Ham", ">Blocked", ">F1"], rows)


def _folds(report: Json) -> Sheet:
    names = ["Fold", "Size", "Accuracy", "Prec.", "Recall", "F1", "FPR", "MCC", "AUC", "Loss"]
    rows = [
        [str(number), f"{fold['messages']:,}", *(figure(fold[key]) for key in FIGURES)]
        for number, fold in enumerate(report["folds"], 1)
    ]
    for name, key in ("Mean", "mean"), ("SD", "sd"):
        summaries = (report["over_folds"][each] for each in FIGURES)
        rows.append([name, "", *(figure(each and each[key]) for each in summaries)])
    return Sheet("", [f">{name}" for name in names], rows)


def _comparison(against: Json) -> Iterator[Sheet]:
    if against["old"]:
        yield _side_by_side(against)
    if wrong := against["newly_wrong"]:
        yield _mistakes(wrong, f"Newly wrong: {len(wrong):,} of {against['broken']:,}")
    rows = [
        [
            name,
            *(f"{against[prefix + key]:,}" for key in ("fixed", "broken")),
            *(_p(against[prefix + key]) for key in ("p_better", "p_value")),
        ]
        for name, prefix in (("All", ""), ("Ham", "ham_"), ("Spam", "spam_"))
    ]
    columns = ["", ">Fixed", ">Broken", ">p (better)", ">p (worse)"]
    yield Sheet("Verdicts that changed", columns, rows, against["conclusion"])


def _side_by_side(against: Json) -> Sheet:
    def shown(report: Json, key: str) -> str:
        if report["over_folds"] and (summary := report["over_folds"][key]):
            return f"{summary['mean']:.4f} ± {summary['sd']:.4f}"
        return figure(report[key])

    old, new = against["old"], against["new"]
    title = f"Against the old model, on {counted(new['messages'], 'message')}"
    title += f", with {against['left_out']:,} left out" if against["left_out"] else ""
    kind = f"Mean ± SD of {len(new['folds'])} folds" if new["over_folds"] else ""
    rows = [[name, shown(old, key), shown(new, key)] for key, name in FIGURES.items()]
    rows.append(["Threshold", *(f"{report['threshold']:.4g}" for report in (old, new))])
    return Sheet(title, [kind, ">Old model", ">New model"], rows, auc_difference_in_words(against))


def _mistakes(errors: list[Json], title: str) -> Sheet:
    rows: list[list[Cell | str]] = [
        [
            Cell(error["label"], "bad" if error["label"] == "spam" else "good"),
            figure(error["probability"]),
            Cell(error["text"], is_users=True, source=error["source"]),
        ]
        for error in errors
    ]
    return Sheet(title, ["Actual", ">P(spam)", "Source and message"], rows)


def _gates(gates: list[Json]) -> Sheet:
    rows: list[list[Cell | str]] = []
    for gate in gates:
        result = Cell("passed", "good") if gate["passed"] else Cell("MISSED", "bad")
        name = f"--{gate['name']}" + (f" for {gate['group']}" if "group" in gate else "")
        shown = _p if gate["name"].startswith("fail-if") else figure
        value = f"{gate['value']:,}" if gate["name"] == "strict" else shown(gate["value"])
        rows.append([Cell(name, is_users=True), f"{gate['limit']:g}", value, result])
    return Sheet("", ["Gate", ">Limit", ">Value", "Result"], rows)


def _sources(accounts: list[Json]) -> Sheet:
    def row_of(account: Json) -> list[Cell]:
        texts = [account[key] or "" for key in ("name", "text_column", "label_column")]
        for name in "spam", "ham":
            labels = account[f"{name}_labels"]
            texts.append(values_with_counts(labels) if labels else f"{account[name]:,}")
        return [Cell(text, is_users=True) for text in texts]

    columns = ["Data", "Text", "Label", "Spam", "Ham"]
    return Sheet("What was read", columns, list(map(row_of, accounts)))
