"""From messages to verdicts: the model, the user's own lessons, the rules, the journal."""

import contextlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from spamlogit.base import times
from spamlogit.base.arrays import Floats
from spamlogit.base.errors import warn
from spamlogit.base.messages import Comment
from spamlogit.base.safe_write import PathLike, version_of
from spamlogit.mail.sections import Readable, key_of
from spamlogit.model.cutoffs import HAM, SPAM, UNSURE, Cutoffs, logit
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import Model
from spamlogit.model.ngram_scorer import Found
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.rules.headers import Headers
from spamlogit.service.stores import InUse
from spamlogit.service.verdicts import RULE_POINTS, Origin, Verdicts, holds_gtube
from spamlogit.service.wiring import Wiring
from spamlogit.stats.probabilities import sigmoid

if TYPE_CHECKING:  # with no journal and no rules, nothing of them is even imported
    from spamlogit.model.overlay import Overlay
    from spamlogit.rules.file import Rules
    from spamlogit.rules.listed import Ruling
    from spamlogit.service.journal_store import JournalStore
    from spamlogit.service.overruling import Case
    from spamlogit.service.recorder import Recorder

OWN_MARGIN = 1.5  # by which a message that its user has labelled is past the cut-off


class Judge:
    def __init__(
        self,
        store: "JournalStore | None",
        rules_path: PathLike | None,
        wiring: Wiring,
        *,
        keep: int | None,
    ) -> None:
        self._store, self.rules_path, self._wiring = store, rules_path, wiring
        self.rules: Rules | None = None
        self._rules_version: object = ()  # of the file last tried
        self.refresh_rules()
        self.recorder: Recorder | None = None
        if store and wiring.records != "never":
            from spamlogit.service import recorder

            kind = recorder.Recorder if wiring.records == "at once" else recorder.BackgroundRecorder
            self.recorder = kind(store.journal, store.replayer, wiring, keep=keep)
        self._counting_floods = threading.Lock()

    def refresh_rules(self) -> bool:
        """Returns whether there are new ones. After a mistake in the file, the old ones stay."""
        if self.rules_path is None:
            return False
        if (version := version_of(self.rules_path)) == self._rules_version:
            return False
        from spamlogit.rules.file import load_rules

        self._rules_version = version
        self.rules = rules = load_rules(self.rules_path)
        if self._store is None and (rules.flood_copies or rules.trust_after):
            warn(f"{self.rules_path}: [flood] and trust.authors_after do nothing without a journal")
        return True

    def flush(self) -> None:
        if self.recorder:
            self.recorder.flush()

    def close(self) -> None:
        if self.recorder:
            self.recorder.close()

    def is_quick_for(
        self, messages: Sequence[Readable], origins: Sequence[Origin], model: Model
    ) -> bool:
        """Whether those texts' verdicts will need nothing from the journal's file."""
        if self._store is None or not origins:
            return True
        rules, overlays = self.rules, self._store.overlays
        if rules and (rules.flood_copies or rules.trust_after) and _name_anyone(messages, origins):
            return False
        user = origins[0].user
        return not (user and self._wiring.is_per_user) or overlays.is_at_hand(user, model)

    def verdicts(
        self,
        in_use: InUse,
        cutoffs: Cutoffs,
        messages: Sequence[Readable],
        origins: Sequence[Origin],
        *,
        is_trial: bool = False,
    ) -> Verdicts:
        model = in_use.model
        texts = model.format.texts(messages, self._wiring.read_mail)
        overlays, found = self._overlays(model, origins), list[Found]()
        if overlays and isinstance(model.scorer, WindowScorer):
            scores = model.scorer.score(texts, found)
        else:
            scores = model.scorer.score(texts)
        log_odds = scores.log_odds
        probabilities = sigmoid(log_odds)
        verdicts = Verdicts(
            model=model.id,
            threshold=cutoffs.threshold,
            moment=times.now(),
            messages=messages,
            origins=origins,
            texts=texts,
            codes=cutoffs.codes(probabilities),
            probabilities=probabilities,
            log_odds=log_odds,
            is_unfamiliar=scores.is_unfamiliar,
            rules={},
        )
        shared_codes, personal = verdicts.codes, frozenset[int]()
        if overlays:
            verdicts = _as_each_user_has_it(
                verdicts, overlays, cutoffs, found=found, reputations=scores.reputations
            )
            personal = frozenset((verdicts.codes != shared_codes).nonzero()[0].tolist())

        # Or else two copies that arrive together would each miss the other.
        counts_floods = self.rules and self.rules.flood_copies and _name_anyone(messages, origins)
        with self._counting_floods if counts_floods else contextlib.nullcontext():
            verdicts = self._with_rules(model, verdicts)
            if self.recorder and messages and not is_trial:
                from spamlogit.service.recorder import Judged

                ids = self.recorder.record(
                    Judged(verdicts, in_use, [None] * len(messages), personal)
                )
                verdicts = replace(verdicts, ids=ids)
        return verdicts

    def _overlays(self, model: Model, origins: Sequence[Origin]) -> "dict[int, Overlay]":
        """Returns the overlay of each row whose user has lessons."""
        if self._store is None or not self._wiring.is_per_user:
            return {}
        from spamlogit.journal.errors import JournalError

        try:
            of_rows = (
                origin.user and self._store.overlays.of(origin.user, model) for origin in origins
            )
            return {row: overlay for row, overlay in enumerate(of_rows) if overlay}
        except JournalError as error:
            self._wiring.on_trouble(error, 0)
            return {}

    def _with_rules(self, model: Model, verdicts: Verdicts) -> Verdicts:
        messages, texts = verdicts.messages, verdicts.texts
        mails = []
        if any(issubclass(kind, bytes) for kind in set(map(type, messages))):
            mails = [row for row, message in enumerate(messages) if isinstance(message, bytes)]
        rules: dict[int, str] = {}
        if mails and model.is_starter:
            if self._store:
                rules |= {row: "WARMING_UP" for row in mails if verdicts.codes[row] == SPAM}
            else:
                warn(
                    "the starter is not trained on mail, and blocks much good mail; train a model "
                    "on your own, or use a journal, with which it blocks none until it has learnt"
                )
        tests = [row for row in mails if holds_gtube(messages[row], texts[row])]
        if self.rules or (self._store and mails) or any(o.trap for o in verdicts.origins):
            rulings, notes = self._listed_or_remembered(model, verdicts)
            rules |= {row: ruling.rule for row, ruling in rulings.items()}
            entries = {row: r.entry for row, r in rulings.items() if r.entry and row not in tests}
            verdicts = replace(verdicts, entries=entries, notes=notes)
        return _overruled(verdicts, rules | dict.fromkeys(tests, "GTUBE"))

    def _listed_or_remembered(
        self, model: Model, verdicts: Verdicts
    ) -> "tuple[dict[int, Ruling], dict[int, str]]":
        """Returns the rulings, and why an entry that allows did not apply, both by row."""
        from spamlogit.rules.file import Rules
        from spamlogit.rules.listed import rulings_on_content, why_not_allowed

        rules, messages, texts = self.rules or Rules(), verdicts.messages, verdicts.texts
        if model.format is not NEWEST and (rules.blocked_links or rules.blocked_phrases):
            texts = NEWEST.texts(messages, self._wiring.read_mail)
        on_content = rulings_on_content(rules, messages, texts)
        if not verdicts.origins and set(map(type, messages)) <= {str}:
            return on_content, {}  # nobody is named, so no other rule can apply

        from spamlogit.service.overruling import Case

        origins = verdicts.origins or [Origin()] * len(texts)
        headers = [Headers(m) if isinstance(m, bytes) else None for m in messages]
        cases = list(map(Case, messages, texts, origins, headers, map(on_content.get, count())))
        notes = (why_not_allowed(rules, case.headers, author=case.origin.author) for case in cases)
        return self._rulings_on(cases, rules), {row: note for row, note in enumerate(notes) if note}

    def _rulings_on(self, cases: "Sequence[Case]", rules: "Rules") -> "dict[int, Ruling]":
        from spamlogit.journal.errors import JournalError
        from spamlogit.journal.journal import Database
        from spamlogit.service.overruling import Overruler

        def rulings_with(db: Database | None) -> "dict[int, Ruling]":
            found = map(Overruler(rules, db, unwritten).ruling_on, cases)
            return {row: ruling for row, ruling in enumerate(found) if ruling}

        # Before the journal is read, so that a verdict which is written meanwhile is not missed.
        unwritten = self.recorder.unwritten() if self.recorder and rules.flood_copies else []
        if self._store and any(
            case.origin.author or type(case.message) is not str for case in cases
        ):
            try:
                with self._store.journal.reading() as db:
                    return rulings_with(db)
            except JournalError as error:
                self._wiring.on_trouble(error, 0)
        return rulings_with(None)


def _name_anyone(messages: Sequence[Readable], origins: Sequence[Origin]) -> bool:
    return any(origin.author for origin in origins) or Comment in map(type, messages)


def _as_each_user_has_it(
    verdicts: Verdicts,
    overlays: "dict[int, Overlay]",
    cutoffs: Cutoffs,
    *,
    found: list[Found],
    reputations: Floats,
) -> Verdicts:
    from spamlogit.service.users import source_of

    log_odds = verdicts.log_odds.copy()
    for row, overlay in overlays.items():
        own = log_odds[row] + overlay.shift(found[row])
        if (reputation := overlay.reputation_of(verdicts.texts[row])) is not None:
            own += reputation - reputations[row]
        source = (
            source_of(verdicts.messages[row], verdicts.origins[row].author)
            if overlay.muted
            else None
        )
        match overlay.label_of(key_of(verdicts.texts[row]), source):
            case True:
                own = max(own, min(logit(cutoffs.threshold), 40) + OWN_MARGIN)
            case False:
                own = min(own, logit(cutoffs.ham_below) - OWN_MARGIN)
        log_odds[row] = own
    probabilities = sigmoid(log_odds)
    return replace(
        verdicts, log_odds=log_odds, probabilities=probabilities, codes=cutoffs.codes(probabilities)
    )


def _overruled(verdicts: Verdicts, rules: dict[int, str]) -> Verdicts:
    if not rules:
        return verdicts
    codes, probabilities = verdicts.codes.copy(), verdicts.probabilities.copy()
    is_unfamiliar = verdicts.is_unfamiliar.copy()
    for row, rule in rules.items():
        codes[row] = UNSURE if rule not in RULE_POINTS else SPAM if RULE_POINTS[rule] > 0 else HAM
        is_unfamiliar[row] = False
        if rule == "GTUBE":  # as released; after any other rule, the probability stays the model's
            probabilities[row] = 1.0
    return replace(
        verdicts, codes=codes, probabilities=probabilities, is_unfamiliar=is_unfamiliar, rules=rules
    )
