"""The curves, the confusion matrix and the figures over time."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spamlogit.base.errors import counted
from spamlogit.evaluation.breakdown import Period
from spamlogit.evaluation.cuts import Cut
from spamlogit.evaluation.roc import Curve
from spamlogit.report.canvas import BLUE, GREY, ORANGE, Caption, add_legend, new_figure, tidy
from spamlogit.report.output import one_line
from spamlogit.stats.metrics import Figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CORNER_FPR = 0.052


class Curves(NamedTuple):
    new: Curve
    old: Curve | None = None
    old_name: str = ""
    cut: Cut | None = None


Panel = Callable[[Any, Curves], None]  # it draws on those axes


def curve_picture(curves: Curves, caption: Caption, panels: Sequence[Panel]) -> "Figure":
    figure = new_figure(0.6 + 4.4 * len(panels), 5.4, caption)
    for axes, draw in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        draw(axes, curves)
        tidy(axes, shares="xy")
    add_legend(figure, columns=len(panels))
    return figure


def whole_roc(axes: Any, curves: Curves) -> None:
    _draw_rocs(axes, curves)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="Chance")
    axes.set(title="ROC curve", xlim=(-0.02, 1), ylim=(0, 1.02))


def roc_corner(axes: Any, curves: Curves) -> None:
    _draw_rocs(axes, curves)
    shown = [p["tpr"] for curve, *_ in _each(curves) for p in curve.operating_points()]
    widest = CORNER_FPR
    if cut := curves.cut:
        shown.append(cut.figures.recall or 0)
        widest = min(max(widest, 1.2 * (cut.figures.fpr or 0)), 1)
    elif not curves.old:
        distinct = {(p["fpr"], p["tpr"]): p["threshold"] for p in curves.new.operating_points()}
        for marker, ((fpr, tpr), threshold) in zip("osD^", distinct.items(), strict=False):
            at = "nothing blocked" if threshold is None else f"threshold {threshold:.4g}"
            label = f"{tpr:.1%} at {fpr:.2%} of ham, {at}"
            axes.plot(fpr, tpr, marker, color=ORANGE, zorder=4, label=label)
    floor = max(min(shown) - 0.08, -0.02)
    axes.set(title="The ROC curve's corner", xlim=(-widest / 50, widest))
    axes.set(ylim=(floor, 1 + (1 - floor) / 50))


def precision_and_recall(axes: Any, curves: Curves) -> None:
    for curve, name, look in _each(curves):
        label = f"{name}Average precision = {curve.average_precision:.4f}"
        axes.step(curve.tpr, curve.precision, where="pre", label=label, **look)
    axes.plot([0, 1], [curves.new.spam_share] * 2, ":", color=GREY, label="Chance")
    if (cut := curves.cut) and cut.figures.precision is not None:
        _mark(axes, cut, cut.figures.recall, cut.figures.precision)
    axes.set(title="Precision against recall", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.set(xlabel="Spam caught (recall)", ylabel="Blocked that is spam (precision)")


def _draw_rocs(axes: Any, curves: Curves) -> None:
    for curve, name, look in _each(curves):
        axes.plot(curve.fpr, curve.tpr, label=f"{name}AUC = {curve.auc:.4f}", **look)
    if cut := curves.cut:
        _mark(axes, cut, cut.figures.fpr, cut.figures.recall)
    axes.set(xlabel="Ham blocked (false-positive rate)", ylabel="Spam caught (recall)")


def _each(curves: Curves) -> list[tuple[Curve, str, dict[str, Any]]]:
    """Returns each curve, the start of its label, and a look that differs in grey too."""
    new = curves.new, "New: " if curves.old else "", {"color": BLUE, "linewidth": 2, "zorder": 3}
    if curves.old is None:
        return [new]
    old_look = {"color": ORANGE, "linewidth": 2, "linestyle": "--"}
    return [new, (curves.old, f"Old ({one_line(curves.old_name, 28)}): ", old_look)]


def _mark(axes: Any, cut: Cut, x: float | None, y: float | None) -> None:
    label = f"Threshold {cut.threshold:.4g} for {cut.goal}, tested fairly"
    axes.plot(x, y, "*", color="black", markersize=12, zorder=4, label=label)


def period_picture(periods: list[Period], caption: Caption, *, width: float = 8) -> "Figure":
    figure = new_figure(width, 5.8, caption)
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    panels = figure.subplots(2, sharex=True)
    for axes, key, name, colour in zip(
        panels, ("recall", "fpr"), ("Spam caught", "Ham blocked"), (BLUE, ORANGE), strict=True
    ):
        for first, last, figures in periods:
            if (interval := figures.intervals[key]) is not None:
                middle, value = first + (last - first) / 2, getattr(figures, key)
                axes.plot([first, last], [value, value], color=colour, linewidth=2.5)
                axes.plot([middle, middle], interval, color=colour, alpha=0.4)
                axes.plot(middle, value, "o", color=colour)
        axes.set_ylabel(name)
        tidy(axes, shares="y")
    panels[0].set_title("Each period, with 95% intervals")
    panels[1].xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=8))
    panels[1].xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    return figure


def confusion_picture(report: Figures, caption: Caption) -> "Figure":
    cells = report.confusion
    counts = np.array([[cells.tn, cells.fp], [cells.fn, cells.tp]])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure = new_figure(5, 5.4, caption)
    axes = figure.subplots()
    edges = [-0.5, 0.5, 1.5]
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
    names = ["ham", "spam"]
    for (row, column), count in np.ndenumerate(counts):
        share = shares[row, column]
        label = f"{count:,}\n{share:.1%} of {names[row]}"
        colour = "white" if share > 0.5 else "black"
        axes.text(column, row, label, ha="center", va="center", color=colour, fontsize=12)
    axes.set_xticks([0, 1], names)
    axes.set_yticks([0, 1], names)
    title = f"{counted(report.messages, 'message')}, threshold {report.threshold:.4g}"
    axes.set(xlabel="Predicted", ylabel="Actual", title=title, aspect="equal", ylim=(1.5, -0.5))
    return figure
