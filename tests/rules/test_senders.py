"""What proves a sender (RFC 8601), and the forgeries that must not."""

import pytest

from spamlogit.rules.headers import Headers
from spamlogit.rules.proof import why_unproven

FROM = "From: Pat <pat@partner.example>"
OURS = "Authentication-Results: mx.example.org; "
PASS = f"{OURS}dmarc=pass header.from=partner.example"
DKIM = f"{OURS}dkim=pass header.d=partner.example"
RECEIVED = "Received: from evil.example by mx.example.org with ESMTP id 1; Mon, 7 Dec 2026"
DELIVERED = "Received: from mx.example.org by store.example.org with LMTP id 2; Mon, 7 Dec 2026"


def is_proven(*fields, server="mx.example.org"):
    return not why_unproven(Headers(("\r\n".join(fields) + "\r\n\r\nhi").encode()), server)


@pytest.mark.parametrize(
    "results",
    [
        PASS,
        f"{OURS}spf=fail smtp.mailfrom=x;\r\n\tdkim=pass (2048; good) header.d=Partner.example",
        f'{OURS}dkim/1 = PASS reason="a; b" header.i=@mail.partner.example',
        f"{OURS}spf=pass smtp.mailfrom=bounce=7@partner.example",
        'authentication-results: (ours) "MX.example.org" 1; dmarc=pass header.from=partner.example',
        f"Authentication-Results: relay.example; none\r\n{PASS}",
        f"{OURS}dmarc=none\r\nDKIM-Filter: OpenDKIM\r\n{DKIM}\r\n{RECEIVED}",
        f"{DELIVERED}\r\n{OURS}dmarc=none\r\n{DKIM}\r\n{RECEIVED}",
        f"{RECEIVED}\r\n{PASS}",
    ],
)
def test_a_proof(results):
    assert is_proven(results, FROM)


@pytest.mark.parametrize(
    "results",
    [
        f"{OURS}none",
        f"{OURS}dmarc=none\r\n{RECEIVED}\r\n{DKIM}",
        f"{RECEIVED}\r\n{OURS}dmarc=none\r\n{DKIM}",
        f"{OURS}dmarc=none\r\nSubject: hi\r\n{DKIM}",
        f"{OURS}dkim=none\r\n{DKIM}",
        f"{OURS}dmarc=fail header.from=partner.example; spf=pass smtp.mailfrom=a.partner.example",
        "Authentication-Results: dmarc=pass header.from=partner.example",
        f"{OURS}dmarc=fail header.from=partner.example\r\n{PASS}",
        PASS.replace("mx.example.org", "mx.example.org.evil.example"),
        PASS.replace("Authentication", "ARC-Authentication"),
        PASS.replace("=pass", "=passed"),
        PASS.replace("partner", "evil"),
        f"{OURS}dkim=pass header.d=evil.example header.i=@partner.example",
        f"{OURS}dkim=pass header.d=notpartner.example",
        f"{OURS}dkim=pass header.d=example",
        f"{OURS}spf=pass smtp.helo=partner.example",
        f"{OURS}spf=pass smtp.mailfrom=partner.example@evil.example",
        f"{OURS}dkim=fail (; dmarc=pass header.from=partner.example)",
        f'{OURS}spf=none smtp.mailfrom="; dmarc=pass header.from=partner.example "@evil.example',
        f"{OURS}dkim=pass header.d=evil.example; dkim=fail header.d=partner.example",
    ],
)
def test_no_proof(results):
    assert not is_proven(results, FROM)


@pytest.mark.parametrize(
    "sender",
    [
        'From: "pat@partner.example" <pat@evil.example>',
        "From: pat@partner.example <pat@evil.example>",
        "From: pat@evil.example (pat@partner.example)",
        "From: pat@partner.example, pat@evil.example",
        f"{FROM}\r\nFrom: pat@evil.example",
        f"{FROM}\r\nfrom : pat@evil.example",
        "From: pat@partner.example@evil.example",
        "From: pat@pаrtner.example",
    ],
)
def test_a_sender_who_is_in_doubt_is_not_proven(sender):
    assert not is_proven(PASS, sender)


@pytest.mark.parametrize("shared", ["eu.org", "wordpress.com", "co.uk"])
def test_a_name_that_anyone_can_get_proves_nothing_of_its_parent(shared):
    assert not is_proven(f"{OURS}dkim=pass header.d=anyone.{shared}", f"From: a@{shared}")
    assert is_proven(f"{OURS}dkim=pass header.d=anyone.{shared}", f"From: a@anyone.{shared}")


def test_a_domain_is_the_same_in_unicode_and_in_punycode():
    assert is_proven(f"{OURS}dkim=pass header.d=bücher.example", "From: a@xn--bcher-kva.example")


def test_a_server_that_writes_no_name_is_believed_only_at_the_top():
    unnamed = "Authentication-Results: spf={} (sender IP is 1.2.3.4) smtp.mailfrom=partner.example"
    assert is_proven(RECEIVED, unnamed.format("pass"), FROM, server="none")
    assert not is_proven(unnamed.format("fail"), unnamed.format("pass"), FROM, server="none")
    assert not is_proven(f"{OURS}none", unnamed.format("pass"), FROM, server="none")


@pytest.mark.parametrize(
    ("signer", "domain", "is_aligned"),
    [
        ("mail.partner.example", "news.partner.example", True),
        ("gaia.bounces.google.com", "accounts.google.com", True),
        ("one.co.uk", "other.co.uk", False),
        ("one.wordpress.com", "other.wordpress.com", False),
        ("one.github.io", "other.github.io", False),
    ],
)
def test_sibling_subdomains_prove_each_other_if_they_have_one_owner(signer, domain, is_aligned):
    assert is_proven(f"{OURS}dkim=pass header.d={signer}", f"From: a@{domain}") == is_aligned


@pytest.mark.parametrize("server", ["none", "mx.microsoft.com"])
@pytest.mark.parametrize("id", ["", "mx.microsoft.com 1; "])
def test_microsoft_365_proves_a_sender_with_or_without_its_id(server, id):
    passed, failed = (
        f"Authentication-Results: {id}spf={outcome} (sender IP is 192.0.2.1)\r\n"
        f" smtp.mailfrom=partner.example; dkim=none (message not signed)\r\n"
        f" header.d=none;dmarc={outcome} action=none header.from=partner.example;compauth=pass"
        for outcome in ("pass", "fail")
    )
    assert is_proven(RECEIVED, RECEIVED, passed, RECEIVED, FROM, server=server)
    assert not is_proven(RECEIVED, failed, passed, FROM, server=server)


@pytest.mark.parametrize("server", ["messagingengine.com", "phl-mx-01.messagingengine.com"])
def test_fastmail_proves_a_sender_in_the_last_of_four_fields(server):
    def header(*last):
        checks = "x-csa=none; x-ptr=pass", "bimi=none (no record)", "arc=none", *last
        return [
            "Received: from phl-mx-04 ([10.202.2.203]) by phl-compute-02.internal (LMTPProxy)",
            "X-ME-Authentication-Results: phl-mx-04.messagingengine.com; x-tls=pass",
            *(f"Authentication-Results: phl-mx-04.messagingengine.com; {each}" for each in checks),
            "Received: from out.partner.example by phl-mx-04.messagingengine.com (Postfix)",
            FROM,
        ]

    passed = "dkim=pass (2048-bit rsa key sha256) header.d=partner.example; spf=none"
    assert is_proven(*header(passed), server=server)
    assert not is_proven(*header("spf=none", passed), server=server)
    assert not is_proven(*header(passed), server="mx.example.org")
