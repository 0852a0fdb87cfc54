"""What people ask of the journal: past verdicts and their reasons, lessons, and the queue."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.base.messages import Message
from spamlogit.features import near_copies
from spamlogit.journal import lessons, verdicts
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Journal
from spamlogit.journal.verdicts import Entry, Search

if TYPE_CHECKING:
    from spamlogit.model.explanation import Explanation

NEWEST_IN_QUEUE = 20_000  # verdicts, from which it is drawn
RANDOM_ONE_IN = 6  # only these say how often the filter errs, and find what it is sure of and wrong
CANDIDATES_A_PLACE, FEWEST_CANDIDATES, MOST_CANDIDATES = 5, 200, 5_000


class Offer(NamedTuple):
    entry: Entry
    is_random: bool
    copies: list[int]  # the ids of its near copies, which it stands for


def verdicts_in(journal: Journal, search: Search) -> list[Entry]:
    with journal.reading() as db:
        return verdicts.find(db, search)


def verdict_with_message(journal: Journal, id: int) -> tuple[Entry, Message]:
    with journal.reading() as db:
        return verdicts.entries(db, [id])[id], verdicts.message_of(db, id)


def lessons_in(journal: Journal, choice: lessons.Choice) -> list[lessons.Entry]:
    with journal.reading() as db:
        return lessons.find(db, choice)


def message_of_lesson(journal: Journal, id: int) -> Message | None:
    with journal.reading() as db:
        return lessons.messages(db, [id]).get(id)


def would_undo(journal: Journal, choice: lessons.Choice) -> int:
    with journal.reading() as db:
        return len(lessons.standing_among(db, choice))


def queue(journal: Journal, search: Search) -> list[Offer]:
    """Returns the unjudged verdicts most worth a look, one of each group of near copies."""
    if search.words:
        raise SpamlogitError("the queue takes no words to search for")
    with journal.reading() as db:
        drawn = verdicts.sampled(
            db, search, newest=NEWEST_IN_QUEUE, most=search.limit // RANDOM_ONE_IN
        )
        doubted = list[Entry]()
        # A burst of one campaign may fill the first candidates, so more are fetched if need be.
        for most in max(CANDIDATES_A_PLACE * search.limit, FEWEST_CANDIDATES), MOST_CANDIDATES:
            ids = verdicts.doubtful(
                db, search, newest=NEWEST_IN_QUEUE, most=most, now=times.now(), day=times.DAY
            )
            by_id = verdicts.entries(db, [*ids, *drawn])
            doubted = [by_id[id] for id in ids if id not in drawn]
            offers = _grouped([by_id[id] for id in drawn], doubted, search.limit)
            if len(offers) == search.limit or len(ids) < most:
                break
    # So that a later estimate knows which were chosen at random alone.
    if new := [
        offer.entry.id for offer in offers if offer.is_random and not offer.entry.is_sampled
    ]:
        with (
            contextlib.suppress(JournalError),
            journal.writing(is_durable=False, patience=0.1) as db,
        ):
            verdicts.mark_sampled(db, new)
    return list(_interleaved(offers))


def _grouped(drawn: list[Entry], doubted: list[Entry], limit: int) -> list[Offer]:
    entries = drawn + doubted
    sketches = near_copies.sketches([near_copies.gist(e.text, is_mail=e.is_mail) for e in entries])
    offers, is_taken = list[Offer](), np.zeros(len(entries), bool)
    for row, entry in enumerate(entries):
        if len(offers) < limit and not is_taken[row]:
            is_copy = near_copies.are_near(sketches, sketches[row]) & ~is_taken
            is_taken |= is_copy
            copies = [entries[at].id for at in is_copy.nonzero()[0].tolist() if at != row]
            offers.append(Offer(entry, row < len(drawn), copies))
    return offers


def _interleaved(offers: list[Offer]) -> Iterator[Offer]:
    drawn = [offer for offer in offers if offer.is_random]
    for place, offer in enumerate((offer for offer in offers if not offer.is_random), 1):
        yield offer
        if drawn and place % (RANDOM_ONE_IN - 1) == 0:
            yield drawn.pop(0)
    yield from drawn


def reasons_then(journal: Journal, entry: Entry) -> "Explanation | None":
    """Asks the model as it was: its training, and the lessons that stood at the time."""
    from spamlogit.journal.replay import Replayer, trained_model
    from spamlogit.mail.reading import read_mail
    from spamlogit.model.cutoffs import Cutoffs
    from spamlogit.model.explanation import explain
    from spamlogit.refit.traffic import as_it_was_with
    from spamlogit.service.users import Overlays, score_for_users

    replayer = Replayer(read_mail)
    with journal.reading() as db:
        if (model := trained_model(db, entry.training, journal.path)) is None:
            return None
        model = as_it_was_with(db, model, lessons.standing(db, at=entry.time), replayer)
        messages = [verdicts.message_of(db, entry.id)]
        overlay = entry.user and Overlays(journal, replayer).made(db, entry.user, model, entry.time)
    texts = model.format.texts(messages)
    candidates = [explain(model.scorer, texts[0])]
    if overlay:  # the journal does not say whether the users' own lessons were in use
        _, of_users = score_for_users(
            model,
            {0: overlay},
            Cutoffs(model.threshold),
            messages=messages,
            texts=texts,
            authors=[entry.author],
        )
        candidates.append(explain(model.scorer, texts[0], of_users[0]))
    explanation = min(candidates, key=lambda each: abs(each.probability - entry.probability))
    if abs(explanation.probability - entry.probability) > 1e-3:
        warn(
            f"these reasons add up to {explanation.probability:.3f}; the verdict also rested on "
            "something that the journal does not have, such as a purged lesson"
        )
    return explanation
