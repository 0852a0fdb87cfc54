"""What differs between the front ends that use a `Filter`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.mail.reading import MailReader, read_mail

# Is told of a failure of the journal, and of how many verdicts have gone unrecorded for it.
Trouble = Callable[[SpamlogitError, int], None]


def _warn_of_trouble(error: SpamlogitError, lost: int) -> None:
    warn(f"{error}; verdicts go on without it")


@dataclass(frozen=True, kw_only=True)
class Wiring:
    read_mail: MailReader = read_mail
    # With "never" it only looks: it leaves the model's file alone too.
    records: Literal["never", "at once", "in the background"] = "at once"
    retrains: bool = True  # or else the front end has another process do that
    fits_later: bool = (
        False  # a lesson returns before the fit to the traffic, left to the front end
    )
    carries_traffic: bool = False  # then old verdicts go, even if the journal knows no `keep`
    is_only_a_test: bool = False  # then its rules do not become the ones that are backed up
    is_per_user: bool = True  # or else a user is only noted, and every lesson is everyone's
    warns_of_drift: bool = True  # under lessons of one class, which a daily refit makes up for
    on_trouble: Trouble = _warn_of_trouble
