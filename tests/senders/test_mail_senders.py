"""The scorer of a mail's header."""

import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spamlogit
from spamlogit.model.sender_scorer import FLOOR
from spamlogit.senders import of_mail
from spamlogit.training import presence, sender_fits
from spamlogit.training.stores import local
from tests.senders.people import bulk_mail, list_mail, mails_and_labels
from tests.support import CHAT, SCAM, mail, read_rows

NEUTRAL = "your order is on its way"
ISSUES = "Win a free prize in our spring draw", "Claim your voucher today"
pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


@pytest.fixture(scope="module")
def trained():
    return spamlogit.train(*mails_and_labels())


@pytest.fixture
def pupil(trained):
    return copy.copy(trained)


def log_odds(model, *mails):
    return model.scores(mails).log_odds.tolist()


def test_the_sender_decides_where_the_words_do_not(trained):
    assert trained.predict([bulk_mail(NEUTRAL, 900), list_mail(NEUTRAL, 900)]) == ["spam", "ham"]


def test_headers_alone_can_be_learnt():
    mails = [
        make(NEUTRAL, n, address=f"{'k' * n}@a.example")
        for n in range(1, 41)
        for make in (bulk_mail, list_mail)
    ]
    model = spamlogit.train(mails, ["spam", "ham"] * 40)
    assert model.info["validation"] is None  # they are all one campaign
    assert model.predict([bulk_mail(NEUTRAL, 900), list_mail(NEUTRAL, 900)]) == ["spam", "ham"]


def test_a_hams_header_excuses_only_so_much(trained):
    forged, bare = log_odds(trained, list_mail(SCAM, 900), f"Subject: hello\n\n{SCAM}".encode())
    assert forged == pytest.approx(bare + FLOOR)
    assert forged > 0


def test_a_long_body_does_not_drown_the_sender(trained):
    scores = trained.scores([bulk_mail(CHAT, 900), bulk_mail(f"{CHAT} " * 500, 900)])
    assert scores.senders[0] == scores.senders[1] > 1


def test_a_harmless_attached_mail_lends_no_sender(trained):
    inner = list_mail(CHAT).decode()
    body = f"--b\n\n{NEUTRAL}\n--b\nContent-Type: message/rfc822\n\n{inner}\n--b--"
    wrapped = bulk_mail(body, 900, more="Content-Type: multipart/mixed; boundary=b\n")
    assert trained.predict([wrapped]) == ["spam"]


def test_senders_that_say_nothing_get_no_scorer():
    rows = read_rows()
    mails = [mail(text, sender=f"u{'x' * (n % 17)}@a.example") for n, (_, text) in enumerate(rows)]
    assert spamlogit.train(mails, [label for label, _ in rows]).scorer.senders is None


@pytest.mark.parametrize(
    "mark",
    [
        "X-Spam-Flag: YES\nX-Spam-Status: Yes, score=9\nAuthentication-Results: mx; spf=fail\n",
        "X-Spamlogit: spam; probability=0.99\n",
        "Received: from localhost by mx.home.example with SpamAssassin (version 4.0.0)\n",
        "Received: from localhost ([127.0.0.1]) by gate.home.example with LMTP\n",
    ],
)
def test_no_other_filters_verdict_is_learnt(trained, mark):
    marked = spamlogit.train(*mails_and_labels(more_on_spam=mark))
    probes = bulk_mail(NEUTRAL, 900), list_mail(NEUTRAL, 900, more=mark)
    assert marked.scores(probes).senders == pytest.approx(trained.scores(probes).senders, abs=0.2)
    assert [label for label, _ in marked.explain(probes[1]).reasons if "local" in label] == []
    plain = marked.scores([list_mail(NEUTRAL), bulk_mail(NEUTRAL)]).senders.tolist()
    with_mark = [make(NEUTRAL, more=mark) for make in (list_mail, bulk_mail)]
    assert marked.scores(with_mark).senders.tolist() == plain


@pytest.mark.parametrize(
    "hop",
    [
        "from [127.0.0.1] (unknown [203.0.113.5]) by mx.example (Postfix) with ESMTP",
        "from [203.0.113.5] (helo=[127.0.0.1]) by mx.example with esmtp (Exim 4.96)",
        "from unknown (HELO [127.0.0.1]) (203.0.113.5) by mx.example with SMTP",
        "from [IPv6:::1] (unknown [IPv6:2001:db8::5]) by mx.example",
        "from [127.x (unknown [203.0.113.5]) by mx.example",
        "from a.example ([203.0.113.5]) by mx.example id 1 (envelope-from <spam@[127.0.0.1]>)",
    ],
)
def test_a_sender_cannot_make_its_hop_look_like_one_of_ours(hop):
    assert of_mail.mail_clues({b"received": [hop.encode()]}).names == ("Received",)


def test_the_reasons_name_the_fields_and_add_up(trained):
    for raw, field in (
        (list_mail(NEUTRAL), "List-Id: talk.club.example"),
        (
            bulk_mail(NEUTRAL),
            "X-Mailer: Blaster 9",
        ),
    ):
        explanation = trained.explain(raw)
        probability, bias, reasons = explanation.probability, explanation.bias, explanation.reasons
        assert (dict(reasons)[field] > 0) == (probability > 0.5)
        total = math.fsum(weight for _, weight in reasons) + bias
        assert total == pytest.approx(log_odds(trained, raw)[0], abs=1e-4)


def test_one_rescue_lets_the_next_issue_through(pupil):
    def issue(body, number, address="news@shop.example"):
        return bulk_mail(body, number, address=address)

    first, second = issue(ISSUES[0], 900), issue(ISSUES[1], 901)
    assert pupil.predict([first, second]) == ["spam", "spam"]
    pupil.learn([first], ["ham"])
    forged = issue(SCAM, 902).replace(b"blaster.example", b"other.example")
    assert pupil.predict([first, second, forged]) == ["ham", "ham", "spam"]


def test_three_reports_block_one_member_of_a_list(pupil):
    reported = [list_mail(f"{NEUTRAL} {'no ' * n}", n, address="troll@x.example") for n in range(3)]
    pupil.learn(reported, ["spam"] * 3)
    next_ones = list_mail(CHAT, 9, address="troll@x.example"), list_mail(CHAT, 9)
    assert pupil.predict(next_ones) == ["spam", "ham"]


def test_spam_from_ones_own_address_does_not_block_it(pupil):
    own = [mail(f"{SCAM} {'x' * n}", headers="To: a@example.org\n") for n in range(4)]
    pupil.learn(own[:3], ["spam"] * 3)
    assert pupil.scores(own[3:]).reputations <= 0


def test_a_lesson_teaches_the_route_too_and_any_copy_takes_it_back(trained, pupil):
    def by_new_route(number, more=""):
        raw = list_mail(NEUTRAL, number, address=f"{'z' * number}@x.example", more=more)
        return raw.replace(b"club.example", b"hacked.example").replace(b"192.0.2", b"198.18.7")

    pupil.learn([by_new_route(1), bulk_mail(SCAM, 1)], ["spam", "spam"])
    before, after = (m.scores([by_new_route(2)]).senders[0] for m in (trained, pupil))
    assert after > before + 1
    pupil.save("m")
    pupil = spamlogit.load("m")
    pupil.forget([by_new_route(1, more="Received: from relay.example by imap.home.example\n")])
    probes = by_new_route(1), by_new_route(2), list_mail(CHAT)
    assert log_odds(pupil, *probes) == pytest.approx(log_odds(trained, *probes), abs=0.05)


def test_a_users_rescue_is_theirs_alone(trained):
    trained.save("m")
    first, second = (bulk_mail(body, 900, address="news@shop.example") for body in ISSUES)
    with spamlogit.Filter("m", "site.db") as site:
        site.teach(first, "ham", user="ann")
        assert [site.judge(second, user=user).label for user in ("ann", "bo")] == ["ham", "spam"]


def test_blocks_on_disk_give_the_same_model(trained, monkeypatch):
    monkeypatch.setattr(sender_fits, "SENDERS_IN_BLOCK", 40)
    monkeypatch.setattr(presence, "MOST_CHARS", 5_000)
    monkeypatch.setattr(local, "FEATURE_BYTES", 0)
    monkeypatch.setattr(local, "DERIVED_BYTES", 0)
    probes = bulk_mail(NEUTRAL, 900), list_mail(SCAM, 900)
    on_disk = spamlogit.train(*mails_and_labels())
    assert log_odds(on_disk, *probes) == pytest.approx(log_odds(trained, *probes), abs=0.02)


def test_validation_does_not_see_a_held_out_mails_sender():
    """Each sender is one of a kind, so only a leak could tell its label."""
    dice = np.random.default_rng(0)
    names = ["".join(dice.choice(list("abcdefghij"), 12)) for _ in range(200)]
    bodies = ("".join(dice.choice(list("klmnopqrst"), 30)) for _ in names)
    mails = [mail(next(bodies), "", sender=f"{name}@{name}.example") for name in names]
    model = spamlogit.train(mails, ["spam", "ham"] * 100)
    assert model.scorer.senders is None
    assert model.info["validation"]["auc"] < 0.65


@given(st.dictionaries(st.sampled_from(list(of_mail._READERS)), st.lists(st.binary(), min_size=1)))
def test_any_header_gives_distinct_buckets(header):
    if clues := of_mail.mail_clues(header):
        assert len(set(clues.buckets.tolist())) == len(clues.field_numbers()) > 0
