"""`spamlogit roc`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from spamlogit.base.errors import SpamlogitError
from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.cli.fitting import Fitting, Splitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import Json, confirm, json_line, write

if TYPE_CHECKING:
    from spamlogit.evaluation.pairs import Pair
    from spamlogit.model.model import Model
    from spamlogit.report.pictures import Curves
    from spamlogit.training.options import Options

EXAMPLES = """
spamlogit roc holdout.csv
spamlogit roc data.csv --cv 5 --against baseline --plot roc.png
spamlogit roc data.csv --cv 5 --at cost=5 --store
"""
USUAL_OPTIONS = "--model", "--cv", "--at", "--store", "--against", "--curve", "--plot", "--format"


def command(
    *,
    labelled: LabelledData,
    splitting: Splitting,
    fitting: Fitting,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="GOAL", help="Choose a threshold: fpr=RATE, precision=P, recall=R or cost=N."
        ),
    ] = None,
    store: Annotated[
        bool, typer.Option("--store", help="Write that threshold into the saved model.")
    ] = False,
    against: flags.Against = None,
    curve: Annotated[
        Literal["roc", "pr"], typer.Option(help="pr is precision against recall.")
    ] = "roc",
    common: WithJournal,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the curve: PNG, SVG or PDF.")
    ] = None,
    output_format: Annotated[
        Literal["table", "tsv", "json"],
        typer.Option("--format", help="tsv is every point of the curve."),
    ] = "table",
) -> None:
    """Draw the ROC curve, and choose a threshold."""
    from spamlogit.cli.scoring import score
    from spamlogit.evaluation.cuts import Goal, cut_for
    from spamlogit.evaluation.pairs import opponent_of
    from spamlogit.evaluation.report import warn_if_reversed
    from spamlogit.evaluation.roc import roc_curve
    from spamlogit.report import canvas, pictures

    goal = None if at is None else Goal.parse(at)
    if store and goal is None:
        raise SpamlogitError("--store needs --at GOAL, which chooses the threshold")
    if plot is not None:
        canvas.check_picture_path(plot)
    saved = journal = recipe = None
    if store:
        from spamlogit.service import new_threshold

        (file := common.model_file()).check_can_change()
        saved = file.newest()
        journal = new_threshold.journal_for(saved, file.path, named=common.journal_path)
        recipe = _recipe_of(saved, fitting, common) if splitting.trains_fresh_models else None
    subject = splitting.subject(common, fitting, recipe=recipe)
    if goal is None:
        splitting.warn_of_an_unused_seed(common)
    opponent = None if against is None else opponent_of(subject, against)

    dataset, _, scored, pair, caption = score(
        subject, opponent, labelled=labelled, splitting=splitting, common=common
    )
    if store and scored.overlap and not (splitting.skip_trained or splitting.trains_fresh_models):
        raise SpamlogitError(
            "a threshold from messages that the model was trained on would not hold, so none is "
            "stored; add --cv 5, or --skip-trained"
        )
    if pair and not pair.new.parts:
        raise SpamlogitError("no message is new to both models; give new ones, or add --cv 5")
    curves = pictures.Curves(
        new=roc_curve((pair.new if pair else scored).predictions),
        old=pair and roc_curve(pair.old.predictions),
        old_name=opponent.name if opponent else "",
        cut=goal and cut_for(goal, scored, seed=seed),
    )
    warn_if_reversed(subject, curves.new.auc)

    if plot is not None:
        of_roc = pictures.whole_roc, pictures.roc_corner
        panels = [pictures.precision_and_recall] if curve == "pr" else of_roc
        canvas.save(pictures.curve_picture(curves, caption, panels), plot)
    if saved and curves.cut:
        new_threshold.store_threshold(file, curves.cut.threshold, tested=saved, journal=journal)
    facts = {
        "against": _against(curves, pair),
        "at": curves.cut and curves.cut.to_json() | {"stored": store},
        "data": [account.to_json() for account in dataset.accounts],
    }
    (confirm if store else write)(_shown(curves, facts, kind=curve, output_format=output_format))
    if plot is not None:
        common.notify(f"wrote {plot}")
    if curves.cut and (store or output_format == "tsv"):
        place = f"; it is stored in {common.model_path}" if store else ""
        common.notify(f"for {goal}, the threshold is {curves.cut.threshold:.6g}{place}")


def _recipe_of(saved: "Model", fitting: Fitting, common: WithJournal) -> "Options":
    """A threshold carries over to the saved model only from models that are trained like it."""
    from spamlogit.evaluation.pairs import recipe_of

    recipe, given = recipe_of(saved, common.model_path), fitting.options(seed=common.seed)
    kinds = {(options.preset, options.C, bool(options.start)) for options in (recipe, given)}
    if len(kinds) > 1 and replace(fitting, verbose=False) != Fitting():
        raise SpamlogitError(
            f"{common.model_path} was trained with other options, so this threshold would not fit "
            "it; with --store, leave them out"
        )
    return recipe


def _against(curves: "Curves", pair: "Pair | None") -> Json | None:
    from spamlogit.evaluation.comparison import auc_gain

    if pair is None or curves.old is None:
        return None
    difference, interval = auc_gain(pair)
    return {
        "old": curves.old.to_json(),
        "auc_difference": difference,
        "intervals": {"auc_difference": interval},
        "left_out": pair.left_out,
    }


def _shown(curves: "Curves", facts: Json, *, kind: str, output_format: str) -> str:
    new = curves.new
    if output_format == "json":
        return json_line(new.to_json() | facts)
    if output_format == "tsv":
        columns = (new.tpr, new.precision) if kind == "pr" else (new.fpr, new.tpr)
        points = zip(new.thresholds, *columns, strict=True)
        return "".join(f"{threshold}\t{x}\t{y}\n" for threshold, x, y in points)
    from spamlogit.report.curve import curve_parts
    from spamlogit.report.tables import rendered

    return rendered(curve_parts(curves, facts["against"], kind=kind))
