"""The facts that each screen shows. They come from the same queries as the commands'."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from spamlogit.base.messages import Message
from spamlogit.journal import answers, lessons, tallies, trainings, verdicts
from spamlogit.journal.erasure import Target
from spamlogit.journal.journal import Journal
from spamlogit.journal.search import holds_all
from spamlogit.refit.warming_up import progress_of
from spamlogit.rules.file import RulesMistake, load_rules
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_journal import HISTORY_PARAMETERS, PAGING, Parameters
from spamlogit.serve.limits import BadRequest
from spamlogit.serve.page import weeks
from spamlogit.serve.page.forms import ids_in
from spamlogit.serve.page.layout import layout_of, unseen_text
from spamlogit.serve.page.listings import hosts_to_block, listings_of_people
from spamlogit.serve.page.obstacles import judged_again, obstacle_to
from spamlogit.serve.page.sessions import Session
from spamlogit.service import history
from spamlogit.service.purge import would_purge
from spamlogit.service.verdicts import Origin

Facts = dict[str, object]
IN_QUEUE, IN_A_LIST, MOST_KEPT, REACH = 18, 50, 200, 10


class Visit(NamedTuple):
    dispatcher: Dispatcher
    journal: Journal
    session: Session
    given: Mapping[str, str]  # the fields that are filled in

    def parameters(self, *known: str) -> Parameters:
        return Parameters(self.given, known, self.session.zone)


def queue(visit: Visit) -> Facts:
    """`keep` names cards that a tab has ticked. They stay, whatever has come since."""
    skipped = frozenset(visit.session.skipped)
    kept = ids_in(visit.given.get("keep", ""))[:MOST_KEPT]
    offers = history.queue(visit.journal, verdicts.Search(limit=IN_QUEUE, besides=skipped))
    offered = {id for offer in offers for id in (offer.entry.id, *offer.copies)}
    for id in reversed([id for id in kept if id not in offered | skipped]):
        found = history.verdicts_in(visit.journal, verdicts.Search(id=id))
        offers[:0] = (history.Offer(e, bool(e.is_sampled), []) for e in found if not e.taught)
    card_of = {id: offer.entry.id for offer in offers for id in (offer.entry.id, *offer.copies)}
    wanted = visit.session.note.cursor if visit.session.note else ()
    return {
        "offers": offers,
        "cursor": next((card_of[id] for id in [*wanted, *card_of] if id in card_of), None),
        "unseen": {offer.entry.id: _unseen_cause(visit, offer.entry) for offer in offers},
        "skipped": len(skipped),
        "is_new": not history.verdicts_in(visit.journal, verdicts.Search(limit=1)),
    }


def _unseen_cause(visit: Visit, entry: verdicts.Entry) -> str | None:
    """Or else a moderator would answer for the harmless part of a mail alone."""
    if not entry.is_mail or entry.label == "ham":
        return None
    now = judged_again(
        visit.dispatcher.filter, *history.verdict_with_message(visit.journal, entry.id)
    )
    return unseen_text(now.reading, now.explanation.view if now.explanation else None)


def past_verdicts(visit: Visit) -> Facts:
    search = visit.parameters(*HISTORY_PARAMETERS).search()
    entries = history.verdicts_in(visit.journal, replace(search, limit=IN_A_LIST + 1))
    return {"entries": entries[:IN_A_LIST], "has_more": len(entries) > IN_A_LIST}


def one_message(visit: Visit) -> Facts:
    if (id := visit.parameters("id").number("id")) is None:
        raise BadRequest("choose a message in the history")
    entry, message = history.verdict_with_message(visit.journal, id)
    spam_filter = visit.dispatcher.filter
    now = judged_again(spam_filter, entry, message)
    is_same_model = entry.model == now.model
    then = now.explanation if is_same_model else history.reasons_then(visit.journal, entry)
    view, rules = then.view if then else None, spam_filter.judging.rule_book.rules
    return {
        "entry": entry,
        "then": then,
        "now": now,
        "obstacle": entry.taught
        and obstacle_to(entry.taught, spam_filter, visit.journal, entry, now),
        "layout": layout_of(message, spam_filter.wiring.read_mail, deciding_view=view),
        "listings": listings_of_people(entry, rules) if rules else [],
        "hosts": hosts_to_block(entry, now.reading) if rules else [],
    }


def past_lessons(visit: Visit) -> Facts:
    """With `answer`, a lesson's id, it lists the messages of that one answer."""
    given = visit.parameters("by", "user", "answer", *PAGING)
    choice = given.choice(IN_A_LIST)
    with visit.journal.reading() as db:
        if (lesson := given.number("answer")) is None:
            found, before = answers.find(db, choice)
        else:
            found, before = answers.by_message(db, lesson, choice)
        newest = lessons.find(db, lessons.Choice(ids=[answer.lessons[0] for answer in found]))
        of_the_person = replace(choice, before=None, after=None)
        standing = len(lessons.standing_among(db, of_the_person)) if choice.by else 0
    by_id = {entry.id: entry for entry in newest}
    return {
        "rows": [(by_id[answer.lessons[0]], answer) for answer in found],
        "before": before,
        "standing": standing,
        "since": choice.since,
    }


def rules_in_force(visit: Visit) -> Facts:
    judging, words = visit.dispatcher.filter.judging, visit.given.get("words", "").split()
    if judging.rule_book.path is None:
        return {}
    rules, mistake = judging.rule_book.rules, None
    try:
        rules = load_rules(judging.rule_book.path)
    except RulesMistake as error:
        mistake = error
    lists = rules.entries if rules else {}
    matching = {name: [e for e in each if holds_all(words, e)] for name, each in lists.items()}
    return {
        "lists": {name: each for name, each in matching.items() if each},
        "rules": rules,
        "in_the_file": mistake,
    }


def erasure(visit: Visit) -> Facts:
    if not (author := visit.given.get("author")):
        return {}
    doomed, left = would_purge(visit.journal, Target(author=author))
    with visit.journal.reading() as db:
        entries = verdicts.entries_at(db, doomed.verdicts[-IN_A_LIST:])
        taught = lessons.find(db, lessons.Choice(ids=doomed.lessons[-IN_A_LIST:]))
    return {"doomed": doomed, "left": left, "entries": entries, "taught": taught}


def overview(visit: Visit) -> Facts:
    model = visit.dispatcher.filter.model
    with visit.journal.reading() as db:
        days, spread = weeks.recent_days(db, visit.session.zone), tallies.spread(db, reach=REACH)
        training = trainings.get(db, model.training_id)
    return {
        "days": days,
        "weeks": weeks.weeks_of(days),
        "whole": weeks.together(days),
        "comparison": weeks.comparison(*(week.spot_checks() for week in weeks.weeks_of(days)[-2:])),
        "spread": [(points, spread.get(points, 0)) for points in range(-REACH, REACH)],
        "model": model,
        "can_roll_back": bool(training and training.replaced),
        "warming_up": (counts := visit.dispatcher.follower.warming_up) and progress_of(counts),
        "problems": visit.dispatcher.follower.problems,
    }


def trial(visit: Visit) -> Facts:
    typed = visit.session.trials.items.get(visit.parameters("trial").number("trial") or 0, {})
    if not (text := typed.get("text")):
        return {}
    message: Message = text.encode() if "is_mail" in typed else text
    origin = Origin.checked(user=typed.get("user"), author=typed.get("author"))
    spam_filter = visit.dispatcher.filter
    verdict = spam_filter.trial(message, origin)
    view = verdict.explanation.view if verdict.explanation else None
    layout = layout_of(message, spam_filter.wiring.read_mail, deciding_view=view)
    return {"given": typed, "verdict": verdict, "layout": layout}


# By template. Each is at the address of its name, but the queue is at the root.
SCREENS: dict[str, Callable[[Visit], Facts]] = {
    "queue": queue,
    "history": past_verdicts,
    "message": one_message,
    "lessons": past_lessons,
    "rules": rules_in_force,
    "erase": erasure,
    "overview": overview,
    "try": trial,
}
WITH_A_SEARCH_FORM = "history", "lessons"  # they show a mistake beside it
