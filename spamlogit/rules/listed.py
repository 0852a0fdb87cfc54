"""The rules that need no journal: what the file allows and blocks."""

from collections.abc import Iterator

from spamlogit.base.messages import Sender
from spamlogit.base.names import exact_name, name_key
from spamlogit.mail.sections import RichText, Text, sections_of
from spamlogit.rules.file import Rules
from spamlogit.rules.headers import Headers
from spamlogit.rules.matching import hosts_in, undisguised

GUEST = "guest:"


def is_guest(author: str) -> bool:
    """Anyone could be them, so they are never allowed or trusted."""
    return name_key(author).startswith(GUEST)


def listed_rule(
    rules: Rules,
    text: Text,
    headers: Headers | None,
    *,
    author: str | None,
    sender: Sender,
) -> str | None:
    """Returns the first that applies. The text is as the newest format reads it."""
    if headers and _is_allowed(rules, headers):
        return "ALLOW_SENDER"
    if author and exact_name(author) in rules.allowed_authors and not is_guest(author):
        return "ALLOW_AUTHOR"
    blocked = rules.blocked_senders
    if headers and blocked and any(address in blocked for address in headers.senders):
        return "BLOCK_SENDER"
    # Anyone can type the other names, so they can block but never allow.
    names = filter(None, [author, sender.name, sender.email, sender.ip])
    if any(name_key(name) in rules.blocked_authors for name in names):
        return "BLOCK_AUTHOR"
    if not (rules.blocked_links or rules.blocked_phrases):
        return None
    written = [*_written_parts(text), *filter(None, [sender.url])]
    plain = list(undisguised(written))
    if rules.blocked_links:
        hosts = {host for part in written + plain for host in hosts_in(part)}
        hosts.update(text.hosts if isinstance(text, RichText) else ())
        if any(host in rules.blocked_links for host in hosts):
            return "BLOCK_LINK"
    return "BLOCK_PHRASE" if any(map(rules.blocked_phrases.are_in, plain)) else None


def _is_allowed(rules: Rules, headers: Headers) -> bool:
    if not (rules.allowed_senders or rules.unverified_senders) or not (sender := headers.sender):
        return False
    if sender in rules.unverified_senders and headers.sole_sender:
        return True
    return sender in rules.allowed_senders and headers.is_proven(rules.authserv_id)


def _written_parts(text: Text) -> Iterator[str]:
    """Yields each view's body, and a mail's subject and sender's name, but no other header."""
    if isinstance(text, RichText):
        yield from text.captions
    yield from (section.body for section in sections_of(text))
