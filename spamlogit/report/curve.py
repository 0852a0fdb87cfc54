"""The ROC curve in the terminal."""

import shutil
from collections.abc import Iterator

import numpy as np
import plotille
from rich.console import RenderableType
from rich.text import Text

from spamlogit.evaluation.roc import Curve
from spamlogit.report.evaluation import figure
from spamlogit.report.tables import new_table

HEIGHT = 12
AXIS_WIDTH = 6


def curve_parts(curve: Curve) -> Iterator[RenderableType]:
    low, high = map(figure, curve.auc_interval)
    yield Text(f"ROC AUC {figure(curve.auc)} (95% interval {low} to {high})", "bold")
    yield Text(_drawing(curve), no_wrap=True, overflow="crop")
    table = new_table(">Ham blocked, at most", ">Threshold", ">Ham blocked", ">Spam caught", "")
    for point in curve.operating_points():
        threshold = "n/a" if point["threshold"] is None else f"{point['threshold']:.6f}"
        doubt = "too little ham" if curve.ham_count < 3 / point["max_fpr"] else ""
        shares = f"{point['fpr']:.2%}", f"{point['tpr']:.2%}"
        table.add_row(f"{point['max_fpr']:.1%}", threshold, *shares, Text(doubt, "dim"))
    yield table


def _drawing(curve: Curve) -> str:
    """A good filter's curve hugs the corner of a square plot, so ham blocked is on a log scale."""
    width = min(max(shutil.get_terminal_size().columns, 40), 80) - AXIS_WIDTH - 2
    decades = int(np.clip(np.ceil(np.log10(curve.ham_count)), 1, 4))
    # A character is 2 × 4 dots. These limits put 100% on the last dot, not beyond it.
    xmax, ymax = (dots / (dots - 1) for dots in (2 * width, 4 * HEIGHT))
    canvas = plotille.Canvas(width, HEIGHT, xmin=0, xmax=xmax, ymin=0, ymax=ymax)
    across = np.linspace(0, 1, 2 * width)
    rates = 10.0 ** (decades * (across - 1))
    caught = np.interp(rates, curve.fpr, curve.tpr)
    for index in range(len(across) - 1):
        canvas.line(across[index], caught[index], across[index + 1], caught[index + 1])
    for x, chance in zip(across[::4], rates[::4], strict=True):
        canvas.point(x, chance)

    ticks = {0: "100%", HEIGHT // 2: "50%", HEIGHT - 1: "0%"}
    rows = [
        f"{ticks.get(number, ''):>{AXIS_WIDTH - 2}} {'┤' if number in ticks else '│'}{row}"
        for number, row in enumerate(canvas.plot().replace("\u2800", " ").splitlines())
    ]
    scale = ""
    for decade in range(decades + 1):
        label = f"{100 * 10.0 ** (decade - decades):g}%"
        scale = scale.ljust(min(width * decade // decades, width - len(label))) + label
    indent = " " * AXIS_WIDTH
    caption = "Ham blocked (log scale; the dots are chance)".center(width)
    return "\n".join(
        ["Spam caught", *rows, f"{indent[1:]}└{'─' * width}", indent + scale, indent + caption]
    )
