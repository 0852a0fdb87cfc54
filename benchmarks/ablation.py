"""What each mechanism is worth: the cost with it, and with it alone turned off."""

import contextlib
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from joblib import Parallel, delayed

from benchmarks import ablation_trials as trials
from benchmarks.ablation_trials import Costs, Trial
from spamlogit.mail.sections import AUTHOR, SENDER, SUBJECT, Section, Text, sections_of
from spamlogit.refit.gate import Finding
from spamlogit.service.wiring import Wiring
from spamlogit.training.thresholds import Novelty

SEEDS = range(4)
LINES = SUBJECT, SENDER, AUTHOR


class Mechanism(NamedTuple):
    name: str
    switch: Mapping[str, object]  # the names in `spamlogit` to replace, and with what
    sets: Mapping[str, Trial]


def _with_no_other_view(text: Text) -> list[Section]:
    return [each for each in sections_of(text) if each.view in ("shown", *LINES)]


def _with_no_single_line(text: Text) -> list[Section]:
    return [each for each in sections_of(text) if each.view not in LINES]


def _on_mail(*attacks: str) -> dict[str, Trial]:
    return dict.fromkeys(["later mail", *attacks], trials.later_mail)


_MAIL_FEEDBACK = {"mail under feedback": trials.mail_feedback}
_TEXT_FEEDBACK = {"texts under feedback": trials.text_feedback}
MECHANISMS = [
    Mechanism(
        "Views",
        {"model.window_scorer.sections_of": _with_no_other_view},
        _on_mail("spam that only seems hidden"),
    ),
    Mechanism("Windows", {"model.window_search.LONG_IN_WIDTHS": math.inf}, _on_mail("padded spam")),
    Mechanism(
        "Their penalty's growth",
        {"model.window_search.HANDICAP_GROWTH": 0},
        _on_mail() | {"very long ham": trials.short_messages},
    ),
    Mechanism(
        "Single lines",
        {"model.window_scorer.sections_of": _with_no_single_line},
        _on_mail("spam in the subject alone"),
    ),
    Mechanism("The sender", {"training.sender_fits.ENOUGH_SENDERS": math.inf}, _on_mail()),
    Mechanism(
        "Relations",
        {"training.relation_fits.SHARES": (0.0,)},
        _on_mail() | {"recent mail": trials.recent_mail},
    ),
    Mechanism(
        "No credit for an unrelated header",
        {"model.relation_scorer.UNBELIEVED_FLOOR": -5.0},
        _on_mail("spam under a ham's header")
        | {"recent spam under a ham's header": trials.recent_mail},
    ),
    Mechanism(
        "The sender's lower limit",
        {"model.sender_scorer.FLOOR": -math.inf, "training.sender_fits.FLOOR": -math.inf},
        _on_mail("spam under a ham's header"),
    ),
    Mechanism(
        "Training on openings",
        {"training.openings._opening_of": lambda *_, **__: ""},
        dict.fromkeys(["short messages", "their first six words"], trials.short_messages),
    ),
    Mechanism(
        "Unfamiliar scripts",
        {"model.ngram_scorer.passes_for_latin": lambda _, shares: np.ones(len(shares), bool)},
        {"other scripts": trials.short_messages},
    ),
    Mechanism(
        "The start's fading weight",
        {"training.start.faded": lambda _: 1.0},
        {"`train --from`": trials.few_labels},
    ),
    Mechanism("Reputation", {"model.reputations.Reputations.of": lambda *_: []}, _MAIL_FEEDBACK),
    Mechanism(
        "Sparing proven senders",
        {"senders.clues.Clues.is_who_it_says": False},
        {"recent mail, with lessons": trials.recent_feedback},
    ),
    Mechanism(
        "Lessons' class means",
        {"model.adjustment.LEAST_REMAINDER": math.inf},
        {"after only spam lessons": trials.only_spam_lessons},
    ),
    Mechanism(
        "The fit to the traffic",
        {"model.model.Model.follows_traffic": False},
        {"young sites": trials.young_site_reports},
    ),
    Mechanism(
        "Its caution",
        {"training.traffic._caution": lambda **_: 0.0},
        {"young sites": trials.young_site_reports},
    ),
    Mechanism(
        "Steps along phrases",
        {"model.teaching.HARDLY_KNOWN": math.inf},
        {"the starter after only spam lessons": trials.only_spam_for_the_starter},
    ),
    Mechanism(
        "Steps along a ham's parts",
        {"model.teaching.clear_its_parts": lambda *_, **__: None},
        {"later issues of a long ham": trials.rescued_footers},
    ),
    Mechanism(
        "A lesson's last word",
        {"model.lesson.Aim.last_word": lambda _, log_odds: log_odds},
        {"taught messages": trials.taught_messages},
    ),
    Mechanism(
        "A user's own lessons",
        {"benchmarks.ablation_trials.Wiring": lambda: Wiring(is_per_user=False)},
        {"two users": trials.two_users},
    ),
    Mechanism(
        "Warming up",
        {
            "service.rule_book.RuleBook._warming_up": lambda *_: {},
            "refit.evidence.is_let_through": lambda *_: False,
        },
        {"mail with no labels": trials.no_labels},
    ),
    Mechanism(
        "The threshold's allowance for new kinds",
        dict.fromkeys(
            ["training.thresholds.OF_MAIL", "training.thresholds.OF_TEXTS"], Novelty(0, 0)
        ),
        _MAIL_FEEDBACK | _TEXT_FEEDBACK,
    ),
    Mechanism(
        "Leaving out suspects",
        {"refit.candidates.set_suspects_apart": lambda pieces, _: (pieces, [])},
        _MAIL_FEEDBACK | {"the same, twice as long": trials.long_mail_feedback} | _TEXT_FEEDBACK,
    ),
    Mechanism(
        "The refit's gate",
        {"refit.gate.compare": lambda *_, **__: Finding(False, "")},
        _TEXT_FEEDBACK | {"a refit on swapped labels": trials.swapped_labels},
    ),
    Mechanism(
        "Rules",
        {"service.rule_book._overruled": lambda verdicts, _: verdicts},
        {"mail with blocked links": trials.blocked_links},
    ),
]


def costs_of(trial: Trial, root: Path, seed: int, *, without: str | None) -> Costs:
    switch = next((each.switch for each in MECHANISMS if each.name == without), {})
    with contextlib.ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        for name, stand_in in switch.items():
            target = name if name.startswith("benchmarks.") else f"spamlogit.{name}"
            stack.enter_context(mock.patch(target, stand_in))
        return trial(root, seed)


def rows(root: Path, mechanisms: Sequence[Mechanism] = MECHANISMS) -> Iterator[list[str]]:
    """The last cell is the mean rise over the seeds, and its standard error."""
    runs = dict.fromkeys(
        (trial, without, seed)
        for each in mechanisms
        for trial in each.sets.values()
        for without in (None, each.name)
        for seed in SEEDS
    )
    jobs = (delayed(costs_of)(trial, root, seed, without=name) for trial, name, seed in runs)
    costs = dict(zip(runs, Parallel(n_jobs=-1)(jobs), strict=True))
    for each in mechanisms:
        for number, (data, trial) in enumerate(each.sets.items()):
            on, off = (
                np.array([costs[trial, without, seed][data] for seed in SEEDS])
                for without in (None, each.name)
            )
            error = (off - on).std(ddof=1) / math.sqrt(len(SEEDS))
            cells = f"{on.mean():,.0f}", f"{(off - on).mean():+,.0f} ± {error:,.0f}"
            yield ["" if number else each.name, data, *cells]
