"""The facts that each screen shows. They come from the same queries as the commands'."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.messages import Message
from spamlogit.journal import tallies, trainings, verdicts
from spamlogit.journal.journal import Journal
from spamlogit.mail.links import hosts_of
from spamlogit.mail.sections import RichText
from spamlogit.rules.file import Rules
from spamlogit.rules.links import hosts_in
from spamlogit.rules.listed import is_guest
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_journal import HISTORY_PARAMETERS, PAGING, Parameters
from spamlogit.serve.limits import BadRequest
from spamlogit.serve.page.sessions import Session
from spamlogit.service import history
from spamlogit.service.verdicts import Origin, Verdict
from spamlogit.service.warming_up import progress_of
from spamlogit.stats.intervals import wilson

Facts = dict[str, object]
IN_QUEUE, IN_A_LIST, DAYS, REACH, MOST_HOSTS = 18, 50, 30, 10, 5


class Visit(NamedTuple):
    dispatcher: Dispatcher
    journal: Journal
    session: Session
    given: Mapping[str, str]  # the fields that are filled in


def queue(visit: Visit) -> Facts:
    skipped = frozenset(visit.session.skipped)
    offers = history.queue(visit.journal, verdicts.Search(limit=IN_QUEUE, besides=skipped))
    is_new = not history.verdicts_in(visit.journal, verdicts.Search(limit=1))
    return {"offers": offers, "skipped": len(skipped), "is_new": is_new}


def past_verdicts(visit: Visit) -> Facts:
    search = Parameters(visit.given, HISTORY_PARAMETERS).search()
    entries = history.verdicts_in(visit.journal, replace(search, limit=IN_A_LIST + 1))
    return {"entries": entries[:IN_A_LIST], "has_more": len(entries) > IN_A_LIST}


def one_message(visit: Visit) -> Facts:
    if (id := Parameters(visit.given, ["id"]).number("id")) is None:
        raise BadRequest("choose a message in the history")
    entry, message = history.verdict_with_message(visit.journal, id)
    spam_filter = visit.dispatcher.filter
    origin = Origin(entry.user, entry.author, trap=entry.rule == "HONEYPOT")
    now = spam_filter.trial(message, origin)
    is_same_model = entry.model == now.model
    then = now.explanation if is_same_model else history.reasons_then(visit.journal, entry)
    rules = spam_filter.judging.rules
    listings = _listings(entry, now, rules) if rules else []
    return {"entry": entry, "then": then, "now": now, "listings": listings}


class Listing(NamedTuple):
    """A rule that can be made of a message."""

    words: str
    name: str  # of the list
    entry: str


def _listings(entry: verdicts.Entry, now: Verdict, rules: Rules) -> list[Listing]:
    found = []
    if entry.sender and rules.authserv_id:
        found.append(Listing("Allow, when proven, the sender", "allow.senders", entry.sender))
    elif entry.sender:
        words = "Allow anyone who claims to be"
        found.append(Listing(words, "allow.unverified_senders", entry.sender))
    if entry.sender:
        found.append(Listing("Block the sender", "block.senders", entry.sender))
    if entry.author and not is_guest(entry.author):
        found.append(Listing("Allow the author", "allow.authors", entry.author))
    if entry.author:
        found.append(Listing("Block the author", "block.authors", entry.author))
    text = now.reading
    body = text.sections[0].body if isinstance(text, RichText) else text
    written = f"{entry.website or ''} {body[:20_000]}"
    hosts = dict.fromkeys(
        [
            *(host for link in getattr(text, "links", ()) for host in hosts_of(link)),
            *hosts_in(written),
        ]
    )
    return found + [Listing("Block links to", "block.links", h) for h in list(hosts)[:MOST_HOSTS]]


def past_lessons(visit: Visit) -> Facts:
    choice = Parameters(visit.given, ["by", "user", *PAGING]).choice(IN_A_LIST + 1)
    entries = history.lessons_in(visit.journal, choice)
    return {"entries": entries[:IN_A_LIST], "has_more": len(entries) > IN_A_LIST}


class Rate(NamedTuple):
    errors: int
    answers: int
    interval: list[float] | None


def overview(visit: Visit) -> Facts:
    model, today = visit.dispatcher.filter.model, times.now() // times.DAY * times.DAY
    with visit.journal.reading() as db:
        days = [tallies.day(db, today - back * times.DAY) for back in reversed(range(DAYS))]
        spread, lots = tallies.spread(db, reach=REACH), tallies.answered_lots(db)
        training = trainings.get(db, model.training_id)

    def rate(label: str) -> Rate:
        are_wrong = [blocked != (label == "spam") for answer, blocked in lots if answer == label]
        errors, answers = sum(are_wrong), len(are_wrong)
        return Rate(errors, answers, wilson(errors / answers, answers) if answers else None)

    return {
        "days": days,
        "spread": [(points, spread.get(points, 0)) for points in range(-REACH, REACH)],
        "rates": {"Ham that is blocked": rate("ham"), "Spam that gets through": rate("spam")},
        "model": model,
        "can_roll_back": bool(training and training.replaced),
        "warming_up": (counts := visit.dispatcher.follower.warming_up) and progress_of(counts),
        "problems": visit.dispatcher.follower.problems,
    }


def trial(visit: Visit) -> Facts:
    if not (text := visit.given.get("text")):
        return {}
    message: Message = text.encode() if "is_mail" in visit.given else text
    origin = Origin.checked(user=visit.given.get("user"), author=visit.given.get("author"))
    return {"verdict": visit.dispatcher.filter.trial(message, origin)}


# By template. Each is at the address of its name, but the queue is at the root.
SCREENS: dict[str, Callable[[Visit], Facts]] = {
    "queue": queue,
    "history": past_verdicts,
    "message": one_message,
    "lessons": past_lessons,
    "overview": overview,
    "try": trial,
}
