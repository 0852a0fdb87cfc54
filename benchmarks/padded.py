"""How much padded, hidden and wrapped spam is caught. The padding is unseen ham."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from benchmarks import tricks
from benchmarks.fold_models import FoldModels
from spamlogit.base.arrays import Flags
from spamlogit.mail.sections import SUBJECT

LONG_HAM_A_FOLD = 400
# Model-written, in the manner of newsletters.
PREVIEWS = [
    "This week: what's new, and what our readers asked for most",
    "Save 20% on everything until Sunday, with free delivery",
    "Your monthly update is here. Take a look inside",
    "Don't miss out: registration closes on Friday",
]
ALT_TEXTS = ["Logo", "Read more", "Shop now", "Follow us on Facebook", "Download on the App Store"]


class PaddedFigures(NamedTuple):
    caught: float
    long_ham_blocked: float
    ham_blocked: float


def padded_figures(folds: FoldModels) -> PaddedFigures:
    corpus, dice = folds.corpus, Random(0)

    def ham(held: Flags) -> list[str]:
        return corpus.pick(held & ~corpus.is_spam)

    def padded_spam(held: Flags) -> list[str]:
        chat = ham(held)
        return [tricks.inside_prose(t, chat, dice) for t in corpus.pick(held & corpus.is_spam)]

    def long_ham(held: Flags) -> list[str]:
        chat = ham(held)
        return [tricks.prose(chat, tricks.TEXT_PADDING, dice) for _ in range(LONG_HAM_A_FOLD)]

    return PaddedFigures(*map(folds.blocked_share, (padded_spam, long_ham, ham)))


def text_rows(by_name: dict[str, FoldModels]) -> Iterator[list[str]]:
    for name, folds in by_name.items():
        yield [name, *(f"{share:.1%}" for share in padded_figures(folds))]


def caught_despite(trick: tricks.MailTrick, folds: FoldModels) -> float:
    corpus, dice = folds.corpus, Random(0)

    def tricked(held: Flags) -> list[str]:
        ham = list(map(tricks.body_of, dice.sample(corpus.pick(held & ~corpus.is_spam), 200)))
        spam = corpus.pick(held & corpus.is_spam)
        return [trick(raw, tricks.prose(ham, tricks.MAIL_PADDING, dice)) for raw in spam]

    return folds.blocked_share(tricked)


def mail_rows(folds: FoldModels) -> Iterator[list[str]]:
    mail = folds.corpus
    yield ["As it came", f"{caught_despite(lambda raw, _: raw, folds):.1%}"]
    for name, trick in tricks.MAIL_TRICKS.items():
        yield [name, f"{caught_despite(trick, folds):.1%}"]
    turns = itertools.cycle(tricks.SEEMINGLY_HIDDEN)
    as_pages = {
        "Its text as a plain page": lambda raw, _: tricks.as_page(raw),
        "Its text in a page that only seems to hide it": lambda raw, _: tricks.as_page(
            raw, next(turns)
        ),
    }
    for name, trick in as_pages.items():
        yield [name, f"{caught_despite(trick, folds):.1%}"]
    pairs = zip(mail.texts, mail.is_spam, strict=True)
    junk = [tricks.wrapped(raw) if is_spam else raw for raw, is_spam in pairs]
    from_junk = FoldModels(mail._replace(texts=junk), is_mail=True)
    caught = from_junk.blocked_share(lambda held: mail.pick(held & mail.is_spam))
    yield ["As it came, after training on spam that SpamAssassin had wrapped", f"{caught:.1%}"]


def ham_rows(folds: FoldModels) -> Iterator[list[str]]:
    """Blocked with all the views, and by the shown one alone."""
    mail, previews = folds.corpus, itertools.cycle(PREVIEWS)
    forms = {
        "As it came": lambda raw: raw,
        "As a page": tricks.as_page,
        "With a hidden preview line and `alt` texts": lambda raw: tricks.as_newsletter(
            raw, next(previews), ALT_TEXTS
        ),
    }
    for name, form in forms.items():
        blocked = np.zeros(2, int)
        for model, held in folds.each():
            texts = model.format.texts(
                folds.messages(list(map(form, mail.pick(held & ~mail.is_spam))))
            )
            shown = [replace(text, other_views=()) for text in texts]
            blocked += [(model.scores_of(some).log_odds >= 0).sum() for some in (texts, shown)]
        yield [f"{name} ({(~mail.is_spam).sum():,})", *map(str, blocked)]


def line_rows(folds: FoldModels) -> Iterator[list[str]]:
    """Ham that carries the subject of an unseen spam, where that alone is surely spam."""
    mail = folds.corpus
    for header in "Subject", "From":
        blocked = []
        for model, held in folds.each():
            spam = model.format.texts(folds.messages(mail.pick(held & mail.is_spam)))
            lines = [
                v.body
                for t in spam
                for v in t.other_views
                if v.view == SUBJECT and v.body.isascii()
            ]
            sure = itertools.compress(lines, model.predict_proba(lines) > 0.95)
            pairs = zip(mail.pick(held & ~mail.is_spam), sure, strict=False)
            carriers = [tricks.with_line(raw, header, line.replace('"', "")) for raw, line in pairs]
            blocked += model.predict(folds.messages(carriers))
        yield [
            f"A spam's subject as the {header} of a ham ({len(blocked)})",
            f"{blocked.count('spam') / len(blocked):.1%}",
        ]


def point_rows(folds: FoldModels) -> Iterator[list[str]]:
    points, is_spam = 5 + logit(folds.probabilities()), folds.corpus.is_spam
    for least in 8, 10, 12, 15:
        yield [
            str(least),
            f"{(points[is_spam] >= least).mean():.1%}",
            str((points[~is_spam] >= least).sum()),
        ]
