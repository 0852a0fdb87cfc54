"""Keeps a filter's rules up to date, and lets them overrule the model's labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from spamlogit.base.errors import warn
from spamlogit.base.safe_write import PathLike, version_of
from spamlogit.model.cutoffs import HAM, SPAM, UNSURE
from spamlogit.rules.headers import Headers
from spamlogit.service.verdicts import NO_ORIGIN, RULE_POINTS, Verdicts, holds_gtube
from spamlogit.service.wiring import Wiring

if TYPE_CHECKING:  # with no journal and no rules, nothing of them is even imported
    from spamlogit.journal.journal import Journal
    from spamlogit.rules.file import Rules
    from spamlogit.rules.listed import Ruling
    from spamlogit.service.overruling import Case
    from spamlogit.service.recorder import Recorder


class RuleBook:
    def __init__(
        self,
        path: PathLike | None,
        journal: "Journal | None",
        wiring: Wiring,
    ) -> None:
        self.path, self._journal, self._wiring = path, journal, wiring
        self.rules: Rules | None = None
        self._version: object = ()  # of the file last tried
        self.refresh()

    def refresh(self) -> bool:
        """Returns whether there are new ones. After a mistake in the file, the old ones stay."""
        if self.path is None or (version := version_of(self.path)) == self._version:
            return False
        from spamlogit.rules.file import load_rules

        self._version = version
        self.rules = rules = load_rules(self.path)
        if self._journal is None and (rules.flood_copies or rules.trust_after):
            warn(f"{self.path}: [flood] and trust.authors_after do nothing without a journal")
        return True

    def applied_to(
        self, verdicts: Verdicts, *, is_starter: bool, recorder: "Recorder | None"
    ) -> Verdicts:
        """Each kind of rule overrules those before it. The recorder has the newest of a flood."""
        messages, texts = verdicts.messages, verdicts.texts
        mails = []
        if any(issubclass(kind, bytes) for kind in set(map(type, messages))):
            mails = [row for row, message in enumerate(messages) if isinstance(message, bytes)]
        by_row = self._warming_up(verdicts, mails) if is_starter and mails else {}
        tests = [row for row in mails if holds_gtube(messages[row], texts[row])]

        has_a_trap = any(origin.trap for origin in verdicts.origins)
        if self.rules or (self._journal and mails) or has_a_trap:
            rulings, notes = self._listed_or_remembered(verdicts, recorder)
            by_row |= {row: ruling.rule for row, ruling in rulings.items()}
            entries = {row: r.entry for row, r in rulings.items() if r.entry and row not in tests}
            verdicts = replace(verdicts, entries=entries, notes=notes)
        return _overruled(verdicts, by_row | dict.fromkeys(tests, "GTUBE"))

    def _warming_up(self, verdicts: Verdicts, mails: list[int]) -> dict[int, str]:
        if self._journal:
            return {row: "WARMING_UP" for row in mails if verdicts.codes[row] == SPAM}
        if verdicts.is_unfamiliar[mails].any():
            warn(
                "the starter is not trained on mail, so mail passes as unfamiliar; make a model "
                "with `spamlogit train --spam JUNK --ham INBOX`, or use a journal, which learns one"
            )
        return {}

    def _listed_or_remembered(
        self, verdicts: Verdicts, recorder: "Recorder | None"
    ) -> "tuple[dict[int, Ruling], dict[int, str]]":
        """Returns the rulings, and why an entry that allows did not apply, both by row."""
        from spamlogit.rules.file import Rules
        from spamlogit.rules.listed import rulings_on_content, why_not_allowed

        rules, messages, texts = self.rules or Rules(), verdicts.messages, verdicts.texts
        on_content = rulings_on_content(rules, messages, texts)
        if not verdicts.origins and set(map(type, messages)) <= {str}:
            return on_content, {}  # nobody is named, so no other rule can apply

        from spamlogit.service.overruling import Case

        origins = verdicts.origins or [NO_ORIGIN] * len(texts)
        headers = [Headers(m) if isinstance(m, bytes) else None for m in messages]
        cases = list(map(Case, messages, texts, origins, headers, map(on_content.get, count())))
        notes = (why_not_allowed(rules, case.headers, author=case.origin.author) for case in cases)
        rulings = self._rulings_on(cases, rules, recorder)
        return rulings, {row: note for row, note in enumerate(notes) if note}

    def _rulings_on(
        self, cases: "Sequence[Case]", rules: "Rules", recorder: "Recorder | None"
    ) -> "dict[int, Ruling]":
        from spamlogit.journal.errors import JournalError
        from spamlogit.journal.journal import Database
        from spamlogit.service.overruling import Overruler

        def rulings_with(db: Database | None) -> "dict[int, Ruling]":
            found = map(Overruler(rules, db, unwritten).ruling_on, cases)
            return {row: ruling for row, ruling in enumerate(found) if ruling}

        # Before the journal is read, so that a verdict which is written meanwhile is not missed.
        unwritten = recorder.unwritten() if recorder and rules.flood_copies else []
        if self._journal and any(
            case.origin.author or type(case.message) is not str for case in cases
        ):
            try:
                with self._journal.reading() as db:
                    return rulings_with(db)
            except JournalError as error:
                self._wiring.on_trouble(error, 0)
        return rulings_with(None)


def _overruled(verdicts: Verdicts, rules: dict[int, str]) -> Verdicts:
    if not rules:
        return verdicts
    codes, is_unfamiliar = verdicts.codes.copy(), verdicts.is_unfamiliar.copy()
    for row, rule in rules.items():
        codes[row] = UNSURE if rule not in RULE_POINTS else SPAM if RULE_POINTS[rule] > 0 else HAM
        is_unfamiliar[row] = False
    return replace(verdicts, codes=codes, is_unfamiliar=is_unfamiliar, rules=rules)
