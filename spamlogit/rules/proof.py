"""Whether the receiving server has proved who a mail is from (RFC 8601)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.mail.header_comments import QUOTED, without_comments
from spamlogit.rules.addresses import spellings_of
from spamlogit.rules.headers import FIELD_CHARS, Headers
from spamlogit.senders.sites import domain_of, is_shared

UNNAMED = "none"  # the authserv_id for a server that writes none, as Microsoft 365 does
RESULTS = "authentication-results"
_WORD = re.compile(rf"(?:{QUOTED}|[^\s\"=;])++|[=;]")
# What only the receiving side can have put above its own results. The sender cannot choose the
# words after `by`.
_DELIVERY = re.compile(r"(?i)\bby \S++ (?:\([^()]*+\) )?with (?:lmtp|local)\w*+ id (?!.*\bby\b)")


class _Result(NamedTuple):
    method: str
    outcome: str
    properties: dict[str, str]

    def domain_in(self, *names: str) -> str:
        value = next(filter(None, map(self.properties.get, names)), "")
        return min(spellings_of(value.rpartition("@")[2].strip('"').lower()), default="")


def why_unproven(headers: Headers, authserv_id: str | None) -> str | None:
    """Returns None if that server vouches for the sole sender's domain."""
    if authserv_id is None:
        return "trust.authserv_id is not set"
    if headers.sole_sender is None:
        return "the mail's From field is not one clear address"
    domain = min(spellings_of(headers.sole_sender.rpartition("@")[2]))
    if (results := _own_results(headers, authserv_id)) is None:
        return f"the mail has no Authentication-Results from {authserv_id}"
    of_dmarc = [result for result in results if result.method == "dmarc"]
    if any(result.outcome == "fail" for result in of_dmarc):
        return "it failed DMARC"
    if any(_proves(result, domain) for result in results):
        return None
    return f"no DMARC, DKIM or SPF check passed for {domain}"


def _own_results(headers: Headers, authserv_id: str) -> list[_Result] | None:
    """A server may write one field for each check. Those that a sender wrote are further down.

    So after the topmost, a field counts only if it stands above the line that says that the mail
    was received, with no other field between; and only for a check that has not been reported.
    """
    results: list[_Result] | None = None
    is_past_receipt = False
    for name, value in headers.in_order():
        if name == "received" and not _DELIVERY.search(value[:FIELD_CHARS]):
            is_past_receipt = True
        if results is not None and (is_past_receipt or not _is_of_a_check(name)):
            break
        if name != RESULTS:
            continue
        clauses = list(_clauses(value))
        is_unnamed = "=" in clauses[0]
        if authserv_id == UNNAMED:  # nothing tells its fields from others, so only the topmost
            return list(_results_in(clauses)) if is_unnamed else None
        if not is_unnamed and [word.strip('"').lower() for word in clauses[0][:1]] == [authserv_id]:
            known = {result.method for result in results or ()}
            results = (results or []) + [r for r in _results_in(clauses) if r.method not in known]
    return results


def _is_of_a_check(name: str) -> bool:
    return name in (RESULTS, "received-spf", "dkim-filter", "dmarc-filter") or name[:4] == "arc-"


def _clauses(value: str) -> Iterator[list[str]]:
    """The words between each two semicolons. An `=` is a word of its own."""
    clause: list[str] = []
    for word in [*_WORD.findall(without_comments(value[: 10 * FIELD_CHARS])), ";"]:
        if word == ";":
            yield clause
            clause = []
        else:
            clause.append(word)


def _results_in(clauses: list[list[str]]) -> Iterator[_Result]:
    for clause in clauses:
        if len(clause) >= 3 and clause[1] == "=":
            # A value ends at a space, so that an address with an `=` in it stays whole.
            pairs = re.findall(
                rf"(?:^| )([\w.-]++)=((?:{QUOTED}|[^ ])++)", " ".join(clause).replace(" = ", "=")
            )
            properties = {name.lower(): value for name, value in reversed(pairs)}
            yield _Result(clause[0].partition("/")[0].lower(), clause[2].lower(), properties)


def _proves(result: _Result, domain: str) -> bool:
    match result.method, result.outcome:
        case "dmarc", "pass":
            return result.domain_in("header.from") == domain
        case "dkim", "pass":
            return _are_aligned(result.domain_in("header.d", "header.i"), domain)
        case "spf", "pass":
            return _are_aligned(result.domain_in("smtp.mailfrom"), domain)
    return False


def _are_aligned(proven: str, domain: str) -> bool:
    """One lies within the other, and both have one owner. Anyone can get a name under `eu.org`."""
    is_within = domain.endswith(f".{proven}") or proven.endswith(f".{domain}")
    has_one_owner = domain_of(proven) == domain_of(domain) and not is_shared(domain)
    return proven == domain or (is_within and has_one_owner)
