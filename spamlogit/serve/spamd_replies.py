"""The replies of SpamAssassin's protocol. Its clients read them to the letter."""

import io
import re

from spamlogit.mail.sections import SHOWN
from spamlogit.mail.stamp import copy_mail
from spamlogit.report.output import one_line
from spamlogit.serve.spamd_requests import Request
from spamlogit.service.verdicts import REQUIRED_POINTS, Verdict

PONG = b"SPAMD/1.5 0 PONG\r\n"
REPORTED_REASONS = 10
TABLE_HEAD = " pts rule name              description", f"{'-' * 4} {'-' * 22} {'-' * 50}"
_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n")  # as spamc finds it, to put the body back


def error(code: int, cause: str) -> bytes:
    """One line alone. spamc ignores the code, and would take anything after it for the mail."""
    return f"SPAMD/1.0 {code} {one_line(cause)}\r\n".encode("ascii", "replace")


def success(*headers: str, body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body


def scored(request: Request, verdicts: list[Verdict]) -> bytes:
    (verdict,) = verdicts
    spam = f"Spam: {verdict.is_spam} ; {verdict.points:.1f} / {REQUIRED_POINTS:.1f}"
    match request.verb:
        case "CHECK":
            return success(spam)
        case "PROCESS":
            body = _stamped(request.mail, verdict)
        case "HEADERS":
            blank = _BLANK_LINE.search(request.mail)
            body = _stamped(request.mail[: blank and blank.end()], verdict)
        case "SYMBOLS":
            body = verdict.symbol.encode()
        case verb:
            body = _report(verdict) if verb == "REPORT" or verdict.is_spam else b""
    # Exim speaks 1.2. It wants `Spam` first, and takes whatever follows that for the report.
    if request.version < (1, 3) and request.verb not in ("PROCESS", "HEADERS"):
        return success(spam, body=body)
    return success(spam, f"Content-length: {len(body)}", body=body)


def _stamped(mail: bytes, verdict: Verdict) -> bytes:
    out = io.BytesIO()
    copy_mail(mail, io.BytesIO(), out, verdict.headers(spam_headers=True), spam_headers=True)
    return out.getvalue()


def _report(verdict: Verdict) -> bytes:
    """The reasons, and then spamd's table, whose points add up to the mail's.

    Postal takes all that follows the dashes for the table, and Mailpit all that follows "Content
    analysis details". Exim may put it in a header. So no line begins with the mail's own text.
    """
    points = f"{verdict.points:.1f} points, {REQUIRED_POINTS:.1f} required"
    lines = [
        f"spamlogit model {verdict.model}: {verdict.label}, probability "
        f"{verdict.probability:.6f}, {points}"
    ]
    description = f"The probability of spam is {verdict.probability:.6f}"
    if verdict.rule:
        description = f"A rule decided; the probability of spam is {verdict.probability:.6f}"
    if explanation := verdict.explanation:
        strongest = explanation.reasons[:REPORTED_REASONS]
        lines += (f" {weight:+6.2f} {one_line(text, 50)}" for text, weight in strongest)
        if explanation.view not in (None, SHOWN):
            lines.append(f" The view that decided: {explanation.view}")
        if explanation.passage is not None:
            lines.append(f" The passage that decided: {one_line(explanation.passage, 200)}")
    lines += "", f"Content analysis details:   ({points})", "", *TABLE_HEAD
    lines.append(f"{verdict.points:4.1f} {verdict.symbol:<22} {description}")
    return "".join(f"{line}\n" for line in lines).encode()
