"""Judges and teaches. It knows no transport."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, parameter, warn
from spamlogit.base.labels import checked_labels
from spamlogit.base.messages import Message, checked_messages
from spamlogit.base.safe_write import PathLike
from spamlogit.mail.sections import Readable
from spamlogit.model import explanation
from spamlogit.model.cutoffs import Cutoffs
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Forgotten, Learned
from spamlogit.model.model import STARTER, Model, load, warn_of_weak_lessons
from spamlogit.service.judging import Judge
from spamlogit.service.model_file import HeldModel, ModelFile
from spamlogit.service.stores import LessonStore, ModelStore, Teacher, needs_journal
from spamlogit.service.verdicts import (
    Origin,
    Verdict,
    Verdicts,
    checked_name,
    checked_user,
    with_sender,
)
from spamlogit.service.wiring import Wiring

if TYPE_CHECKING:  # with no journal, nothing of it is even imported
    from spamlogit.journal.journal import Journal
    from spamlogit.journal.lessons import Choice
    from spamlogit.service.journal_store import JournalStore


class Filter:
    """A model, with the journal that remembers for it and the rules that overrule it.

    `model` is a file, which it follows and teaches, or a `Model`, which it teaches in memory. The
    journal remembers `keep` and `agree`. Any thread may use a filter.
    """

    def __init__(
        self,
        model: Model | PathLike | ModelFile,
        journal: "PathLike | Journal | None" = None,
        rules: PathLike | None = None,
        *,
        threshold: float | None = None,
        review: float | None = None,
        keep: str | None = None,
        agree: int | None = None,
        wiring: Wiring | None = None,
    ) -> None:
        self.file, self.wiring = _file_of(model, may_start=journal is not None), wiring or Wiring()
        self._threshold, self._review = threshold, review
        age = None if keep is None else times.age_of(keep, "keep")
        self.journal_store: JournalStore | None = None
        if journal is not None:
            from spamlogit.service import journal_store

            self.journal_store = journal_store.JournalStore(journal, self.file, self.wiring)
        self._store: LessonStore = self.journal_store or ModelStore(
            self.file, self.wiring.read_mail
        )
        try:
            # The model's own threshold is known only now.
            Cutoffs(self.model.threshold if threshold is None else threshold, review)
            self.judging = Judge(self.journal_store, rules, self.wiring, keep=age)
        except SpamlogitError:
            self._store.close()
            raise
        if self.journal_store:
            self.journal_store.remember(keep=age, agree=agree)
            if rules is not None:
                self.journal_store.note_rules(rules)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def model(self) -> Model:
        return self._store.in_use.model

    def judge(
        self,
        message: Message,
        author: str | None = None,
        user: str | None = None,
        ref: str | None = None,
        *,
        name: str | None = None,
        email: str | None = None,
        url: str | None = None,
        ip: str | None = None,
        trap: bool = False,
    ) -> Verdict:
        """`bytes` are a raw mail. It first takes up any change to the model, lessons or rules.

        `name`, `email`, `url` and `ip` say who sent a text. `trap` is whether they filled in a
        form's hidden field.
        """
        self.follow()
        origin = Origin.checked(user=user, author=author, ref=ref, trap=trap)
        (message,) = checked_messages([message])
        message = with_sender(message, name=name, email=email, url=url, ip=ip)
        (verdict,) = self.judge_all([message], [origin])
        return verdict

    def teach(
        self,
        message_or_verdict: Message | Verdict,
        label: object,
        by: str | None = None,
        user: str | None = None,
        *,
        author: str | None = None,
        ref: str | None = None,
        name: str | None = None,
        email: str | None = None,
        url: str | None = None,
        ip: str | None = None,
        trap: bool = False,
    ) -> Learned:
        """When it returns, the lesson is on disk and in use.

        The keywords are those of `judge`. A verdict knows them already, and ignores them.
        """
        (is_spam,) = checked_labels([label], 1).tolist()
        if isinstance(verdict := message_or_verdict, Verdict):
            lesson = Lesson(verdict.message, is_spam, verdict.author, verdict.ref, verdict.id)
        else:
            origin = Origin.checked(author=author, ref=ref, trap=trap)
            (message,) = checked_messages([verdict])
            message = with_sender(message, name=name, email=email, url=url, ip=ip)
            lesson = Lesson(message, is_spam, origin.author, origin.ref)
        return self.teach_all([lesson], by=by, user=user)

    def judge_all(
        self,
        messages: Sequence[Readable],
        origins: Sequence[Origin] = (),
        *,
        explain: bool = False,
        is_trial: bool = False,
    ) -> Verdicts:
        """There is an origin for each message, or for none. A trial is not recorded."""
        in_use = self._store.in_use
        cutoffs = in_use.model.cutoffs(threshold=self._threshold, review=self._review)
        verdicts = self.judging.verdicts(in_use, cutoffs, messages, origins, is_trial=is_trial)
        if not explain:
            return verdicts
        scorer = self.judging.scorer_of(in_use.model)
        explanations = [
            explanation.explain(scorer, text, verdicts.user_reasons.get(row, ()))
            for row, text in enumerate(verdicts.texts)
        ]
        return replace(verdicts, explanations=explanations)

    def trial(self, message: Message, origin: Origin) -> Verdict:
        """Returns one verdict with its reasons, and records nothing."""
        (verdict,) = self.judge_all([message], [origin], explain=True, is_trial=True)
        return verdict

    def lessons_on(self, ids: Sequence[int], *, is_spam: bool) -> list[Lesson]:
        """Returns the lessons that would give those recorded verdicts that label."""
        self.judging.flush()
        store = self.require_journal(f"{parameter('id')} names a recorded message, so it")
        return store.lessons_on(ids, is_spam=is_spam)

    def messages_of(self, ids: Sequence[int]) -> list[Readable]:
        return [lesson.message for lesson in self.lessons_on(ids, is_spam=False)]

    def teach_all(
        self, given: Sequence[Lesson], *, by: str | None = None, user: str | None = None
    ) -> Learned:
        """Every lesson of every front end comes in here."""
        self.check_can_learn()
        teacher = self._teacher(by, user)
        given = [each._replace(threshold=self._threshold, review=self._review) for each in given]
        self.judging.flush()  # a lesson rests on the verdicts before it
        outcome = self._store.teach(given, teacher)
        if teacher.is_for_everyone:
            has_traffic_for_ham = self.journal_store and self.model.follows_traffic
            may_drift = self.wiring.warns_of_drift and not has_traffic_for_ham
            just_taught = [each.is_spam for each in given] if may_drift else ()
            warn_of_weak_lessons(self.model.lessons, just_taught, outcome)
        return outcome

    def forget_all(
        self, messages: Sequence[Readable], *, by: str | None = None, user: str | None = None
    ) -> Forgotten:
        self.check_can_learn()
        return self._store.forget(messages, self._teacher(by, user))

    def undo(self, choice: "Choice") -> int:
        """Returns how many lessons it has taken back."""
        store = self.require_journal("`undo`")
        self.check_can_learn()
        return store.undo(choice)

    def check_can_learn(self) -> None:
        self.model.teachable()
        self.file.check_can_change()
        if self.model.lessons.journal and self.file.path and not self.journal_store:
            raise SpamlogitError(
                f"{self.file.path}: this model takes its lessons from a journal; name that with "
                f"{parameter('journal')}\nor teach a copy of its own, with `spamlogit learn --from "
                f"{self.file.path} --model NEW`"
            )

    def require_journal(self, asker: str) -> "JournalStore":
        if self.journal_store is None:
            raise needs_journal(asker)
        return self.journal_store

    def follow(self) -> None:
        """Takes up any change to the model, the lessons or the rules. A failure only warns."""
        for refresh in self.refresh_model, self.judging.rule_book.refresh:
            try:
                refresh()
            except SpamlogitError as error:
                warn(f"{error}; what was in use stays in use")

    def refresh_model(self) -> None:
        self._store.follow()

    def close(self) -> None:
        """Writes any verdicts that wait, and leaves the journal as one whole file."""
        self.judging.close()
        self._store.close()

    def _teacher(self, by: str | None, user: str | None) -> Teacher:
        has_users = self.wiring.is_per_user and self.journal_store is not None
        user = checked_user(user) if has_users else checked_name(user, "user")
        is_for_everyone = not (user and self.wiring.is_per_user)
        return Teacher(checked_name(by, "by"), user, is_for_everyone)


def _file_of(model: Model | PathLike | ModelFile, *, may_start: bool) -> ModelFile | HeldModel:
    if isinstance(model, ModelFile):
        return model
    if isinstance(model, Model) or model == STARTER:
        return HeldModel(model if isinstance(model, Model) else load(STARTER))

    def begin_as_the_starter() -> Model:
        warn(f"{model}: there is no such model yet, so it begins as the starter")
        return load(STARTER)

    return ModelFile(os.fspath(model), at_first=begin_as_the_starter if may_start else None)
