"""One run of `label`. The model is fitted again while the user reads."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from spamlogit.curation.answers import Answer, AnswerFile
from spamlogit.curation.questions import Pool, Question

LONGEST_WAIT_SECONDS = 0.1  # for a newer ranking; after that the last one serves


class Session:
    def __init__(self, pool: Pool, file: AnswerFile) -> None:
        self._pool, self.file = pool, file
        self._is_open = pool.unlabelled(file.answers)
        self._ranking = pool.ranking(file.answers, self._is_open, whole=False)
        self._ranker = ThreadPoolExecutor(1)
        self._coming = self._ranker.submit(lambda: self._ranking)
        self._done: list[tuple[Question, bool]] = []  # with whether it was answered, or skipped
        self._undone: list[Question] = []
        self.answered = 0

    def next_question(self) -> Question | None:
        if self._undone:
            return self._undone.pop()
        if self._coming.done():
            self._ranking = self._coming.result()
            answers, is_open = list(self.file.answers), self._is_open.copy()
            self._coming = self._ranker.submit(self._pool.ranking, answers, is_open, whole=False)
        with contextlib.suppress(TimeoutError):
            self._ranking = self._coming.result(LONGEST_WAIT_SECONDS)
        return self._pool.question(self._ranking, self._is_open, len(self.file.answers))

    def answer(self, question: Question, is_spam: bool | None) -> None:
        """An answer of None skips the question."""
        if is_spam is not None:
            self.file.add(Answer(question.text, is_spam, question.picked))
            self.answered += 1
        self._is_open[question.place] = False
        self._done.append((question, is_spam is not None))

    def undo(self, showing: Question) -> None:
        self._undone.append(showing)
        if self._done:
            question, was_answered = self._done.pop()
            self._undone.append(question)
            if was_answered:
                self.file.take_back()
                self.answered -= 1
