"""The data on which each mechanism should matter. A trial gives the cost on each of its sets."""

import functools
import itertools
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np

import spamlogit
from benchmarks import feedback, recent, senders, tricks, young_sites
from benchmarks.feedback import Stream
from benchmarks.first_weeks import NEW_TO_THE_STARTER
from benchmarks.short_messages import first_words
from spamlogit.base.messages import Message
from spamlogit.journal.trainings import Example
from spamlogit.model.lesson import Lesson
from spamlogit.rules.headers import Headers
from spamlogit.service.refit import refit
from spamlogit.service.verdicts import Origin
from spamlogit.service.wiring import Wiring
from spamlogit.training.thresholds import HAM_COST
from spamlogit.training.vectoriser import Resources

Costs = Counter[str]
Trial = Callable[[Path, int], Costs]  # takes the corpora's folder and a seed

SHIFT = 600  # each seed begins this much later in a stream
TRAINED, JUDGED, ATTACKS, FEW_LABELS, STREAM = 600, 1_000, 100, 50, 1_900
LONG_HAM_CHARS = 30_000


@functools.cache
def _mail(root: Path) -> dict[str, Stream]:
    return feedback.mail_streams(root) | {"one server": senders.one_servers_mail(root)}


@functools.cache
def _texts(root: Path, name: str, seed: int) -> Stream:
    return feedback.texts(root, name, seed)


def _from_place(root: Path, seed: int, *, with_headers: bool = False) -> list[Stream]:
    streams = [each.part(slice(seed * SHIFT, None)) for each in _mail(root).values()]
    return [each for each in streams if isinstance(each.messages[0], bytes) or not with_headers]


def _past_and_future(stream: Stream) -> tuple[Stream, Stream]:
    return stream.part(slice(TRAINED)), stream.part(slice(TRAINED, TRAINED + JUDGED))


def _cost(labels: Sequence[str], is_spam: Sequence[bool] | bool) -> int:
    blocked, truth = np.array(labels) == "spam", np.asarray(is_spam)
    return int(HAM_COST * (blocked & ~truth).sum() + (~blocked & truth).sum())


def _of_class(stream: Stream, *, is_spam: bool) -> list[Message]:
    return [message for message, label in zip(*stream, strict=True) if label == is_spam]


def later_mail(root: Path, seed: int) -> Costs:
    costs = Costs()
    for past, future in map(_past_and_future, _from_place(root, seed, with_headers=True)):
        model = spamlogit.train(*past, jobs=1)
        costs["later mail"] += _cost(model.predict(future.messages, 1), future.is_spam)
        for name, (mails, is_spam) in _attacks(future, Random(seed)).items():
            raw = [mail.encode("latin-1", "replace") for mail in mails]
            costs[name] += _cost(model.predict(raw, 1), is_spam)
    return costs


def _attacks(stream: Stream, dice: Random) -> dict[str, tuple[list[str], bool]]:
    """Returns the mails of each, and whether they are spam."""
    spam, ham = (
        [raw.decode("latin-1") for raw in _of_class(stream, is_spam=kind)[:ATTACKS]]
        for kind in (True, False)
    )
    bodies, pairs = list(map(tricks.body_of, ham)), list(zip(spam, ham, strict=False))
    pages = zip(spam, itertools.cycle(tricks.SEEMINGLY_HIDDEN))
    pad = tricks.MAIL_TRICKS["Behind 3,000 characters of prose"]
    padded = [pad(raw, tricks.prose(bodies, tricks.MAIL_PADDING, dice)) for raw in spam]
    lines = [tricks.with_line(good, "Subject", tricks.subject_of(bad)) for bad, good in pairs]
    forged = [senders.with_header_of(*(raw.encode("latin-1") for raw in pair)) for pair in pairs]
    return {
        "spam that only seems hidden": ([tricks.as_page(*each) for each in pages], True),
        "padded spam": (padded, True),
        "spam in the subject alone": (lines, True),
        "spam under a ham's header": ([raw.decode("latin-1") for raw in forged], True),
    }


def recent_mail(root: Path, seed: int) -> Costs:
    mails = recent.read(root)
    is_spam, found, forged = recent.scored_by("spamlogit", mails, mails.first_few(seed, 120))
    return Costs(
        {
            "recent mail": _cost(np.where(found >= 0.5, "spam", "ham"), is_spam),
            "recent spam under a ham's header": int((forged < 0.5).sum()),
        }
    )


def recent_feedback(root: Path, seed: int) -> Costs:
    """Every mistake is reported, and no refit comes."""
    mails, costs = recent.read(root), Costs()
    known = mails.first_few(seed)
    model = spamlogit.train(mails.pick(known), mails.is_spam[known], jobs=1)
    for row in np.random.default_rng(seed).permutation(np.flatnonzero(~known)).tolist():
        raw, is_spam = [mails.raw[row]], [bool(mails.is_spam[row])]
        if cost := _cost(model.predict(raw, 1), is_spam):
            costs["recent mail, with lessons"] += cost
            model.learn(raw, is_spam)
    return costs


def short_messages(root: Path, seed: int) -> Costs:
    costs = Costs()
    for name in "sms", "india", "indonesian":
        past, future = _past_and_future(_texts(root, name, seed))
        model = spamlogit.train(*past, jobs=1)
        cut = [first_words(str(text)) for text in future.messages]
        costs["short messages"] += _cost(model.predict(future.messages, 1), future.is_spam)
        costs["their first six words"] += _cost(model.predict(cut, 1), future.is_spam)
        ham, dice = list(map(str, _of_class(future, is_spam=False))), Random(seed)
        long = [tricks.prose(ham, LONG_HAM_CHARS, dice) for _ in range(ATTACKS // 2)]
        costs["very long ham"] += _cost(model.predict(long, 1), is_spam=False)
        for other in (_texts(root, each, seed) for each in ("chinese", "telegram")):
            costs["other scripts"] += _cost(model.predict(other.messages, 1), other.is_spam)
    return costs


def few_labels(root: Path, seed: int) -> Costs:
    costs, starter = Costs(), spamlogit.load("starter")
    for stream in (_texts(root, name, seed) for name in NEW_TO_THE_STARTER):
        future = stream.part(slice(4 * FEW_LABELS, None))
        for count in FEW_LABELS, 4 * FEW_LABELS:
            model = spamlogit.train(*stream.part(slice(count)), start=starter, jobs=1)
            costs["`train --from`"] += _cost(model.predict(future.messages, 1), future.is_spam)
    return costs


def taught_messages(root: Path, seed: int) -> Costs:
    costs = Costs()
    for stream in (_texts(root, name, seed) for name in NEW_TO_THE_STARTER):
        model = spamlogit.load("starter")
        model.learn(*stream)
        costs["taught messages"] += _cost(model.predict(stream.messages, 1), stream.is_spam)
    return costs


def only_spam_lessons(root: Path, seed: int) -> Costs:
    """With no journal, so that no refit makes up for any drift."""
    costs = Costs()
    for name in "sms", "india", "indonesian":
        stream = _texts(root, name, seed)
        model = spamlogit.train(*stream.part(slice(4 * FEW_LABELS)), jobs=1)
        spam = _of_class(stream.part(slice(4 * FEW_LABELS, TRAINED)), is_spam=True)
        model.learn(spam, [True] * len(spam))
        future = stream.part(slice(TRAINED, None))
        costs["after only spam lessons"] += _cost(model.predict(future.messages, 1), future.is_spam)
    return costs


def rescued_footers(root: Path, seed: int) -> Costs:
    """Each newsletter ends in the same advertisement. One issue is rescued, and ten follow."""
    past, future = _past_and_future(_texts(root, "sms", seed))
    model, costs, dice = spamlogit.train(*past, jobs=1), Costs(), Random(seed)
    ham = list(map(str, _of_class(future, is_spam=False)))
    for footer in _of_class(future, is_spam=True)[:5]:
        first, *later = (f"{tricks.prose(ham, 3_000, dice)} {footer}" for _ in range(11))
        model.learn([first], ["ham"])
        costs["later issues of a long ham"] += _cost(model.predict(later, 1), is_spam=False)
    return costs


def swapped_labels(root: Path, seed: int) -> Costs:
    past, future = _past_and_future(_texts(root, "india", seed))
    more = _texts(root, "india", seed).part(slice(TRAINED + JUDGED, None))
    examples = [
        Example(number, not is_spam, message)
        for number, (message, is_spam) in enumerate(zip(*more, strict=True))
    ]
    with tempfile.TemporaryDirectory() as folder:
        site = feedback.Ours(Path(folder), past).filter
        refit(site, settled_until=0, more_examples=examples, resources=Resources(jobs=1))
        labels = site.model.predict(future.messages, 1)
    return Costs({"a refit on swapped labels": _cost(labels, future.is_spam)})


def _summed(name: str, mistakes: Sequence[tuple[int, int]]) -> Costs:
    return Costs({name: sum(HAM_COST * blocked + missed for blocked, missed in mistakes)})


def _on_mail_streams(root: Path, seed: int, *, length: int) -> list[tuple[int, int]]:
    streams = (each.part(slice(length)) for each in _from_place(root, seed))
    return [feedback.on_mail(feedback.Ours, each, feedback.MAIL_USERS, seed) for each in streams]


def mail_feedback(root: Path, seed: int) -> Costs:
    return _summed("mail under feedback", _on_mail_streams(root, seed, length=STREAM))


def long_mail_feedback(root: Path, seed: int) -> Costs:
    return _summed("the same, twice as long", _on_mail_streams(root, seed, length=2 * STREAM))


def _texts_under(people: feedback.People, root: Path, seed: int) -> list[tuple[int, int]]:
    streams = (_texts(root, name, seed).part(slice(JUDGED)) for name in NEW_TO_THE_STARTER)
    return [_from_the_starter(stream, people, seed) for stream in streams]


def _from_the_starter(stream: Stream, people: feedback.People, seed: int) -> tuple[int, int]:
    return feedback.run(lambda folder: feedback.Ours(folder, None), stream, people, seed)


def text_feedback(root: Path, seed: int) -> Costs:
    return _summed("texts under feedback", _texts_under(feedback.ONLY_SPAM, root, seed))


def young_site_reports(root: Path, seed: int) -> Costs:
    return _summed("young sites", _texts_under(young_sites.ONLY_SPAM, root, seed))


def only_spam_for_the_starter(root: Path, seed: int) -> Costs:
    costs = Costs()
    for stream in (_texts(root, name, seed) for name in NEW_TO_THE_STARTER):
        spam = _of_class(stream, is_spam=True)[: young_sites.SPAM_LESSONS]
        future = stream.part(slice(stream.messages.index(spam[-1]) + 1, None))
        model = spamlogit.load("starter")
        model.learn(spam, [True] * len(spam))
        labels = model.predict(future.messages, 1)
        costs["the starter after only spam lessons"] += _cost(labels, future.is_spam)
    return costs


def no_labels(root: Path, seed: int) -> Costs:
    streams = (each.part(slice(JUDGED)) for each in _from_place(root, seed, with_headers=True))
    mistakes = [_from_the_starter(stream, feedback.MAIL_USERS, seed) for stream in streams]
    return _summed("mail with no labels", mistakes)


def two_users(root: Path, seed: int) -> Costs:
    """Both get every mail. One is tired of the busiest list, and junks ten of its mails."""
    past, future = _past_and_future(_mail(root)["raw mail"].part(slice(seed * SHIFT, None)))
    lists = [Headers(raw).mailing_list for raw in future.messages]
    ((busiest, _),) = Counter(filter(None, lists)).most_common(1)
    is_unwanted = np.array(lists) == busiest
    junked = [Lesson(future.messages[row], True) for row in np.flatnonzero(is_unwanted)[:10]]
    wishes = {"tired": is_unwanted | future.is_spam, "content": np.array(future.is_spam)}
    with (
        tempfile.TemporaryDirectory() as folder,
        spamlogit.Filter(feedback.for_service(past), Path(folder, "db"), wiring=Wiring()) as site,
    ):
        site.teach_all(junked, user="tired")
        later, costs = slice(np.flatnonzero(is_unwanted)[9] + 1, None), Costs()
        for user, is_spam in wishes.items():
            mails = future.messages[later]
            verdicts = site.judge_all(mails, [Origin(user)] * len(mails), is_trial=True)
            costs["two users"] += _cost([each.label for each in verdicts], is_spam[later])
    return costs


def blocked_links(root: Path, seed: int) -> Costs:
    """The rules block each site that three spam of the training data link to, and no ham."""
    costs = Costs()
    for past, future in map(_past_and_future, _from_place(root, seed, with_headers=True)):
        model = feedback.for_service(past)
        of_spam, of_ham = (
            Counter(itertools.chain(*map(tricks.hosts_in, _of_class(past, is_spam=kind))))
            for kind in (True, False)
        )
        hosts = [host for host, count in of_spam.items() if count >= 3 and host not in of_ham]
        with tempfile.TemporaryDirectory() as folder:
            (rules := Path(folder, "rules.toml")).write_text(f"[block]\nlinks = {hosts}\n")
            verdicts = spamlogit.Filter(model, rules=rules).judge_all(future.messages)
        costs["mail with blocked links"] += _cost([v.label for v in verdicts], future.is_spam)
    return costs
