"""What the receiving server has found out about a mail's sender (RFC 8601)."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from spamlogit.mail.header_comments import QUOTED, without_comments
from spamlogit.senders.sites import domain_of, gives_subdomains, spellings_of

RESULTS = "authentication-results"
RESULTS_CHARS, HOP_CHARS, MOST_RESULTS = 5_000, 2_000, 20
UNNAMED = "none"  # stands for the id of a server that writes none
# Microsoft 365 writes its id on some mail only. Fastmail's is that of any of its machines.
MICROSOFT, FASTMAIL = "mx.microsoft.com", "messagingengine.com"
_PROVING = {"dmarc", "dkim", "spf"}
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


class Proof(Enum):
    PASSED = "passed"
    FAILED = "failed"  # DMARC: the domain's owner says that this is not their mail
    LACKING = "lacking"


class Checks(NamedTuple):
    server: str
    results: list[_Result]

    def proof_of(self, domain: str) -> Proof:
        if any(result[:2] == ("dmarc", "fail") for result in self.results):
            return Proof.FAILED
        domain = min(spellings_of(domain))
        is_proven = any(_proves(result, domain) for result in self.results)
        return Proof.PASSED if is_proven else Proof.LACKING


def checks_by(authserv_id: str | None, fields: Iterable[tuple[str, str]]) -> Checks | None:
    """Returns that server's, or with no id those of the server whose results come first.

    `fields` has each lower-case name and value, from the top down. A server may write one field for
    each check, and those that a sender wrote are further down. So after its first, a field counts
    only if no other stands between, and only for a check that has not been reported.
    """
    wanted = authserv_id and _server_of(authserv_id)
    checks, is_past_receipt, room = None, False, MOST_RESULTS
    for name, value in fields:
        if checks and not (_is_of_a_check(name) and _may_go_on(checks, is_past_receipt)):
            break
        if name == "received" and not is_past_receipt:
            is_past_receipt = not _DELIVERY.search(" ".join(value[:HOP_CHARS].split()))
        if name != RESULTS or (room := room - 1) < 0:
            continue
        clauses = list(_clauses(value))
        id = UNNAMED if "=" in clauses[0] else "".join(clauses[0][:1]).strip('"').lower()
        server = _server_of(id)
        wanted = wanted or server
        if server == wanted:
            checks = checks or Checks(server, [])
            known = {result.method for result in checks.results}
            checks.results.extend(r for r in _results_in(clauses) if r.method not in known)
        if wanted == MICROSOFT:  # nothing tells its unnamed fields from others, so only the first
            break
    return checks


def _server_of(id: str) -> str:
    return MICROSOFT if id == UNNAMED else FASTMAIL if id.endswith(f".{FASTMAIL}") else id


def _may_go_on(checks: Checks, is_past_receipt: bool) -> bool:
    """Below a line that says that the mail was received, the next field may be the sender's.

    But Fastmail writes there too, and its first fields have only checks that prove nothing.
    """
    methods = {result.method for result in checks.results}
    return not is_past_receipt or (bool(methods) and methods.isdisjoint(_PROVING))


def _is_of_a_check(name: str) -> bool:
    return name in (RESULTS, "received-spf", "dkim-filter", "dmarc-filter") or name[:4] == "arc-"


def _clauses(value: str) -> Iterator[list[str]]:
    """The words between each two semicolons. An `=` is a word of its own."""
    clause: list[str] = []
    for word in [*_WORD.findall(without_comments(value[:RESULTS_CHARS])), ";"]:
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
    """DMARC's relaxed alignment: both have one owner. Anyone can get a name under `eu.org`."""
    has_one_owner = domain_of(proven) == domain_of(domain) and not gives_subdomains(domain)
    return proven == domain or has_one_owner
