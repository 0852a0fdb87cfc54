"""Whether the receiving server has proved who a mail is from."""

from spamlogit.mail.authentication import Proof, checks_by
from spamlogit.rules.headers import Headers


def why_unproven(headers: Headers, authserv_id: str | None) -> str | None:
    """Returns None if that server vouches for the sole sender's domain."""
    if authserv_id is None:
        return "trust.authserv_id is not set"
    if headers.sole_sender is None:
        return "the mail's From field is not one clear address"
    if (checks := checks_by(authserv_id, headers.in_order())) is None:
        return f"the mail has no Authentication-Results from {authserv_id}"
    domain = headers.sole_sender.rpartition("@")[2]
    return {
        Proof.PASSED: None,
        Proof.FAILED: "it failed DMARC",
        Proof.LACKING: f"no DMARC, DKIM or SPF check passed for {domain}",
    }[checks.proof_of(domain)]
