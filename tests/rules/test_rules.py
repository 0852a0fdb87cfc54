import base64
import os
from pathlib import Path

import pytest

import spamlogit
from spamlogit.base.errors import SpamlogitError, SpamlogitWarning
from spamlogit.service.verdicts import GTUBE
from tests.support import CHAT, SCAM, doc_blocks, mail, mbox, run, run_json

PROOF = "Authentication-Results: mx.example.org; dmarc=pass header.from={}\n"
HTML = "Content-Type: text/html\n"


@pytest.fixture
def rules():
    Path("rules.toml").write_text(doc_blocks("docs/rules.md", "toml")[0])
    return Path("rules.toml")


@pytest.fixture
def ruled(saved, rules):
    return spamlogit.Filter(saved, "site.db", rules)


def proven(body, sender):
    return mail(body, headers=PROOF.format(sender.partition("@")[2]), sender=sender)


@pytest.mark.parametrize(
    ("message", "author", "rule"),
    [
        (proven(GTUBE, "accounts@customer.example"), None, "GTUBE"),
        (proven(f"{SCAM} casino.example", "a@mail.partner.example"), "promo-bot", "ALLOW_SENDER"),
        (proven(SCAM, "sales@customer.example"), None, None),
        (proven(SCAM, "a@notpartner.example"), None, None),
        (mail(SCAM, sender="a@partner.example"), None, None),
        (mail(SCAM, sender="Scanner@office.example"), None, "ALLOW_SENDER"),
        (mail(SCAM, sender="a@offers.example"), "kim", "ALLOW_AUTHOR"),
        (SCAM, "Kim", None),
        (mail(sender="Ann <a@news.offers.example>"), "promo-bot", "BLOCK_SENDER"),
        ("casino.example", "Promo-Bot", "BLOCK_AUTHOR"),
        ("double your crypto at www.casino.example.", None, "BLOCK_LINK"),
        ("HTTPS://kim@CASINO.example:8/x", None, "BLOCK_LINK"),
        ("http://cas%69no.example", None, "BLOCK_LINK"),
        ("ｃａｓｉｎｏ．ｅｘａｍｐｌｅ", None, "BLOCK_LINK"),
        (mail('<a href="//casino.example/a">lunch</a>', headers=HTML), None, "BLOCK_LINK"),
        ("http://notcasino.example http://casino.example.org", None, None),
        ("DOUBLE  your\ncrypto!", None, "BLOCK_PHRASE"),
        ("dоublе yо\u200bur ｃｒｙｐｔｏ", None, "BLOCK_PHRASE"),
        ("d o u b l e  y o u r  c r y p t o", None, "BLOCK_PHRASE"),
        (mail(subject="Double your crypto"), None, "BLOCK_PHRASE"),
        (
            mail(
                base64.b64encode(b"dou<b>ble</b> your crypto").decode(),
                headers=f"{HTML}Content-Transfer-Encoding: base64\n",
            ),
            None,
            "BLOCK_PHRASE",
        ),
        ("redouble your cryptography", None, None),
    ],
)
def test_the_first_rule_that_applies_decides(ruled, model, message, author, rule):
    verdict = ruled.judge(message, author=author)
    assert verdict.rule == rule
    if rule:
        assert verdict.label == ("ham" if rule.startswith("ALLOW") else "spam")
    assert verdict.probability == pytest.approx(model.predict_proba([message])[0])


def test_every_format_names_the_rule(saved, rules, journalled, monkeypatch):
    monkeypatch.setenv("SPAMLOGIT_RULES", str(rules))
    text = "lunch at casino.example"
    for form in "table", "tsv", "csv", "json":
        assert "BLOCK_LINK" in run("predict", text, "--format", form).out
    stamped = run("filter", "--spam-headers", stdin=mail(text)).out
    assert "rule=BLOCK_LINK" in stamped.splitlines()[0]
    assert "score=100.0 required=5.0 tests=BLOCK_LINK" in stamped
    assert "BLOCK_LINK" in run("history").out


def test_a_flood_is_one_authors_near_copies_within_the_minutes(ruled, days_ago):
    assert not any(ruled.judge("thanks", author=f"fan{number}").rule for number in range(8))
    assert not any(ruled.judge(f"{CHAT}{'!' * count}", author="bob").rule for count in range(4))
    assert ruled.judge("something else entirely", author="bob").rule is None
    assert ruled.judge(CHAT, author="bob").rule == "FLOOD"
    days_ago(-11 / 24 / 60)
    assert ruled.judge(CHAT, author="bob").rule is None


def test_trust_takes_days_and_is_lost_at_once(ruled, days_ago):
    posts = "ok, see you", "on my way home", "lunch at one?", "I'll bring the keys", "good night"
    for place, post in enumerate(posts):
        days_ago(8 - place)
        verdict = ruled.judge(post, author="old")
        days_ago(3)
        ruled.judge(post, author="hasty")
    days_ago(0)
    assert ruled.judge(SCAM, author="hasty").rule is None
    assert ruled.judge("casino.example", author="old").rule == "BLOCK_LINK"
    found = [ruled.judge(SCAM, author="old").rule for _ in range(5)]
    assert found == ["TRUSTED_AUTHOR"] * 4 + ["FLOOD"]
    ruled.teach(verdict, "spam")
    assert ruled.judge(CHAT, author="old").rule is None


def test_a_correspondent_is_proven_or_replies(ruled, journalled):
    sent = mail(headers="To: Pat <pat@shop.example>\nMessage-ID: <1@example.org>\n")
    Path("Sent").write_bytes(mbox(sent))
    run_json("learn", "--sent", "Sent", "--user", "ann")
    reply = "In-Reply-To: <1@example.org>\n"
    for message, user, is_known in [
        (proven(SCAM, "pat@shop.example"), "ann", True),
        (mail(SCAM, headers=reply, sender="pat@shop.example"), "ann", True),
        (proven(SCAM, "pat@shop.example"), "bob", False),
        (mail(SCAM, sender="pat@shop.example"), "ann", False),
        (mail(SCAM, headers=reply, sender="eve@shop.example"), "ann", False),
    ]:
        assert ruled.judge(message, user=user).rule == ("KNOWN_CORRESPONDENT" if is_known else None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[block]\nlinks = [casino]", "line 2"),
        ("[block]\nphrase = []", "block.phrase.*did you mean phrases"),
        ('[block]\nlinks = "casino.example"', "block.links must be a list"),
        ('[block]\nlinks = ["casino example"]', "block.links.*not a host"),
        ('[allow]\nsenders = ["a*@partner.example"]', "allow.senders.*neither"),
        (f'[block]\nphrases = ["{"a" * 201}"]', "block.phrases.*200 characters"),
        ("[flood]\ncopies = 1", "flood.copies"),
        ("flood = 5", "must be a table"),
        pytest.param("a." * 20_000 + "a = 1", "line 1", id="a key of 20,000 parts"),
    ],
)
def test_a_mistake_names_its_line_or_key(saved, content, cause):
    Path("rules.toml").write_text(content)
    with pytest.raises(SpamlogitError, match=cause):
        spamlogit.Filter(saved, rules="rules.toml")


def test_senders_without_an_authserv_id_warn(saved):
    Path("rules.toml").write_text('\ufeff[allow]\r\nsenders = ["partner.example"]\r\n')
    with pytest.warns(SpamlogitWarning, match="authserv_id"):
        spamlogit.Filter(saved, rules="rules.toml")


def test_a_change_is_picked_up_and_a_mistake_leaves_the_old_rules(ruled, rules):
    rules.write_text('[block]\nphrases = ["lunch"]')
    assert ruled.judge(CHAT).rule == "BLOCK_PHRASE"
    for spoil in lambda: rules.write_text("[block"), lambda: os.remove(rules):
        spoil()
        with pytest.warns(SpamlogitWarning, match="stays in use"):
            assert ruled.judge(CHAT).rule == "BLOCK_PHRASE"
