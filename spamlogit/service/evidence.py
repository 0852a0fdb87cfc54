"""What a refit learns from: the training data, the lessons, and the verdicts that have settled."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

from spamlogit.base.messages import Message
from spamlogit.journal import lessons as recorded
from spamlogit.journal import verdicts
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.trainings import Example, Training
from spamlogit.journal.verdicts import Settled
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import Text, original_of
from spamlogit.model.formats import NEWEST
from spamlogit.model.lessons import key_of
from spamlogit.model.model import Model
from spamlogit.service.hindsight import Hindsight
from spamlogit.service.replay import in_force
from spamlogit.stats.probabilities import is_blocked, sigmoid

Item = TypeVar("Item")

# Of each kind of evidence, so that a refit costs the same however old the journal is.
MOST_MESSAGES, MOST_BYTES = 50_000, 200_000_000
SURE_SPAM = 3.0  # log-odds past the threshold; below it, unreported ham is too common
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

    def pieces(self, examples: Sequence[Example]) -> list[Piece]:
        """Of one message, a lesson outweighs an example, and that outweighs a verdict."""
        hindsight = Hindsight(self._journal, self._read_mail, last_resort=self._old)
        with self._journal.reading() as db:  # only to fetch them, since a purge waits for this
            lessons = _within_limits(self._lessons_in(db))
            settled = _within_limits(self._settled_in(db, hindsight))

        of_lessons = list(self._of_lessons(lessons))
        taught = {key_of(piece.text) for piece in of_lessons}
        texts = NEWEST.texts([example.message for example in examples], self._read_mail)
        of_examples = [
            Piece(Kind.EXAMPLE, text, example.is_spam)
            for text, example in zip(texts, examples, strict=True)
            if key_of(text) not in taught
        ]
        known = taught.union(key_of(piece.text) for piece in of_examples)
        of_verdicts: dict[int, Piece] = {}
        for piece in self._of_verdicts(hindsight.corrected(settled)):
            if (key := key_of(piece.text)) not in known:
                of_verdicts.setdefault(key, piece)
        pieces = [*of_examples, *of_lessons, *of_verdicts.values()]
        return [piece._replace(text=original_of(piece.text)) for piece in pieces]

    def _lessons_in(self, db: Database) -> Iterator[tuple["_Lesson", Message]]:
        for lesson in reversed(in_force(recorded.standing(db, last=self._plan.last_lesson))):
            message = recorded.messages(db, [lesson.id])[lesson.id]
            yield (lesson, message), message

    def _settled_in(self, db: Database, hindsight: Hindsight) -> Iterator[tuple[Settled, Message]]:
        plan = self._plan
        for each in verdicts.settled(
            db, last_verdict=plan.last_verdict, last_lesson=plan.last_lesson
        ):
            if _is_sure(each) or hindsight.may_be_bent(db, each):
                yield each, each.message

    def _of_lessons(self, lessons: Sequence["_Lesson"]) -> Iterator[Piece]:
        judged = self._judged(self._old.with_lessons(None), [message for _, message in lessons])
        for (lesson, _), (text, blocks) in zip(lessons, judged, strict=True):
            is_new = lesson.id > self._before.last_lesson
            yield Piece(Kind.LESSON, text, lesson.is_spam, is_new, blocks)

    def _of_verdicts(self, settled: Sequence[Settled]) -> Iterator[Piece]:
        """The old model has to agree to a spam, since it has heard of any near copy's rescue.

        It has no say on ham: the ham that lessons have pushed over the line is just what is needed.
        """
        sure = list(filter(_is_sure, settled))
        judged = self._judged(self._old, [verdict.message for verdict in sure])
        for verdict, (text, blocks) in zip(sure, judged, strict=True):
            if blocks or not verdict.is_spam:
                is_new = verdict.seq > self._before.last_verdict
                yield Piece(Kind.SETTLED, text, verdict.is_spam, is_new, blocks)

    def _judged(self, model: Model, messages: Sequence[Message]) -> Iterator[tuple[Text, bool]]:
        """Yields each as the newest format reads it, and whether that model blocks it."""
        for start in range(0, len(messages), AT_A_TIME):
            some = messages[start : start + AT_A_TIME]
            texts = NEWEST.texts(some, self._read_mail)
            own = texts if model.format is NEWEST else model.format.texts(some, self._read_mail)
            blocked = is_blocked(sigmoid(model.scores_of(own, jobs=1).log_odds), model.threshold)
            yield from zip(texts, blocked.tolist(), strict=True)


_Lesson = tuple[recorded.Standing, Message]


def _is_sure(verdict: Settled) -> bool:
    return not verdict.is_spam or verdict.distance >= SURE_SPAM


def _within_limits(newest_first: Iterable[tuple[Item, Message]]) -> list[Item]:
    kept, room = list[Item](), MOST_BYTES
    for item, message in newest_first:
        kept.append(item)
        room -= len(message)
        if len(kept) == MOST_MESSAGES or room <= 0:
            break
    return kept
