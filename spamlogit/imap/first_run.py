"""Trains on the mail that an account has already, and notes that all of it is to stay put."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.progress import Progress
from spamlogit.imap.connection import Connection, Declined, Sighting
from spamlogit.imap.cursors import FIRST_RUN, NEWEST_ARRIVAL
from spamlogit.imap.folders import INBOX, Folders
from spamlogit.imap.sorter import NEWEST_WHEN_RENUMBERED
from spamlogit.journal import mailbox
from spamlogit.journal.journal import set_fact
from spamlogit.journal.mailbox import Mail, Place
from spamlogit.journal.messages import signed
from spamlogit.journal.trainings import Example
from spamlogit.mail.sections import Text, key_of
from spamlogit.model.enough_mail import Counts
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import STARTER, Model, load
from spamlogit.refit.candidates import trained_on
from spamlogit.refit.evidence import Kind, Piece
from spamlogit.report.mailbox import FirstRun, LeftOut, Trial
from spamlogit.service.filter import Filter
from spamlogit.service.refit import keep_data
from spamlogit.stats.probabilities import is_blocked, sigmoid
from spamlogit.training.options import Options
from spamlogit.training.second_opinions import held_out_probabilities
from spamlogit.training.vectoriser import Resources

MOST_MAILS, MOST_BYTES = 2_000, 100_000_000  # of each class
BYTES_OF_A_MAIL = 250_000  # past that come attachments, which would use up the room
NEWEST_SHARE = 0.2  # of each class, on which a model of the rest is tried
LIKELY_SPAM = 0.5


class _Fetched(NamedTuple):
    sighting: Sighting
    raw: bytes
    text: Text


def begin(
    connection: Connection, spam_filter: Filter, folders: Folders, resources: Resources
) -> FirstRun:
    """Nothing is noted until the end, so after a kill it begins again."""
    started, inbox = times.now(), connection.open(INBOX)
    uids = connection.newest_uids(inbox, most=NEWEST_WHEN_RENUMBERED)
    in_inbox = connection.sightings(uids)
    end = inbox.past(uids)
    outcome, ham = FirstRun(), list[_Fetched]()
    if spam_filter.model.is_starter:
        junk = [folders.junk, *folders.other_junk]
        spam = _newest_of(junk, "spam", connection, spam_filter, resources.progress)
        ham = _newest_of(folders.ham, "ham", connection, spam_filter, resources.progress)
        # What has come meanwhile is yet to be judged, and nobody has vouched for it.
        newer = connection.newest_uids(connection.open(INBOX), most=MOST_MAILS, since=end)
        unjudged = {sighting.identity for sighting in connection.sightings(newer)}
        unjudged.update(mail.sighting.identity for mail in spam)
        unmarked = [mail for mail in spam if mail.sighting.label != "ham"]
        if 2 * len(unmarked) >= len(spam):  # or else the provider marks all its mail so
            spam = unmarked
        ham = [m for m in ham if m.sighting.identity not in unjudged and m.sighting.label != "spam"]
        outcome = _learn(spam_filter, spam, ham, resources)

    seen = [*(mail.sighting for mail in ham), *in_inbox]
    with spam_filter.require_journal("`imap`").journal.writing() as db:
        mailbox.set_mails(db, [Mail(s.identity, Place.KEPT, s.arrived) for s in seen])
        mailbox.set_cursors(db, {INBOX: end})
        set_fact(db, NEWEST_ARRIVAL, min(max((s.arrived for s in in_inbox), default=0), started))
        set_fact(db, FIRST_RUN, started)
    return outcome


def _newest_of(
    names: Sequence[str],
    label: str,
    connection: Connection,
    spam_filter: Filter,
    progress: Progress,
) -> list[_Fetched]:
    """Returns the mail of those folders, newest first."""
    stage, fetched = f"Reading your {label}", list[_Fetched]()
    progress(stage, None)
    chosen = _chosen(names, connection)
    for batch in connection.mails(chosen, most_bytes=BYTES_OF_A_MAIL):
        texts = NEWEST.texts([raw for _, raw in batch], spam_filter.wiring.read_mail)
        fetched += [_Fetched(*pair, text) for pair, text in zip(batch, texts, strict=True)]
        progress(stage, len(fetched) / len(chosen))
    return sorted(fetched, key=lambda mail: mail.sighting.arrived, reverse=True)


def _chosen(names: Sequence[str], connection: Connection) -> list[Sighting]:
    """Takes the newest mail of each folder in turn, so that a busy list crowds out no other folder.

    Returns them by folder.
    """
    ranked = []  # each mail's place among the newest of its folder, and what finds it
    for name in names:
        with contextlib.suppress(Declined):
            uids = connection.newest_uids(connection.open(name), most=MOST_MAILS)
            arrivals = connection.arrivals(uids)
            newest_first = sorted(arrivals, key=lambda uid: (arrivals[uid], uid), reverse=True)
            ranked += [(place, name, uid) for place, uid in enumerate(newest_first)]
    best = sorted(ranked)[:MOST_MAILS]
    sightings: dict[tuple[str, int], Sighting] = {}
    for name in dict.fromkeys(name for _, name, _ in best):
        connection.open(name)
        uids = sorted(uid for _, folder, uid in best if folder == name)
        sightings |= {(name, each.uid): each for each in connection.sightings(uids)}
    chosen, room = dict[bytes, Sighting](), MOST_BYTES
    for _, name, uid in best:
        # At Gmail, one mail is in a folder for each of its labels.
        if (
            (sighting := sightings.get((name, uid)))
            and sighting.identity not in chosen
            and room > 0
        ):
            chosen[sighting.identity] = sighting
            room -= min(sighting.size, BYTES_OF_A_MAIL)
    return sorted(chosen.values(), key=lambda sighting: (sighting.folder, sighting.uid))


def _learn(
    spam_filter: Filter, spam: list[_Fetched], ham: list[_Fetched], resources: Resources
) -> FirstRun:
    all_ham, (ham, left_out) = ham, _without_likely_spam(ham, spam, resources)
    is_ready = Counts(spam=len(spam), ham=len(all_ham)).are_enough
    trial, model = None, load(STARTER)
    if is_ready:
        trial = _trial_of(spam, all_ham, resources)
        model = _trained(spam, ham, resources)

    store, old = spam_filter.require_journal("`imap`"), spam_filter.model
    examples = [*_examples(spam, is_spam=True), *_examples(ham, is_spam=False)]
    keep_data(store.journal, model, examples)
    if is_ready or spam_filter.file.is_missing:
        store.hand_over(model, in_place_of=old)
    spam_folders, ham_folders = (
        dict(Counter(mail.sighting.folder for mail in mails).most_common()) for mails in (spam, ham)
    )
    return FirstRun(len(spam), len(ham), is_ready, trial, spam_folders, ham_folders, left_out)


def _without_likely_spam(
    ham: Sequence[_Fetched], spam: Sequence[_Fetched], resources: Resources
) -> tuple[list[_Fetched], list[LeftOut]]:
    """Many people leave spam in the inbox. It is found as `audit` finds a wrong label."""
    is_spam = np.repeat([False, True], [len(ham), len(spam)])
    try:
        texts = [mail.text for mail in (*ham, *spam)]
        probabilities, _ = held_out_probabilities(texts, is_spam, resources, seed=0)
    except SpamlogitError:  # too few to hold any out
        return list(ham), []
    scored = list(zip(ham, probabilities.tolist(), strict=False))
    left_out = [
        LeftOut(mail.sighting.folder, mail.sighting.uid, round(probability, 4), mail.raw)
        for mail, probability in scored
        if probability > LIKELY_SPAM
    ]
    kept = [mail for mail, probability in scored if probability <= LIKELY_SPAM]
    return kept, sorted(left_out, key=lambda each: -each.probability)


def _trial_of(spam: Sequence[_Fetched], ham: Sequence[_Fetched], resources: Resources) -> Trial:
    """Both are newest first. The model that is tried never saw the mail that it is scored on."""
    new_spam, new_ham = round(NEWEST_SHARE * len(spam)), round(NEWEST_SHARE * len(ham))
    older_ham, _ = _without_likely_spam(ham[new_ham:], spam[new_spam:], resources)
    model = _trained(spam[new_spam:], older_ham, resources)

    def count_blocked(mails: Sequence[_Fetched]) -> int:
        texts = [mail.text for mail in mails]
        probabilities = sigmoid(model.scores_of(texts, jobs=1).log_odds)
        return int(is_blocked(probabilities, model.threshold).sum())

    return Trial(new_spam, count_blocked(spam[:new_spam]), new_ham, count_blocked(ham[:new_ham]))


def _trained(spam: Sequence[_Fetched], ham: Sequence[_Fetched], resources: Resources) -> Model:
    pieces = [
        Piece(Kind.EXAMPLE, mail.text, is_spam)
        for is_spam, mails in ((True, spam), (False, ham))
        for mail in mails
    ]
    return trained_on(pieces, Options(start=load(STARTER), is_for_service=True), resources).model


def _examples(mails: Sequence[_Fetched], *, is_spam: bool) -> Iterator[Example]:
    return (Example(signed(key_of(mail.text)), is_spam, mail.raw) for mail in mails)
