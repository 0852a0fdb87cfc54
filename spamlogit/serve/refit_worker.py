"""The work that the server leaves to another process, since it takes long: any training."""

import os
import warnings
from typing import Literal, NamedTuple

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, SpamlogitWarning, cause_without_text
from spamlogit.journal.verdicts import SETTLED
from spamlogit.model.model import STARTER, load
from spamlogit.service.filter import Filter
from spamlogit.service.model_file import ModelFile

Job = Literal["refit", "roll back", "retrain"]  # to retrain is to shed what was taken back


class Order(NamedTuple):
    job: Job
    model_path: str
    journal_path: str


class Done(NamedTuple):
    replaced: bool
    reason: str
    warnings: list[str]


def carry_out(order: Order) -> Done:
    os.nice(10)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            replaced, reason = _outcome_of(order)
    except Exception as error:
        raise SpamlogitError(cause_without_text(error)) from None
    own = [str(each.message) for each in caught if each.category is SpamlogitWarning]
    return Done(replaced, reason, own)


def _outcome_of(order: Order) -> tuple[bool, str]:
    from spamlogit.service import refit  # the server itself needs none of what this imports
    from spamlogit.training.vectoriser import Resources

    file = ModelFile(order.model_path, at_first=lambda: load(STARTER))
    with Filter(file, order.journal_path) as spam_filter:
        match order.job:
            case "refit":
                until = times.now() - SETTLED
                return refit.refit(spam_filter, settled_until=until, resources=Resources(jobs=1))[
                    :2
                ]
            case "roll back":
                return refit.roll_back(spam_filter)[:2]
            case "retrain":
                refit.up_to_date(spam_filter)
                return True, "it was trained again without what was undone"
