"""The curves of `roc` in the terminal."""

import shutil
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import plotille
from rich.console import Group, RenderableType
from rich.text import Text

from spamlogit.base.arrays import Floats
from spamlogit.evaluation.cuts import Cut
from spamlogit.evaluation.roc import Curve
from spamlogit.report.evaluation import (
    FIGURES,
    auc_difference_in_words,
    confusion_sheet,
    figure,
    figure_sheet,
)
from spamlogit.report.output import Json, one_line
from spamlogit.report.pictures import Curves
from spamlogit.report.tables import as_table, new_table

HEIGHT = 12
AXIS_WIDTH = 6


class _Plot(NamedTuple):
    up: str
    across: str
    ticks: list[str]  # across, evenly spaced
    heights: Callable[[Curve], Floats]  # one for each column of dots
    chance: Floats


def curve_parts(curves: Curves, against: Json | None, *, kind: str) -> Iterator[RenderableType]:
    lines = [_headline(curves.new, kind)]
    if curves.old and against:
        lines.append(f"Old, {one_line(curves.old_name)}: {_headline(curves.old, kind)}")
        lines.append(auc_difference_in_words(against))
    yield Text("\n".join(lines), "bold")
    width = min(max(shutil.get_terminal_size().columns, 40), 80) - AXIS_WIDTH - 2
    plot = (_precision_plot if kind == "pr" else _roc_plot)(
        curves.new, np.linspace(0, 1, 2 * width)
    )
    yield Text(_drawing(plot, curves, width), no_wrap=True, overflow="crop")
    yield from _of_the_cut(curves.cut) if curves.cut else [_operating_points(curves.new)]


def _headline(curve: Curve, kind: str) -> str:
    if kind == "pr":
        return f"Average precision {figure(curve.average_precision)}"
    low, high = map(figure, curve.auc_interval)
    return f"ROC AUC {figure(curve.auc)} (95% interval {low} to {high})"


def _operating_points(curve: Curve) -> RenderableType:
    table = new_table(">Ham blocked, at most", ">Threshold", ">Ham blocked", ">Spam caught", "")
    for point in curve.operating_points():
        threshold = "n/a" if point["threshold"] is None else f"{point['threshold']:.6f}"
        doubt = "too little ham" if curve.ham_count < 3 / point["max_fpr"] else ""
        shares = f"{point['fpr']:.2%}", f"{point['tpr']:.2%}"
        table.add_row(f"{point['max_fpr']:.1%}", threshold, *shares, Text(doubt, "dim"))
    return Group(table, Text("These are a little too good; --at tests a threshold fairly.", "dim"))


def _of_the_cut(cut: Cut) -> Iterator[RenderableType]:
    report = cut.to_json()
    yield as_table(confusion_sheet(report, f"For {cut.goal}, the threshold is {cut.threshold:.6g}"))
    note = f"Each of {len(report['folds'])} parts is judged at the threshold that the others give."
    if cut.is_met is False:
        note += f"\nTested so, the {FIGURES[cut.goal.name].lower()} misses the goal."
    yield as_table(figure_sheet(report, ("precision", "recall", "fpr", "f1"))._replace(note=note))


def _roc_plot(curve: Curve, across: Floats) -> _Plot:
    """A good filter's curve hugs the corner of a square plot, so ham blocked is on a log scale."""
    decades = int(np.clip(np.ceil(np.log10(curve.ham_count)), 1, 4))
    rates = 10.0 ** (decades * (across - 1))
    return _Plot(
        up="Spam caught",
        across="Ham blocked, on a log scale",
        ticks=[f"{100 * 10.0 ** (decade - decades):g}%" for decade in range(decades + 1)],
        heights=lambda each: np.interp(rates, each.fpr, each.tpr),
        chance=rates,
    )


def _precision_plot(curve: Curve, across: Floats) -> _Plot:
    return _Plot(
        up="Blocked that is spam",
        across="Spam caught",
        ticks=["0%", "25%", "50%", "75%", "100%"],
        heights=lambda each: each.precision[each.tpr.searchsorted(across)],
        chance=np.full(len(across), curve.spam_share),
    )


def _drawing(plot: _Plot, curves: Curves, width: int) -> str:
    line, dots = plot.heights(curves.new), plot.heights(curves.old) if curves.old else plot.chance
    # A character is 2 × 4 dots. These limits put 100% on the last dot, not beyond it.
    xmax, ymax = (count / (count - 1) for count in (2 * width, 4 * HEIGHT))
    canvas = plotille.Canvas(width, HEIGHT, xmin=0, xmax=xmax, ymin=0, ymax=ymax)
    across = np.linspace(0, 1, 2 * width)
    for index in range(len(across) - 1):
        canvas.line(across[index], line[index], across[index + 1], line[index + 1])
    for x, y in zip(across[::4], dots[::4], strict=True):
        canvas.point(x, y)

    ticks = {0: "100%", HEIGHT // 2: "50%", HEIGHT - 1: "0%"}
    rows = [
        f"{ticks.get(number, ''):>{AXIS_WIDTH - 2}} {'┤' if number in ticks else '│'}{row}"
        for number, row in enumerate(canvas.plot().replace("\u2800", " ").splitlines())
    ]
    scale = ""
    for number, label in enumerate(plot.ticks):
        scale = (
            scale.ljust(min(width * number // (len(plot.ticks) - 1), width - len(label))) + label
        )
    indent = " " * AXIS_WIDTH
    caption = f"{plot.across} (the dots are {'the old model' if curves.old else 'chance'})"
    below = f"{indent[1:]}└{'─' * width}", indent + scale, indent + caption.center(width)
    return "\n".join([plot.up, *rows, *below])
