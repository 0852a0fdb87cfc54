"""The options that every command takes, and what they come to: the model, and the notices."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from spamlogit.base import accounts
from spamlogit.base.errors import SpamlogitError, listed, warn
from spamlogit.cli import flags
from spamlogit.cli.flags import DEFAULT_MODEL
from spamlogit.cli.groups import OptionGroup
from spamlogit.report.output import tell

if TYPE_CHECKING:
    from pathlib import Path

    from spamlogit.journal.journal import Journal
    from spamlogit.model.model import Model
    from spamlogit.service.filter import Filter
    from spamlogit.service.model_file import ModelFile
    from spamlogit.service.wiring import Wiring
    from spamlogit.solver.descent import Fit


@dataclass(frozen=True, kw_only=True)
class Common(OptionGroup):
    """A command that has a use for `seed` or `jobs` declares it again, with its own help."""

    model: flags.Model = None
    seed: flags.NoSeed = 0
    jobs: flags.NoJobs = None
    quiet: flags.Quiet = False

    @property
    def named_model(self) -> str | None:
        return _named("--model", self.model, "SPAMLOGIT_MODEL")

    @property
    def model_path(self) -> str:
        return self.named_model or DEFAULT_MODEL

    def notify(self, message: str) -> None:
        if not self.quiet:
            tell(message)

    def show_fit(self, fit: "Fit") -> None:
        origin = "an earlier fit on a part of the data (a warm start)" if fit.is_warm else "zero"
        self.notify(f"the fit starts from {origin}")
        steps = ["start", *(f"iteration {n:>3}" for n in range(1, len(fit.history) + 1))]
        for step, (loss, norm) in zip(steps, [fit.first, *fit.history], strict=True):
            self.notify(f"{step:<13}  loss {loss:<16.10g}  gradient norm {norm:.3e}")

    def load_model(self) -> "Model":
        return self.model_file().newest()

    def model_file(self, *, or_starter: bool = False) -> "ModelFile":
        from spamlogit.model.model import STARTER, load
        from spamlogit.service.model_file import ModelFile

        def without_a_model() -> "Model":
            path = f"./{DEFAULT_MODEL}"
            if not or_starter:
                raise SpamlogitError(
                    f"no model at {path}; run `spamlogit train`, or name one with --model"
                )
            warn(f"no {path}, so using the starter model; `spamlogit train` gives a better one")
            return load(STARTER)

        return ModelFile(self.model_path, at_first=None if self.named_model else without_a_model)


@dataclass(frozen=True, kw_only=True)
class WithJournal(Common):
    journal: flags.Journal = None
    account: flags.Account = None

    @property
    def journal_path(self) -> str | None:
        if self._account_folder:
            return self.journal or os.path.join(self._account_folder, accounts.JOURNAL)
        return _named("--journal", self.journal, "SPAMLOGIT_JOURNAL")

    @property
    def named_model(self) -> str | None:
        if self._account_folder:
            return self.model or os.path.join(self._account_folder, accounts.MODEL)
        return super().named_model

    @cached_property
    def _account_folder(self) -> "Path | None":
        return None if self.account is None else accounts.folder_named(self.account)

    def require_journal(self, asker: str) -> str:
        if (path := self.journal_path) is None:
            names = [folder.name for folder in accounts.known_folders()]
            raise SpamlogitError(
                f"{asker} needs a journal; name one with --journal or $SPAMLOGIT_JOURNAL"
                + (f", or a mailbox with --account: {listed(names)}" if names else "")
            )
        return path

    def open_journal(self, asker: str) -> "Journal":
        from spamlogit.journal.journal import Journal

        return Journal(self.require_journal(asker))

    def existing_journal(self, asker: str) -> "Journal":
        """For a command whose work on a new, empty journal would only seem to succeed."""
        if not os.path.exists((journal := self.open_journal(asker)).path):
            raise SpamlogitError(f"{journal.path}: there is no such journal")
        return journal


@dataclass(frozen=True, kw_only=True)
class OnAJournal(WithJournal):
    """For a command that can do nothing without one. If nothing is named, one mailbox's will do."""

    @cached_property
    def _account_folder(self) -> "Path | None":
        if self.account is not None:
            return accounts.folder_named(self.account)
        variables = os.environ.get("SPAMLOGIT_JOURNAL"), os.environ.get("SPAMLOGIT_MODEL")
        if any(variables) or (self.journal, self.model) != (None, None):
            return None
        # A model in this folder shows that its own journal was meant.
        if os.path.exists(DEFAULT_MODEL) or len(known := accounts.known_folders()) != 1:
            return None
        self.notify(f"this is the journal of {known[0].name}")
        return known[0]


@dataclass(frozen=True, kw_only=True)
class Judging(WithJournal):
    """The options of the commands that give verdicts."""

    keep: flags.Keep = None
    rules: flags.Rules = None
    threshold: flags.Threshold = None
    review: flags.Review = None

    @property
    def rules_path(self) -> str | None:
        return named_rules(self.rules)

    def open_filter(
        self, file: "ModelFile", journal: str | None, wiring: "Wiring", *, agree: int | None = None
    ) -> "Filter":
        from spamlogit.service.filter import Filter

        return Filter(
            file,
            journal,
            self.rules_path,
            threshold=self.threshold,
            review=self.review,
            keep=self.keep,
            agree=agree,
            wiring=wiring,
        )


def named_rules(given: str | None) -> str | None:
    return _named("--rules", given, "SPAMLOGIT_RULES")


def _named(flag: str, given: str | None, variable: str) -> str | None:
    if given == "":  # most likely an unset shell variable
        raise SpamlogitError(f"{flag} is empty; name a file")
    return given or os.environ.get(variable) or None
