"""How much padded, hidden and wrapped spam is caught. The padding is unseen ham."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from benchmarks import tricks
from benchmarks.corpora import Corpus
from benchmarks.fold_models import FoldModels
from spamlogit.base.arrays import Flags

LONG_HAM_A_FOLD = 400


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


def text_rows(present: dict[str, Corpus]) -> Iterator[list[str]]:
    for name, corpus in present.items():
        yield [name, *(f"{share:.1%}" for share in padded_figures(FoldModels(corpus)))]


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
    pairs = zip(mail.texts, mail.is_spam, strict=True)
    junk = [tricks.wrapped(raw) if is_spam else raw for raw, is_spam in pairs]
    from_junk = FoldModels(mail._replace(texts=junk), is_mail=True)
    caught = from_junk.blocked_share(lambda held: mail.pick(held & mail.is_spam))
    yield ["As it came, after training on spam that SpamAssassin had wrapped", f"{caught:.1%}"]
