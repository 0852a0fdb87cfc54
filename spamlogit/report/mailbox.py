"""What `imap` says of its work. Only a dry run or a terminal shows anything of a mail."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

from spamlogit.base.errors import counted, listed
from spamlogit.report.output import Json, json_line, one_line, write
from spamlogit.rules.headers import Headers
from spamlogit.stats.intervals import wilson

MOST_LISTED = 50


class Trial(NamedTuple):
    """How a model of the older mail did on the newest."""

    spam: int
    spam_caught: int
    ham: int
    ham_blocked: int


class LeftOut(NamedTuple):
    """A mail among the ham that a model of the others calls spam."""

    folder: str
    uid: int
    probability: float
    raw: bytes


class FirstRun(NamedTuple):
    """The counts are None where the user has brought a model."""

    spam: int | None = None
    ham: int | None = None
    trained: bool = False
    trial: Trial | None = None
    spam_folders: dict[str, int] | None = None  # how many came from each
    ham_folders: dict[str, int] | None = None
    left_out: Sequence[LeftOut] = ()  # worst first


class Event(NamedTuple):
    what: Literal["learned", "forgot", "moved", "would move"]
    label: str = "spam"
    mails: int = 1
    verdict: int | None = None
    folder: str = ""
    raw: bytes = b""


@dataclass
class Tally:
    judged: int = 0
    moved: int = 0
    learned: int = 0
    would_move: int = 0

    def clear(self) -> None:
        self.judged = self.moved = self.learned = self.would_move = 0


@dataclass(kw_only=True)
class Reporter:
    is_json: bool
    is_dry_run: bool
    shows_progress: bool
    after_first_pass: Callable[[], None]
    _first_run: Json | None = field(default=None, init=False)
    _passes: int = field(default=0, init=False)

    @property
    def _shows_mail(self) -> bool:
        """Never in a log."""
        return self.is_dry_run or sys.stdout.isatty()

    def first_run(self, outcome: FirstRun) -> None:
        if self.is_json:
            self._first_run = outcome._asdict() | {
                "trial": outcome.trial and outcome.trial._asdict(),
                "left_out": [
                    {"folder": folder, "uid": uid, "probability": probability}
                    for folder, uid, probability, _ in outcome.left_out
                ],
            }
        else:
            write(_first_run_text(outcome, shows_mail=self._shows_mail))

    def event(self, event: Event) -> None:
        if self.is_json:
            return
        if event.what == "learned":
            write(f"learned {counted(event.mails, 'mail')} as {event.label}\n")
        elif event.what == "forgot":
            write(f"forgot {counted(event.mails, 'lesson')}, since the mark was taken off\n")
        else:
            about = f": {_headline(event.raw)}" if event.raw and self._shows_mail else ""
            write(f"{event.what} id {event.verdict} to {one_line(event.folder)}{about}\n")

    def end_of_pass(self, tally: Tally, *, is_last: bool) -> None:
        """While it watches, a pass with nothing to tell is silent."""
        if self.is_json and (is_last or self._first_run or tally != Tally()):
            write(json_line(asdict(tally) | {"first_run": self._first_run}))
        elif is_last:
            moved = f"{tally.would_move:,} to move" if self.is_dry_run else f"{tally.moved:,} moved"
            write(f"{tally.judged:,} judged, {moved}, {tally.learned:,} learned\n")
        if not self._passes:
            self.after_first_pass()
        self._first_run, self._passes = None, self._passes + 1


def _first_run_text(outcome: FirstRun, *, shows_mail: bool) -> str:
    from spamlogit.report import tables

    left_alone = "The mail that is there already stays where it is.\n"
    if outcome.spam is None:
        return f"Your model is used as it is. {left_alone}"
    found = f"{outcome.spam:,} spam and {outcome.ham:,} ham"
    text = f"Trained on {found}.\n" if outcome.trained else f"Found only {found}.\n"
    for label, folders in ("Spam", outcome.spam_folders), ("Ham", outcome.ham_folders):
        if folders:
            named = [f"{one_line(name)} ({count:,})" for name, count in folders.items()]
            text += f"{label} came from: {listed(named, 50)}\n"
    text += _left_out_text(outcome.left_out, shows_mail=shows_mail)
    if trial := outcome.trial:
        table = tables.new_table(
            "",
            ">Mails",
            ">Share",
            ">95% interval",
            title="A model of the older mail, on the newest",
        )
        table.add_row("Spam caught", *_share_cells(trial.spam_caught, trial.spam))
        table.add_row("Ham blocked", *_share_cells(trial.ham_blocked, trial.ham))
        text += f"\n{tables.rendered([table])}\n"
    return text + left_alone


def _left_out_text(left_out: Sequence[LeftOut], *, shows_mail: bool) -> str:
    if not left_out:
        return ""
    lines = [f"Left out of the ham, as likely spam: {counted(len(left_out), 'mail')}"]
    for folder, uid, probability, raw in left_out[:MOST_LISTED]:
        about = _headline(raw) if shows_mail else f"UID {uid}"
        lines.append(f"  {probability:.2f}  {one_line(folder)}: {about}")
    if len(left_out) > MOST_LISTED:
        lines.append(f"  and {len(left_out) - MOST_LISTED:,} more")
    return "".join(f"{line}\n" for line in lines)


def _share_cells(count: int, total: int) -> list[str]:
    low, high = wilson(count / total, total) or (0, 1)
    return [f"{count:,} of {total:,}", f"{count / total:.1%}", f"{low:.1%} to {high:.1%}"]


def _headline(raw: bytes) -> str:
    from email import policy

    headers = Headers(raw)
    subject = next(iter(headers.fields("subject")), "")[:1_000]
    decoded = str(policy.default.header_factory("subject", subject))
    return one_line(f"{headers.sender or 'no sender'}, {decoded or 'no subject'}", 100)
