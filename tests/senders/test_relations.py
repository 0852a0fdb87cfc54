"""Whether a mail's parts belong together."""

import math

import pytest

import spamlogit
from spamlogit.mail.sections import clues_in
from spamlogit.model.formats import NEWEST
from spamlogit.report.output import reason_text
from spamlogit.senders.relations import IN_WORDS, WEIGHED, Relation
from tests.senders.people import checked_mail, mails_and_labels, recent_mails_and_labels
from tests.support import CHAT, EVERYDAY, SCAM, mail, read_rows

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
SHOP = "Green Shop <news@greenshop.co.uk>"
NEUTRAL = "your order is on its way"


def relations_in(raw):
    return Relation(clues_in(NEWEST.texts([raw])[0]).relations)


@pytest.mark.parametrize(
    ("relation", "holds", "does_not"),
    [
        ("SIGNED_BY_OWN", "DKIM-Signature: v=1; d=m.greenshop.co.uk;", "DKIM-Signature: d=co.uk"),
        ("SIGNED_BY_OTHER", "DKIM-Signature: d=other.co.uk; s=a", "To: d=other.co.uk"),
        ("BOUNCES_TO_OTHER", "Return-Path: <a@esp.example>", "Return-Path: <a@b.greenshop.co.uk>"),
        ("ID_OF_OTHER", "Message-ID: <1@esp.example>", "Message-ID: <1@GreenShop.co.uk>"),
        ("REPLIES_TO_OTHER", "Reply-To: a@other.co.uk", "Reply-To: help@greenshop.co.uk"),
        ("UNSUBSCRIBES_AT_OWN", "List-Unsubscribe: <https://greenshop.co.uk/u>", "To: a@b.example"),
        ("UNSUBSCRIBES_AT_OTHER", "List-Unsubscribe: <mailto:u@esp.example>", "To: a@b.example"),
        (
            "FAILS_DMARC",
            "Authentication-Results: mx; dmarc=fail\nAuthentication-Results: evil; dmarc=pass",
            "Authentication-Results: mx; dmarc=none\nAuthentication-Results: other; dmarc=fail",
        ),
    ],
)
def test_those_of_the_header(relation, holds, does_not):
    found = [relations_in(mail(headers=f"{field}\n", sender=SHOP)) for field in (holds, does_not)]
    assert [Relation[relation] in each for each in found] == [True, False]


@pytest.mark.parametrize(
    ("relation", "holds", "does_not"),
    [
        ("LINKS_TO_OWN", "https://www.greenshop.co.uk/a", "https://greenshop.co.uk.evil.example/"),
        ("LINKS_TO_OTHER", "https://greenshop.co.uk https://a.example", "no link"),
        ("LINKS_TO_OTHER", "https://greenshop.co.uk@evil.example/", "https://greenshop.co.uk/"),
        (
            "LINKS_TO_MANY",
            " ".join(f"https://{n}.example" for n in "abcd"),
            "https://a.example " * 4,
        ),
        ("LINKS_UNENCRYPTED", "http://a.example", "https://a.example"),
        ("TEXT_NAMES_DOMAIN", "Thanks from Green-Shop!", "https://greenshop.co.uk/"),
        ("TEXT_IS_SHORT", CHAT, CHAT * 20),
        ("TEXT_IS_UNRELATED", "https://evil.example/", "https://greenshop.co.uk/"),
        ("TEXT_IS_UNRELATED", "evergreens " * 10, "see you, Green " * 10),
        ("TEXT_IS_UNRELATED", CHAT * 3, CHAT),
    ],
)
def test_those_of_the_text(relation, holds, does_not):
    found = [relations_in(mail(body, sender=SHOP)) for body in (holds, does_not)]
    assert [Relation[relation] in each for each in found] == [True, False]


@pytest.mark.parametrize(
    ("relation", "holds", "does_not"),
    [
        ("NAME_IN_DOMAIN", "Shop news <a@greenshop.example>", "Shop <a@shop.evil.example>"),
        ("NAME_NOT_IN_DOMAIN", "Green Shop <a@evil.example>", "a@evil.example"),
        ("FROM_A_PROVIDER", "a@gmail.com", SHOP),
        ("FROM_A_SUBDOMAIN", "a@mail.greenshop.co.uk", SHOP),
        ("FROM_A_COUNTRY", SHOP, "a@shop.com"),
        ("FROM_A_RARE_ENDING", "a@shop.click", "a@shop.com"),
        ("FROM_AN_ODD_NAME", "a@shop-24.com", "a@o7.shop.com"),
    ],
)
def test_those_of_the_sender(relation, holds, does_not):
    found = [relations_in(mail(sender=sender)) for sender in (holds, does_not)]
    assert [Relation[relation] in each for each in found] == [True, False]


def test_each_with_a_weight_can_be_named():
    assert set(WEIGHED) - IN_WORDS.keys() == {Relation.HAS_A_SENDER}
    assert list(map(reason_text, IN_WORDS.values())) == list(IN_WORDS.values())


@pytest.fixture(scope="module")
def trained():
    return spamlogit.train(*recent_mails_and_labels())


def test_they_tell_apart_two_senders_that_the_model_has_not_met(trained):
    real, fake = (
        checked_mail(NEUTRAL, name="Quimby", domain=domain)
        for domain in ("quimby.example", "vortex.example")
    )
    trained.save("m")
    for model in trained, spamlogit.load("m"):
        assert model.predict([real, fake]) == ["ham", "spam"]
    for raw, words in (real, "name is in their domain"), (fake, "name is not in their domain"):
        explanation = trained.explain(raw)
        assert any(words in text for text, _ in explanation.reasons[:2])
        total = explanation.bias + math.fsum(weight for _, weight in explanation.reasons)
        assert total == pytest.approx(trained.scores([raw]).log_odds[0], abs=1e-4)


def test_a_start_hands_them_on_to_a_model_of_few_mails(trained):
    few = spamlogit.train([mail(SCAM), mail(CHAT)], ["spam", "ham"], start=trained)
    assert few.scorer.relations.weights.tolist() == trained.scorer.relations.weights.tolist()


def test_they_count_for_nothing_unless_new_senders_show_their_worth():
    """All the ham is from one sender, so no held-out ham is a stranger's."""
    assert not spamlogit.train(*mails_and_labels()).scorer.relations.weights.any()


def test_they_count_for_little_where_they_say_little():
    rows = read_rows() + read_rows(EVERYDAY)
    senders = (
        f"A <a@{'x' * (n % 23 + 1)}{chr(97 + n // 23)}.{'com' if n % 2 else 'de'}>"
        for n in range(len(rows))
    )
    mails = [mail(text, sender=next(senders)) for _, text in rows[:500]]
    model = spamlogit.train(mails, [label for label, _ in rows[:500]])
    assert abs(model.scores(mails).relations).max() < 0.75


@pytest.mark.parametrize(
    ("copied", "reason"),
    [({"link": "evil.example"}, "neither names nor links"), ({"dmarc": "fail"}, "fails DMARC")],
)
def test_a_copied_header_excuses_next_to_nothing(trained, copied, reason):
    real, forged = (
        checked_mail(SCAM, name="Quimby", domain="quimby.example", **fields)
        for fields in ({}, copied)
    )
    terms = trained.scores([real, forged]).terms
    of_real, of_forged = terms.sender + terms.relations
    assert (of_real < -2, of_forged) == (True, pytest.approx(-0.25))
    assert any(reason in text for text, _ in trained.explain(forged).reasons)


def test_a_claim_to_have_passed_gains_nothing(trained):
    raw = checked_mail(NEUTRAL, name="Quimby", domain="vortex.example")
    without_results = raw.partition(b"\n")[2]
    assert trained.predict_proba([raw]) == trained.predict_proba([without_results])
