"""What proves a sender (RFC 8601), and the forgeries that must not."""

import pytest

from spamlogit.rules.headers import Headers

FROM = "From: Pat <pat@partner.example>"
OURS = "Authentication-Results: mx.example.org; "
PASS = f"{OURS}dmarc=pass header.from=partner.example"


def is_proven(*fields):
    return Headers(("\r\n".join(fields) + "\r\n\r\nhi").encode()).is_proven("mx.example.org")


@pytest.mark.parametrize(
    "results",
    [
        PASS,
        f"{OURS}spf=fail smtp.mailfrom=x;\r\n\tdkim=pass (2048; good) header.d=Partner.example",
        f'{OURS}dkim/1 = PASS reason="a; b" header.i=@mail.partner.example',
        f"{OURS}spf=pass smtp.mailfrom=bounce=7@partner.example",
        'authentication-results: (ours) "MX.example.org" 1; dmarc=pass header.from=partner.example',
        f"Authentication-Results: relay.example; none\r\n{PASS}",
    ],
)
def test_a_proof(results):
    assert is_proven(results, FROM)


@pytest.mark.parametrize(
    "results",
    [
        f"{OURS}none",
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
