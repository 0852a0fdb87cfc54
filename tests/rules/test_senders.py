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
