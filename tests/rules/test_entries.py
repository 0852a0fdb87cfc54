"""An entry matches what its writer meant, and says so."""

import json
import shutil
import warnings
from pathlib import Path
from random import Random

import pytest

import spamlogit
from spamlogit.base.errors import SpamlogitWarning
from spamlogit.rules.file import load_rules
from spamlogit.rules.links import hosts_in
from spamlogit.service.verdicts import GTUBE
from tests.support import CASES, CHAT, SCAM, mail, read_rows, run, run_json, run_json_lines

RULES = CASES / "rules"


def written(**lists):
    """Each keyword is a table and a key, as in `block_phrases`."""
    lines = (
        f"{name.replace('_', '.', 1)} = {json.dumps(v, ensure_ascii=False)}"
        for name, v in lists.items()
    )
    Path("rules.toml").write_text("\n".join(lines), "utf-8")
    return "rules.toml"


def filter_with(model, journal=None, **lists):
    return spamlogit.Filter(model, journal, written(**lists))


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("18+", "Only 18+!", True),
        ("18+", "see you at 18:30, or 118+", False),
        ("18+", "only 1 8 + here", True),
        ("[url=", "[URL=http://a.example]", True),
        ("[url=", "the url of the docs", False),
        ("-in-", "check - in - time", False),
        ("💰", "win💰now", True),
        ("don't miss", "Don’t  miss it", True),
        ("bán", "BÁN ngay", True),
        ("bán", "ba\u0301n ngay", True),
        ("bán", "chào bạn, do not ban me", False),
        ("ban", "chào bạn", False),
        ("đi", "di mana", False),
        ("viagra", "vïágrå", True),
        ("sex", "s\u0336e\u0336x\u0336", True),
        ("sex", "free ѕех here", True),
        ("sex", "a s e x tape, s.e.x", True),
        ("sex", "Tom's ex in Essex, E s s e x", False),
        ("cop", "вынести сор из избы", False),
        ("сор", "a good cop", False),
        ("cialis", "commercialisation", False),
        ("cialis", "b u y c i a l i s n o w", True),
        ("cialis", "ci\u200bal\u00adis", True),
        ("double your crypto", "double-your-crypto, *now*", True),
        ("double your crypto", "#DoubleYourCrypto", True),
        ("double your crypto", "double y o u r c r y p t o", True),
        ("double your crypto", "It may double. Your crypto is safe", False),
        ("pen is", "penis", False),
        ("免费领取", "请免费 领取吧", True),
        ("免费", "不可避免。费用很高", False),
        ("카지노", "카지노에서 만나요", True),
        ("หวย", "ซื้อหวยออนไลน์", True),
        ("casino", "casino \udc80", True),
    ],
)
def test_a_phrase(model, phrase, text, matches):
    verdict = filter_with(model, block_phrases=["other words", phrase]).judge(text)
    assert verdict.entry == (phrase if matches else None)


def test_a_list_of_fragments_blocks_no_more_than_a_search_for_them_would(model):
    dice, ham = Random(0), [text for label, text in read_rows() if label == "ham"]
    words = sorted({word for text in ham for word in text.lower().split()})
    shapes = "_{}", "{}-", ".{}/", "[{}", "{}x"
    phrases = [dice.choice(shapes).format(word) for word in words] + words[:: len(words) // 10]
    verdicts = filter_with(model, block_phrases=phrases).judge_all(ham)
    assert verdicts.entries
    assert all(entry in ham[row].lower() for row, entry in verdicts.entries.items())


def test_no_match_reaches_across_two_messages(model):
    site = filter_with(model, block_phrases=["free cash", "cash!"])
    assert site.judge_all(["it is free", "cash", "!", "", "free cash"]).entries == {4: "free cash"}


@pytest.mark.parametrize(
    ("entry", "text", "matches"),
    [
        ("t.me/name", "join T.me/Name/12", True),
        ("t.me/name", "t.me/names t.me/other/name t.me", False),
        ("t.me/name", '<a href="https://out.example/?to=https%3A%2F%2Ft.me%2Fname">x</a>', True),
        (
            "t.me/name",
            mail('<a href="//t.me/name">x</a>', headers="Content-Type: text/html\n"),
            True,
        ),
        ("casino.example", "请看http://casino.example了解", True),
        ("casino.example", "c a s i n o . e x a m p l e", True),
        ("*.casino.example", "www.casino。example", True),
        ("wiki.corp", "see wiki.corp", True),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai", True),
        ("пример.рф", "смотри пример.рф", True),
        ("203.0.113.9", "http://3405803785/", True),
        ("0.0.0.99", "only $0.99", False),
    ],
)
def test_a_link(model, entry, text, matches):
    assert filter_with(model, block_links=[entry]).judge(text).entry == (entry if matches else None)


def test_prices_and_short_forms_are_no_hosts():
    text = "e.g. $0.99, v1.2.3, notes.txt at shop.co.uk or 203.0.113.9"
    assert list(hosts_in(text)) == ["shop.co.uk", "203.0.113.9"]


@pytest.mark.parametrize(
    ("entry", "sender", "matches"),
    [
        ("promo@offers.example", "promo+x1@offers.example", True),
        ("promo+x1@offers.example", "promo+x2@offers.example", False),
        ("promo+x1@offers.example", "Promo+X1@offers.example", True),
        ("pro.mo@gmail.com", "p.romo+a@googlemail.com", True),
        ("pro.mo@offers.example", "promo@offers.example", False),
        ("*@offers.example", "a@news.offers.example", True),
        ("@offers.example", "a@notoffers.example", False),
    ],
)
def test_an_address_as_a_sender_and_as_an_author(model, entry, sender, matches):
    site = filter_with(model, block_senders=[entry], block_authors=[entry])
    found = site.judge(mail(sender=sender)), site.judge(CHAT, author=f"{sender} ")
    assert [verdict.entry for verdict in found] == [entry if matches else None] * 2


@pytest.mark.parametrize(
    "sender",
    ['"Shop <a@b.example>', "Shop :( <a@b.example>", '"a"@b.example', '"Shop a@b.example'],
)
def test_a_broken_from_field_hides_no_address(model, sender):
    assert filter_with(model, block_senders=["a@b.example"]).judge(mail(sender=sender)).is_spam


def test_a_range_of_ips_and_a_name_in_a_chat(model):
    site = filter_with(model, block_authors=["198.51.100.0/24", "2001:db8::/32", "@kim"])
    ips = "198.51.100.7", "::ffff:198.51.100.7", "2001:db8:1::1", "198.51.101.7"
    assert [bool(site.judge(CHAT, ip=ip).rule) for ip in ips] == [True, True, True, False]
    assert [bool(site.judge(CHAT, author=a).rule) for a in ("@Kim", "a@kim")] == [True, False]


def test_a_tag_makes_no_other_person(saved):
    Path("rules.toml").write_text("[flood]\ncopies = 3")
    site = spamlogit.Filter(saved, "site.db", "rules.toml")
    authors = "jo.e@gmail.com", "joe+1@gmail.com", "j.oe@gmail.com"
    assert [site.judge(CHAT, author=author).rule for author in authors] == [None, None, "FLOOD"]
    site.teach(SCAM, "ham", user="ann@example.org")
    assert site.judge(SCAM, user="ann+shop@example.org").label == "ham"


def test_the_reported_cases(saved):
    def rules_of(name, *options):
        asked = "predict", "--rules", RULES / "rules.toml", "-i", RULES / name, *options
        return [found["rule"] for found in run_json_lines(*asked)]

    assert set(rules_of("phrases-should-pass.txt")) == {None}
    assert rules_of("comments-should-block.txt") == ["BLOCK_PHRASE"] * 2 + ["BLOCK_LINK"] * 2
    assert rules_of("authors.csv", "--author-column", "author") == ["BLOCK_AUTHOR"] * 2
    assert rules_of("authres-split.eml") == ["ALLOW_SENDER"]


def test_microsofts_results_prove_a_sender_with_a_setting(model):
    raw = (RULES / "authres-m365.eml").read_bytes()
    site = filter_with(model, allow_senders=["customer.example"], trust_authserv_id="none")
    assert site.judge(raw).rule == "ALLOW_SENDER"


@pytest.mark.parametrize(
    ("lists", "warning"),
    [
        ({"allow_unverified_senders": ["b.example"], "block_senders": ["a@b.example"]}, "first"),
        ({"allow_authors": ["kim"], "block_authors": ["kim"]}, "first"),
        ({"block_authors": ["promo*"]}, "wildcard"),
        ({"allow_authors": ["guest:kim"]}, "guest"),
        ({"allow_authors": ["10.0.0.0/8"]}, "range"),
        ({"block_links": ["casinoo"]}, "no such domain"),
        ({"block_senders": ["promo-bot"]}, "no such domain"),
        ({"block_phrases": ["\u200b"]}, "visible"),
    ],
)
def test_an_entry_that_can_never_match_gets_a_warning(lists, warning):
    with pytest.warns(SpamlogitWarning, match=f"can never match.*{warning}"):
        load_rules(written(**lists))


def test_a_sound_file_gets_none():
    with warnings.catch_warnings(action="error"):
        load_rules(
            written(block_links=["ru"], block_authors=["*@a.example"], allow_authors=["kim"])
        )


def test_the_entry_and_the_reason_for_not_allowing_are_told(saved):
    shutil.copy(RULES / "rules.toml", ".")
    asked = "predict", "--rules", "rules.toml", "--explain", "--journal", "site.db"
    for form in "table", "tsv", "csv", "json":
        assert "cialis" in run(*asked, "--format", form, "ｃｉａｌｉｓ").out
        shown = run(*asked, "--format", form, "--mail", stdin=mail(sender="a@customer.example")).out
        assert "Authentication" in shown
    assert run_json("history", "--journal", "site.db", "--id", 1)["entry"] == "cialis"
    assert "cialis" in run("history", "--journal", "site.db").out


@pytest.mark.parametrize(
    ("headers", "subject", "is_known"),
    [
        ("", "Our order", True),
        ("Auto-Submitted: no\n", "Stop by on Friday?", True),
        ("Auto-Submitted: auto-replied\n", "Away", False),
        ("", "Re: Unsubscribe me", False),
        ("", "STOP", False),
    ],
)
def test_only_a_personal_mail_makes_a_correspondent_and_a_report_ends_one(
    saved, journalled, headers, subject, is_known
):
    Path("sent.eml").write_bytes(mail("hi", subject, f"To: win+a@deals.example\n{headers}"))
    run("learn", "--sent", "sent.eml")
    site = filter_with(saved, "site.db", trust_authserv_id="mx.example.org")
    raw = (RULES / "correspondent-spam.eml").read_bytes()
    assert (site.judge(raw).rule == "KNOWN_CORRESPONDENT") == is_known
    site.teach(raw, "spam")
    assert site.judge(raw + b"And more").rule is None


def test_gtube_is_spam_with_no_rules(saved):
    raw = mail(f"{CHAT} {GTUBE} {CHAT}")
    assert run_json("predict", "--mail", stdin=raw)["rule"] == "GTUBE"
    assert run("filter", stdin=raw).out.startswith("X-Spamlogit: spam")


def test_a_long_pipe_gives_the_same_on_any_number_of_cores(saved):
    lines = "".join(f"{text}\n" for _, text in read_rows()) * 40
    asked = "predict", "--rules", written(block_phrases=["lunch"])
    alone, shared = (run(*asked, "--jobs", jobs, stdin=lines).out for jobs in (1, 2))
    assert alone == shared
    assert alone.count("\tBLOCK_PHRASE\n") == sum("lunch" in x.lower() for x in lines.splitlines())
