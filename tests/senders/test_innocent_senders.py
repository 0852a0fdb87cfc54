"""Reports on mail do not hurt the sender whom it imitates, or that sender's other mail."""

import math
from pathlib import Path

import pytest

import spamlogit
from spamlogit.base import times
from spamlogit.mail.sections import clues_in
from spamlogit.service.refit import refit
from spamlogit.service.verdicts import Origin
from tests.senders.people import NOTICES, checked_mail, recent_mails_and_labels
from tests.support import ROOT, SCAM, run, run_json_lines

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
BANK = {"name": "First Harbor", "domain": "firstharbor.example"}
BULK = "List-Unsubscribe: <https://firstharbor.example/leave>\n"
OFFERS = "our spring range is here", "new colours for your home", "meet our new savings plan"
WARNINGS = "we blocked a payment", "please confirm a transfer", "a new device has signed in"


@pytest.fixture(scope="module")
def trained():
    return spamlogit.train(*recent_mails_and_labels())


@pytest.fixture(params=["everyone's lessons", "one user's lessons"])
def server(request, trained):
    user = "ann" if request.param == "one user's lessons" else None

    class Server:
        def teach(self, label, *mails):
            for raw in mails:
                site.teach(raw, label, user=user)

        def judge(self, raw):
            verdict = site.trial(raw, Origin(user))
            reasons = math.fsum(weight for _, weight in verdict.explanation.reasons)
            assert verdict.explanation.bias + reasons == pytest.approx(verdict.log_odds, abs=1e-4)
            return verdict

    with spamlogit.Filter(trained, "site.db") as site:
        yield Server()


@pytest.mark.parametrize("failure", ["fail", "none"])
def test_forgeries_neither_harm_nor_use_the_senders_name(server, failure):
    *forged, later = (checked_mail(text, **BANK, dmarc=failure) for text in (*WARNINGS, "hello"))
    real = checked_mail(WARNINGS[0] + " today", **BANK)
    server.teach("spam", *forged)
    assert (server.judge(real).label, server.judge(later).label) == ("ham", "spam")
    server.teach("ham", real)
    assert server.judge(later).label == "spam"


def test_a_proof_in_another_servers_name_gains_nothing_from_a_rescue(server):
    server.teach("ham", checked_mail(SCAM, **BANK))
    real, claimed = (
        server.judge(checked_mail("Claim your free prize now", **BANK, server=name))
        for name in ("mx.home.example", "evil.example")
    )
    assert real.log_odds < claimed.log_odds - 4


def test_junked_offers_block_the_next_offer_and_no_receipt(server):
    receipt = checked_mail("here is the link to reset your password", **BANK)
    offer = checked_mail("see what is new this week", **BANK, more=BULK)
    assert server.judge(offer).label == "ham"
    server.teach("spam", *(checked_mail(text, **BANK, more=BULK) for text in OFFERS))
    assert (server.judge(offer).label, server.judge(receipt).label) == ("spam", "ham")


def test_reports_alone_never_reach_the_points_that_reject(server):
    server.teach("ham", *(checked_mail(f"{t} friends", **BANK) for t in WARNINGS + OFFERS))
    mails = [checked_mail(t, name="Quimby", domain="vortex.example") for t in WARNINGS + OFFERS]
    before = [server.judge(raw).points for raw in mails]
    server.teach("spam", *mails)
    for raw, was in zip(mails, before, strict=True):
        assert 5 <= server.judge(raw).points <= max(was, 10) < 15


def phishing(number):
    return [
        checked_mail(f"{text} Ref {number}", name=name, domain=f"{owner}-alerts{number}.example")
        for owner, (name, text) in NOTICES.items()
    ]


def notices(number):
    return [
        checked_mail(f"{text} Ref {number}", name=name, domain=f"{owner}.example")
        for owner, (name, text) in NOTICES.items()
    ]


def test_reports_of_phishing_block_its_copies_and_not_what_it_imitates(server):
    before = [server.judge(raw).log_odds for raw in phishing(9)]
    server.teach("spam", *phishing(1), *phishing(2))
    after = [server.judge(raw).log_odds for raw in phishing(9)]
    assert (min(after) > 0, sum(after) > sum(before) + 3) == (True, True)
    assert {server.judge(raw).label for raw in notices(9)} == {"ham"}


def test_a_refit_learns_from_the_real_notices_too(journalled):
    for number, (raw, label) in enumerate(zip(*recent_mails_and_labels(), strict=True)):
        write_mail(f"{label}/{number}.eml", raw)
    run("train", "--spam", "spam", "--ham", "ham")
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        for number in range(8):
            site.judge_all(notices(number))
            for raw in phishing(number):
                site.teach(raw, "spam")
        assert refit(site, settled_until=times.now()).replaced
        assert site.model.info["ham"] == 195 + 8 * len(NOTICES)
        assert {site.judge(raw).label for raw in notices(9)} == {"ham"}


def write_mail(name, raw):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(raw)


def test_a_model_of_format_4_keeps_forgeries_apart_too():
    model = spamlogit.load(ROOT / "tests/compatibility/format-4/default-mail.joblib")
    model.learn([checked_mail(text, **BANK, dmarc="fail") for text in WARNINGS], ["spam"] * 3)
    mails = model.format.texts([checked_mail("hi", **BANK, dmarc=d) for d in ("pass", "fail")])
    assert [len(model.scorer.reputations.of(clues_in(each))) for each in mails] == [0, 1]


def test_the_journal_lists_what_would_have_been_rejected(site, journalled):
    texts = SCAM, "Claim your prize", "see you at six"
    points = {text: site.judge(text).points for text in texts}
    site.judge(SCAM.upper(), trap=True)
    for least in 5, int(points[SCAM]), int(points[SCAM]) + 1:
        listed = {row["text"] for row in run_json_lines("history", "--min-points", least)}
        assert listed == {text for text in texts if points[text] >= least}
