"""A model, and the run that trained it, as tables."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from rich.console import RenderableType
from rich.table import Table

from spamlogit.base.errors import counted
from spamlogit.model.model import STARTER
from spamlogit.report.evaluation import summary_sheets
from spamlogit.report.output import Json
from spamlogit.report.tables import as_table, new_table, user_text


def model_tables(description: Json) -> Iterator[RenderableType]:
    """From the JSON of `inspect`, or that of `train` added to it."""
    options = description["options"]
    kind = "mails" if description["mail"] else "messages"
    fit = [options["solver"], f"C = {options['C']:g}", f"tol = {options['tol']:g}"]
    if "iterations" in description:
        fit.append(counted(description["iterations"], "iteration"))
    fit.append("converged" if description["converged"] else "NOT converged")
    threshold = f"{description['threshold']:.6g}"
    if options["target_fpr"] and description["validation"]:  # or else nothing could set it
        threshold += f", to block at most {100 * options['target_fpr']:g}% of ham"
    elif options.get("for_service"):
        threshold += ", chosen so that a blocked ham costs as much as five missed spam"
    rows = {
        "Model": "{model} (id {id})".format(**description),
        "Format": f"{description['format']}, written by spamlogit {description['version']}",
        "Trained on": "{messages:,} {0}: {spam:,} spam, {ham:,} ham".format(kind, **description),
        "Preset": f"{options['preset']}, {counted(description['features'], 'feature')}, "
        + ("calibrated" if description["calibrated"] else "not calibrated"),
        "Fit": ", ".join(fit),
        "Threshold": threshold,
    }
    if start := options.get("start"):
        rows["Started from"] = "the starter" if start == STARTER else f"the model with id {start}"
    if lessons := description["lessons"]:
        rows["Lessons"] = f"{lessons:,}; the validation figures are from before them"
    if not (validation := description["validation"]):
        rows["Validation"] = "none: too few distinct messages, with near copies as one"
    if sources := description.get("sources"):
        weakest = max(sources, key=lambda source: source["fpr"] + 1 - source["recall"])
        rows["Weakest source"] = (
            "{name}: blocks {fpr:.0%} of its ham, and catches {recall:.0%} of its spam"
        ).format(**weakest)
    if kernel := description.get("kernel"):
        rows["Kernel"] = "C" if kernel == "c" else "NumPy; with a C compiler, an install is faster"
    table = new_table("", "")
    for name, value in rows.items():
        table.add_row(name, user_text(value))
    yield table
    if validation:
        is_of_all = validation["messages"] == description["messages"]
        title = f"{len(validation['folds'])}-fold validation" if is_of_all else "Hold-out"
        yield from map(as_table, summary_sheets(validation, title))
    if sources:
        yield _sources(sources)
    if words := description.get("words"):
        yield _words(words)


def _words(words: Json) -> Table:
    table = new_table("Spam", ">Weight", "Ham", ">Weight", title="The strongest words")
    for pair in zip_longest(words["spam"], words["ham"]):
        cells = ((each["word"], f"{each['weight']:+.2f}") if each else ("", "") for each in pair)
        table.add_row(*(user_text(cell, 30) for cell in chain(*cells)))
    return table


def _sources(sources: list[Json]) -> Table:
    columns = "Source", ">Spam", ">Caught", ">Ham", ">Blocked"
    table = new_table(*columns, title="By source, on messages held out")
    for source in sources:
        cells = f"{source['spam']:,}", f"{source['recall']:.1%}", f"{source['ham']:,}"
        table.add_row(user_text(source["name"]), *cells, f"{source['fpr']:.1%}")
    return table
