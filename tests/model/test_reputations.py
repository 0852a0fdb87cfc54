"""What so many lessons in a row on one sender add: the table in docs/method.md."""

import copy

import pytest

from spamlogit.base.messages import Comment, Sender
from spamlogit.mail.sections import clues_in
from spamlogit.model.reputations import Reputation, as_reasons
from tests.senders.people import POLITE, checked_mail

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


def weight_after(model, labels, message):
    pupil = copy.copy(model)
    pupil.learn([message(text) for text in POLITE[: len(labels)]], labels)
    (reputation,) = pupil.scorer.reputations.of(clues_in(pupil.format.texts([message("hi")])[0]))
    return reputation.weight


@pytest.mark.parametrize(
    ("label", "weights"), [("spam", [1.5, 3, 20, 20]), ("ham", [-1, -2, -4, -4])]
)
def test_those_on_an_ip(model, label, weights):
    def comment(text):
        return Comment(text, Sender(ip="203.0.113.7"))

    assert [weight_after(model, [label] * count, comment) for count in (1, 2, 3, 4)] == weights
    assert weight_after(model, ["ham", "spam", "ham", label, label], comment) in weights[1:3]


def test_three_on_a_proven_sender_add_what_those_mails_lacked(model):
    def proven(text):
        return checked_mail(text, name="Kim", domain="kim.example")

    lacked = -model.scores(list(map(proven, POLITE[:3]))).log_odds.min()
    assert weight_after(model, ["spam"] * 3, proven) == pytest.approx(3 + max(lacked, 0), abs=0.01)


@pytest.mark.parametrize(
    ("may_decide", "text", "raised_to"),
    [(True, -4, 7), (True, 9, 9), (False, -4, 1.25), (False, 1.5, 2.5), (False, 6.5, 7)],
)
def test_how_far_reports_take_a_text_under_a_threshold_of_two(may_decide, text, raised_to):
    reasons = as_reasons([Reputation("ip", 20, may_decide)], text=text, header=0, edge=2)
    assert text + sum(weight for _, weight in reasons) == pytest.approx(raised_to)
