"""Draws how the two solvers converge, on the baseline's problem, from zero."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import corpora
from spamlogit.report import canvas
from spamlogit.solver.descent import Fit
from spamlogit.training.fits import Fitter
from spamlogit.training.options import Options
from spamlogit.training.vectoriser import Resources

NAMES = {"newton": "Newton's method", "gd": "Gradient descent"}


def rows_and_picture(root: Path, path: Path) -> Iterator[list[str]]:
    sms, fits = corpora.read(root, "sms"), {}
    for solver, name in NAMES.items():
        settings = Options(preset="baseline", solver=solver).resolved(sms.messages)
        fitter, seconds = Fitter(sms.messages, sms.is_spam, settings, Resources(jobs=1)), []
        for _ in range(5):
            start = time.perf_counter()
            fits[name] = fit = fitter.fit_all(settings.C[0]).fit
            seconds.append(time.perf_counter() - start)
        yield [
            name,
            str(len(fit.history)),
            f"{fit.loss:.6f}",
            f"{1000 * np.median(seconds):.0f} ms",
        ]
    _draw(fits, path)


def _draw(fits: dict[str, Fit], path: Path) -> None:
    caption = canvas.Caption("the baseline preset, from zero", "SMSSpamCollection")
    figure = canvas.new_figure(9, 4, caption)
    of_loss, of_gradient = figure.subplots(1, 2)
    for (name, fit), colour in zip(fits.items(), (canvas.BLUE, canvas.ORANGE), strict=True):
        losses, norms = np.array([fit.first, *fit.history]).T
        of_loss.plot(losses, ".-", color=colour, label=name)
        of_gradient.semilogy(norms, ".-", color=colour, label=name)
    for axes, name in (of_loss, "Loss"), (of_gradient, "Norm of the gradient"):
        axes.set(xlabel="Iteration", ylabel=name)
        canvas.tidy(axes, shares="")
    canvas.add_legend(figure, columns=2)
    path.parent.mkdir(exist_ok=True)
    canvas.save(figure, str(path))
