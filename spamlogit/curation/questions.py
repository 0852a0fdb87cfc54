"""Chooses the messages whose labels would teach most: those that a model is least sure of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.curation.answers import Answer
from spamlogit.features.fingerprints import BLANK, fingerprints, scramble
from spamlogit.mail.sections import Text
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import Model
from spamlogit.sources.own_csv import AT_RANDOM, BY_DOUBT
from spamlogit.training.second_opinions import quick_scorer

# Only random messages tell how good the model is. They also find what it is sure of, and wrong.
RANDOM_ONE_IN = 6
FEWEST_OF_A_CLASS = 2  # until then, the first model hunts for the class that is lacking
CANDIDATE_CHARS = 500_000  # scored afresh for each question, so that no pool makes a wait


class Question(NamedTuple):
    place: int  # in the pool
    text: str
    picked: str


def texts_of(answers: Sequence[Answer]) -> Sequence[Text]:
    """Returns their messages as a new model reads them."""
    return NEWEST.texts([answer.text for answer in answers])


class Pool:
    """Its distinct messages, as they came, in a random order."""

    def __init__(
        self, texts: Sequence[Text], first_model: Model, *, seed: int, jobs: int | None
    ) -> None:
        prints, firsts = np.unique(fingerprints(NEWEST.texts(texts), jobs), return_index=True)
        order = scramble(prints ^ scramble(np.array([seed], np.uint64))).argsort()
        order = order[prints[order] != BLANK]
        self._prints, self.texts = prints[order], [texts[row] for row in firsts[order].tolist()]
        self.start = None if first_model.info["options"]["preset"] == "baseline" else first_model
        self._first_scorer, self._chars = first_model.scorer, np.fromiter(map(len, self.texts), int)
        self._in_doubt: Indices = np.zeros(0, np.intp)
        self._unread_from = 0

    def unlabelled(self, answers: Sequence[Answer]) -> Flags:
        return ~np.isin(self._prints, fingerprints(texts_of(answers)))

    def ranking(self, answers: Sequence[Answer], is_open: Flags, *, whole: bool) -> Indices:
        """Most in doubt first. Short of `whole`, the last best and the next stretch of the pool."""
        rows = is_open.nonzero()[0]
        if not whole:
            rest = np.roll(rows, -int(rows.searchsorted(self._unread_from)))
            fresh = self._first(rest, CANDIDATE_CHARS)
            self._unread_from = int(fresh[-1]) + 1 if len(fresh) else 0
            best = self._first(self._in_doubt[is_open[self._in_doubt]], CANDIDATE_CHARS // 5)
            rows = np.union1d(best, fresh)
        self._in_doubt = rows[self._certainty(answers, rows).argsort(kind="stable")]
        return self._in_doubt

    def question(self, ranking: Indices, is_open: Flags, number: int) -> Question | None:
        """`number` counts those that came before it."""
        doubted = ranking[is_open[ranking]]
        if number % RANDOM_ONE_IN != RANDOM_ONE_IN - 1 and len(doubted):
            return Question(int(doubted[0]), str(self.texts[doubted[0]]), BY_DOUBT)
        if not is_open.any():
            return None
        return Question(int(is_open.argmax()), str(self.texts[is_open.argmax()]), AT_RANDOM)

    def next_questions(self, answers: Sequence[Answer], count: int) -> list[Question]:
        is_open = self.unlabelled(answers)
        ranking = self.ranking(answers, is_open, whole=True)[: count + 1]
        questions: list[Question] = []
        while len(questions) < count and (
            found := self.question(ranking, is_open, len(answers) + len(questions))
        ):
            questions.append(found)
            is_open[found.place] = False
        return questions

    def _first(self, rows: Indices, chars: int) -> Indices:
        return rows[: (self._chars[rows] + 20).cumsum().searchsorted(chars) + 1]

    def _certainty(self, answers: Sequence[Answer], rows: Indices) -> Floats:
        is_spam = np.array([answer.is_spam for answer in answers], bool)
        lacks_spam, lacks_ham = (
            int(kind.sum()) < FEWEST_OF_A_CLASS for kind in (is_spam, ~is_spam)
        )
        scorer = self._first_scorer
        if not (lacks_spam or lacks_ham):
            scorer = quick_scorer(texts_of(answers), is_spam, start=self.start)
        log_odds = scorer.score(
            NEWEST.texts([self.texts[row] for row in rows.tolist()])
        ).whole_log_odds
        if lacks_spam != lacks_ham:
            return -log_odds if lacks_spam else log_odds
        return np.abs(log_odds)
