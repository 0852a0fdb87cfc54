"""What a refit learns from: the training data, the lessons, and the verdicts that have settled."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.base.messages import Message
from spamlogit.journal import lessons as recorded
from spamlogit.journal import reports, verdicts
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import in_force
from spamlogit.journal.trainings import Example, Training
from spamlogit.journal.verdicts import Settled
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import CommentText, Text, clues_in, key_of, original_of
from spamlogit.model.blame import excused_keys, sender_records
from spamlogit.model.formats import NEWEST
from spamlogit.model.lesson import Lesson
from spamlogit.model.model import Model
from spamlogit.refit.hindsight import Hindsight
from spamlogit.refit.warming_up import is_let_through
from spamlogit.stats.probabilities import is_blocked, sigmoid

Item = TypeVar("Item")

# Of each kind of evidence, so that a refit costs the same however old the journal is.
MOST_MESSAGES, MOST_BYTES = 50_000, 200_000_000
SURE_SPAM = 0.98  # below this probability, blocked ham that nobody reported is too common
SURE_HAM = -5.0  # log-odds; a user who junks such a mail dislikes it, but it is no spam
AT_A_TIME = 200


class Kind(IntEnum):
    EXAMPLE = 0
    LESSON = 1
    SETTLED = 2


class Piece(NamedTuple):
    kind: Kind
    text: Text  # as the newest format reads it
    is_spam: bool
    is_new: bool = False  # the model in use was not trained on it
    old_blocks: bool = False  # what that model says of it, without any lesson on it
    is_senders_fault: bool = False  # it is a spam whose words are not to blame


class Evidence:
    """The evidence for the training `plan`, which is to replace `old` and its training `before`."""

    def __init__(
        self,
        journal: Journal,
        read_mail: MailReader,
        *,
        old: Model,
        before: Training,
        plan: Training,
    ) -> None:
        self._journal, self._read_mail = journal, read_mail
        self._old, self._before, self._plan = old, before, plan
        self._hindsight = Hindsight(journal, read_mail, last_resort=old)

    def pieces(self, examples: Sequence[Example]) -> list[Piece]:
        """Of one message, a lesson outweighs an example, and that outweighs a verdict."""
        with self._journal.reading() as db:  # only to fetch them, since a purge waits for this
            lessons = _within_limits(self._lessons_in(db))
            reported = _within_limits(self._reports_in(db))
            settled = _within_limits(self._settled_in(db))

        of_lessons = [*self._of_lessons(lessons), *self._of_reports(reported, examples)]
        taught = {key_of(piece.text) for piece in of_lessons}
        of_examples = [
            piece
            for piece in pieces_of(examples, self._read_mail)
            if key_of(piece.text) not in taught
        ]
        known = taught.union(key_of(piece.text) for piece in of_examples)
        of_verdicts: dict[int, Piece] = {}
        for piece in self._of_verdicts(self._hindsight.corrected(settled)):
            if known.isdisjoint(_keys_of(piece.text)):
                of_verdicts.setdefault(key_of(piece.text), piece)
        pieces = [*of_examples, *of_lessons, *of_verdicts.values()]
        return [piece._replace(text=original_of(piece.text)) for piece in pieces]

    def _lessons_in(self, db: Database) -> Iterator[tuple["_Lesson", Message]]:
        for lesson in reversed(in_force(recorded.standing(db, last=self._plan.last_lesson))):
            message = recorded.messages(db, [lesson.id])[lesson.id]
            yield (lesson, message), message

    def _reports_in(self, db: Database) -> Iterator[tuple[reports.Report, Message]]:
        plan = self._plan
        for each in reports.of_plain_spam(
            db, last_lesson=plan.last_lesson, last_verdict=plan.last_verdict
        ):
            yield each, each.mail

    def _settled_in(self, db: Database) -> Iterator[tuple[Settled, Message]]:
        plan = self._plan
        for each in verdicts.settled(
            db, last_verdict=plan.last_verdict, last_lesson=plan.last_lesson
        ):
            if _is_sure(each) or self._hindsight.may_be_bent(db, each):
                yield each, each.message

    def _of_lessons(self, lessons: Sequence["_Lesson"]) -> Iterator[Piece]:
        untaught = self._old.with_lessons(None)
        judged = list(self._judged(untaught, [message for _, message in lessons]))
        taught = [
            Lesson(message, lesson.is_spam, text=each.text)
            for (lesson, message), each in zip(lessons, judged, strict=True)
        ]
        records = sender_records(taught[::-1], untaught.scorer, threshold=untaught.threshold)
        excused = excused_keys(records)
        for (lesson, _), (text, blocks, *_) in zip(lessons, judged, strict=True):
            is_new = lesson.id > self._before.last_lesson
            yield Piece(
                Kind.LESSON,
                text,
                lesson.is_spam,
                is_new,
                blocks,
                key_of(text) in excused,
            )

    def _of_reports(
        self, reported: Sequence[reports.Report], examples: Sequence[Example]
    ) -> Iterator[Piece]:
        """One user's word outweighs neither the training data, nor a model that is sure."""
        given = {example.key for example in examples}
        unknown = [report for report in reported if report.key not in given]
        judged = self._judged(self._old, [report.mail for report in unknown])
        for report, each in zip(unknown, judged, strict=True):
            if self._old.is_starter or each.log_odds > SURE_HAM:
                yield Piece(
                    Kind.LESSON,
                    each.text,
                    is_spam=True,
                    is_new=report.id > self._before.last_lesson,
                    old_blocks=each.is_blocked_without_reputation,
                )

    def _of_verdicts(self, settled: Sequence[Settled]) -> Iterator[Piece]:
        """The old model has to agree to a spam, since it has heard of any near copy's rescue.

        It has no say on ham: the ham that lessons have pushed over the line is just what is needed.
        """
        sure = list(filter(_is_sure, settled))
        judged = self._judged(self._old, [verdict.message for verdict in sure])
        for verdict, (text, blocks, is_still_spam, _) in zip(sure, judged, strict=True):
            if is_still_spam or not verdict.is_spam:
                is_new = verdict.seq > self._before.last_verdict
                is_senders_fault = verdict.is_spam and self._has_harmless_words(text)
                yield Piece(
                    Kind.SETTLED,
                    text,
                    verdict.is_spam,
                    is_new,
                    blocks,
                    is_senders_fault,
                )

    def _has_harmless_words(self, text: Text) -> bool:
        if not (isinstance(text, CommentText) and clues_in(text)):
            return False
        return not _blocks(self._old, self._old.scorer.score([str(text)]).log_odds)[0]

    def _judged(self, model: Model, messages: Sequence[Message]) -> Iterator["_Judged"]:
        for start in range(0, len(messages), AT_A_TIME):
            some = messages[start : start + AT_A_TIME]
            texts = NEWEST.texts(some, self._read_mail)
            own = texts if model.format is NEWEST else model.format.texts(some, self._read_mail)
            scores = model.scores_of(own, jobs=1)
            may_block = np.array([not is_let_through(model, message) for message in some])
            log_odds = np.where(may_block, scores.log_odds, -np.inf)
            blocks = _blocks(model, log_odds - scores.reputations)
            yield from map(_Judged, texts, blocks, _blocks(model, log_odds), log_odds.tolist())


def pieces_of(examples: Sequence[Example], read_mail: MailReader) -> list[Piece]:
    texts = NEWEST.texts([example.message for example in examples], read_mail)
    return [
        Piece(Kind.EXAMPLE, text, is_spam)
        for text, (_, is_spam, _) in zip(texts, examples, strict=True)
    ]


class _Judged(NamedTuple):
    text: Text  # as the newest format reads it
    # The gate compares without reputations, since the new model will have the same ones.
    is_blocked_without_reputation: bool
    is_blocked: bool
    log_odds: float


def _blocks(model: Model, log_odds: Floats) -> list[bool]:
    blocked: list[bool] = is_blocked(sigmoid(log_odds), model.threshold).tolist()
    return blocked


def _keys_of(text: Text) -> list[int]:
    """Returns its key, and for a comment that of its words alone, as a lesson may have them."""
    return [key_of(text), *map(key_of, text.captions if isinstance(text, CommentText) else ())]


_Lesson = tuple[recorded.Standing, Message]


def _is_sure(verdict: Settled) -> bool:
    return not verdict.is_spam or verdict.probability >= SURE_SPAM


def _within_limits(newest_first: Iterable[tuple[Item, Message]]) -> list[Item]:
    kept, room = list[Item](), MOST_BYTES
    for item, message in newest_first:
        kept.append(item)
        room -= len(message)
        if len(kept) == MOST_MESSAGES or room <= 0:
            break
    return kept
