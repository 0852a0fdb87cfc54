"""Why a message does not get the label that a moderator wants, and what would lift that."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from spamlogit.base.errors import counted
from spamlogit.base.messages import Message
from spamlogit.journal import answers
from spamlogit.journal.journal import Journal
from spamlogit.journal.verdicts import Entry
from spamlogit.serve.page.sessions import Offer
from spamlogit.service import history
from spamlogit.service.filter import Filter
from spamlogit.service.verdicts import Origin, Verdict

MOST_CHECKED = 50  # messages of one answer
LISTS_OF_A_RULE = {
    "ALLOW_SENDER": ("allow.unverified_senders", "allow.senders"),
    "ALLOW_AUTHOR": ("allow.authors",),
    "BLOCK_SENDER": ("block.senders",),
    "BLOCK_AUTHOR": ("block.authors",),
    "BLOCK_LINK": ("block.links",),
    "BLOCK_PHRASE": ("block.phrases",),
}
OTHER_RULES = {
    "GTUBE": "it holds the GTUBE test string",
    "HONEYPOT": "its author filled in the hidden field of the form",
    "FLOOD": "its author has just sent many copies of it. That ends by itself",
    "KNOWN_CORRESPONDENT": "its reader has written to its sender. Block the sender to stop that",
    "TRUSTED_AUTHOR": "its author is trusted. Block the author to stop that",
    "WARMING_UP": "no mail is blocked while the filter is warming up",
}


class Obstacle(NamedTuple):
    words: str
    offers: Sequence[Offer] = ()


def judged_again(spam_filter: Filter, entry: Entry, message: Message) -> Verdict:
    origin = Origin(entry.user, entry.author, trap=entry.rule == "HONEYPOT", verdict=entry.id)
    return spam_filter.trial(message, origin)


def first_obstacle(
    spam_filter: Filter, journal: Journal, ids: Sequence[int], wanted: str
) -> Obstacle | None:
    for id in ids[:MOST_CHECKED]:
        entry, message = history.verdict_with_message(journal, id)
        now = judged_again(spam_filter, entry, message)
        if found := obstacle_to(wanted, spam_filter, journal, entry, now):
            return found
    return None


def obstacle_to(
    wanted: str, spam_filter: Filter, journal: Journal, entry: Entry, now: Verdict
) -> Obstacle | None:
    if now.label == wanted:
        return None
    still = f"Message {entry.id} is still {now.label}"
    about = {"about": entry.id, "wanted": wanted}
    if now.rule in OTHER_RULES:
        return Obstacle(f"{still}, because {OTHER_RULES[now.rule]}.")
    if now.rule and now.entry and (rules := spam_filter.judging.rule_book.rules):
        in_force, names = rules.entries, LISTS_OF_A_RULE[now.rule]
        name = next((name for name in names if now.entry in in_force[name]), names[0])
        fields = {"do": "unlist", "list": name, "entry": quote(now.entry)} | about
        return Obstacle(
            f"{still}, because {name} has {now.entry}.", [Offer("Remove that rule", fields)]
        )
    if now.note and wanted == "ham":  # why an entry that allows it does not apply
        return Obstacle(f"{still}: {now.note}.")
    if entry.user and _label_for_anyone(spam_filter, now) == wanted:
        with journal.reading() as db:
            own = answers.of_its_user(db, entry.id, is_spam=wanted == "ham")
        if not own:
            cause = "their own lessons on similar messages. The Lessons screen lists them"
            return Obstacle(f"{still} for {entry.user}, because of {cause}.")
        offer = Offer(
            f"Undo their {counted(len(own), 'lesson')}",
            {"do": f"undo {' '.join(map(str, own))}"} | about,
        )
        return Obstacle(f"{still} for {entry.user}, because they taught it so.", [offer])
    return Obstacle(f"{still}: that is the model's own verdict.")


def _label_for_anyone(spam_filter: Filter, now: Verdict) -> str:
    """Returns the label that it would get without its user's own lessons."""
    (verdict,) = spam_filter.judge_all([now.message], is_trial=True)
    return verdict.label
