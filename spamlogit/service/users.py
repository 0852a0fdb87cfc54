"""Each user's own lessons."""

import contextlib
import threading
from collections.abc import Mapping, Sequence

import numpy as np

from spamlogit.base.names import name_key, optional_key
from spamlogit.journal import lessons as recorded
from spamlogit.journal import people
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, in_force
from spamlogit.mail.sections import Readable, Text, clues_in
from spamlogit.model.cutoffs import Cutoffs
from spamlogit.model.model import Model
from spamlogit.model.ngram_scorer import Found
from spamlogit.model.overlay import Means, Overlay, overlay_of
from spamlogit.model.score import Reason, Scores
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.rules.headers import Headers

MOST_LESSONS_OF_A_USER = 1_000  # the newest count
OVERLAYS_IN_MEMORY = 2_000


def source_of(message: Readable, text: Text, author: str | None) -> str | None:
    """Returns what a user means to be rid of by junking a message.

    It is not a mail's bare address: its forgeries have that too, and so have a shop's receipts.
    """
    if not isinstance(message, bytes):
        return optional_key(author)
    headers, clues = Headers(message), clues_in(text)
    kind = "bulk" if headers.fields("list-unsubscribe") else "single"
    route = clues.identities.address.together_with if clues else ""
    return headers.mailing_list or (headers.sender and f"{name_key(headers.sender)} {route} {kind}")


def score_for_users(
    model: Model,
    overlays: Mapping[int, Overlay],
    cutoffs: Cutoffs,
    *,
    messages: Sequence[Readable],
    texts: Sequence[Text],
    authors: Sequence[str | None],
) -> tuple[Scores, dict[int, list[Reason]]]:
    """Returns everyone's scores, and the reasons of each user's term, by row."""
    assert isinstance(model.scorer, WindowScorer)  # no other has overlays
    found: list[Found] = []
    shared = model.scorer.score(texts, found)
    reasons = {}
    for row, overlay in overlays.items():
        source = source_of(messages[row], texts[row], authors[row]) if overlay.muted else None
        terms = shared.pick(np.array([row])).terms
        reasons[row] = overlay.reasons(
            texts[row], found[row], terms, source=source, cutoffs=cutoffs
        )
    return shared, reasons


class Overlays:
    """They are kept in the journal, and the most recently made are in memory."""

    def __init__(self, journal: Journal, replayer: Replayer) -> None:
        self._journal, self._replayer = journal, replayer
        self._cache: dict[tuple[str, str], Overlay | None] = {}  # by user and weights
        self._revision: str | None = None
        self._means: tuple[str, Means] | None = None
        self._evicting = threading.Lock()

    def refresh(self) -> None:
        """Drops what it has in memory, if any user's lessons have changed."""
        with contextlib.suppress(JournalError), self._journal.reading() as db:
            if (revision := people.users_revision(db)) != self._revision:
                self._revision, self._cache = revision, {}

    def is_at_hand(self, user: str, model: Model) -> bool:
        return (name_key(user), model.weights_id) in self._cache

    def of(self, user: str, model: Model) -> Overlay | None:
        """Returns None for a user who has no lessons."""
        cache, key = self._cache, (name_key(user), model.weights_id)
        try:
            return cache[key]
        except KeyError:
            overlay = self._read_or_make(user, model)
        with self._evicting:
            if len(cache) >= OVERLAYS_IN_MEMORY:
                del cache[next(iter(cache))]
            cache[key] = overlay
        return overlay

    def _read_or_make(self, user: str, model: Model) -> Overlay | None:
        with self._journal.reading() as db:
            if (kept := people.overlay(db, user, model.weights_id)) is not None:
                return Overlay.from_bytes(kept)
            revision, overlay = people.users_revision(db), self.made(db, user, model)
        if overlay:
            with (
                contextlib.suppress(JournalError),
                self._journal.writing(is_durable=False, patience=0.1) as db,
            ):
                if people.users_revision(db) == revision:
                    people.keep_overlay(db, user, model.weights_id, overlay.to_bytes())
        return overlay

    def made(self, db: Database, user: str, model: Model, at: int | None = None) -> Overlay | None:
        """From the user's lessons that stand, or that stood `at` that time."""
        standing = in_force(recorded.standing(db, user=user, at=at))[-MOST_LESSONS_OF_A_USER:]
        if not standing or not isinstance(scorer := model.scorer, WindowScorer):
            return None
        lessons = self._replayer.lessons(db, model, standing)
        authors = people.lesson_authors(db, [each.id for each in standing])
        sources = [
            source_of(lesson.message, lesson.text, authors[each.id])
            for lesson, each in zip(lessons, standing, strict=True)
        ]
        means = self._means
        if means is None or means[0] != model.weights_id:
            means = self._means = model.weights_id, Means.of(model.before_any_step())
        return overlay_of(scorer, means[1], lessons, sources, threshold=model.threshold)
