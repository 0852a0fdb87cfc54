"""The rules that need no journal: what the file allows and blocks."""

from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base.errors import quoted
from spamlogit.base.messages import Sender, sender_of
from spamlogit.base.names import name_key
from spamlogit.features.cleaning import split_by_size
from spamlogit.mail.sections import Readable, RichText, Text, rich_among, sections_of
from spamlogit.rules.file import GUEST, Rules
from spamlogit.rules.headers import Headers
from spamlogit.rules.proof import why_unproven
from spamlogit.rules.tokens import FoldedTexts


class Ruling(NamedTuple):
    rule: str
    entry: str | None = None  # what matched, as the file has it


def is_guest(author: str) -> bool:
    """Anyone could be them, so they are never allowed or trusted."""
    return name_key(author).startswith(GUEST)


def ruling_on_people(
    rules: Rules, headers: Headers | None, *, author: str | None, sender: Sender
) -> Ruling | None:
    """Returns the first that applies."""
    if headers and (entry := _allowed_sender(rules, headers)):
        return Ruling("ALLOW_SENDER", entry)
    if author and not is_guest(author) and (entry := rules.allowed_authors.entry_for(author)):
        return Ruling("ALLOW_AUTHOR", entry)
    for address in headers.senders if headers and rules.blocked_senders else ():
        if entry := rules.blocked_senders.entry_for(address):
            return Ruling("BLOCK_SENDER", entry)
    # Anyone can type the other names, so they can block but never allow.
    for name in filter(None, [author, sender.name, sender.email, sender.ip]):
        if entry := rules.blocked_authors.entry_for(name):
            return Ruling("BLOCK_AUTHOR", entry)
    return None


def rulings_on_content(
    rules: Rules, messages: Sequence[Readable], texts: Sequence[Text]
) -> dict[int, Ruling]:
    """Returns them by row."""
    links, phrases = rules.blocked_links, rules.blocked_phrases
    if not (links or phrases):
        return {}
    parts, rows = _written_parts(messages, texts)
    of_links, of_phrases, start = dict[int, str](), dict[int, str](), 0
    for some in split_by_size(parts):
        folded = FoldedTexts(some)
        for listed, found in (links, of_links), (phrases, of_phrases):
            entries = listed.found_in(folded) if listed else {}
            found |= {rows[start + at]: entry for at, entry in entries.items()}
        start += len(some)
    for row, text in rich_among(texts).items() if links else ():
        if text.links and (entry := links.entry_among(text.links)):
            of_links[row] = entry
    by_phrase = {row: Ruling("BLOCK_PHRASE", entry) for row, entry in of_phrases.items()}
    return by_phrase | {row: Ruling("BLOCK_LINK", entry) for row, entry in of_links.items()}


def why_not_allowed(rules: Rules, headers: Headers | None, *, author: str | None) -> str | None:
    """Returns the reason, where an entry that allows comes close to this message."""
    address = headers.sender if headers else None
    if headers and address and not _allowed_sender(rules, headers):
        if entry := rules.allowed_senders.entry_for(address):
            cause = why_unproven(headers, rules.authserv_id)
            return f"allow.senders has {quoted(entry, 80)}, but {cause}"
        if entry := rules.unverified_senders.entry_for(address):
            cause = "the mail's From field is not one clear address"
            return f"allow.unverified_senders has {quoted(entry, 80)}, but {cause}"
    allowed = rules.allowed_authors
    if author and not allowed.entry_for(author) and (entry := allowed.entry_like(author)):
        return f"allow.authors has {quoted(entry, 80)}, but this name is spelt another way"
    return None


def _allowed_sender(rules: Rules, headers: Headers) -> str | None:
    if not (rules.allowed_senders or rules.unverified_senders) or not (sender := headers.sender):
        return None
    if (entry := rules.unverified_senders.entry_for(sender)) and headers.sole_sender:
        return entry
    entry = rules.allowed_senders.entry_for(sender)
    return entry if entry and not why_unproven(headers, rules.authserv_id) else None


def _written_parts(
    messages: Sequence[Readable], texts: Sequence[Text]
) -> tuple[Sequence[str], Sequence[int]]:
    """Returns all the texts to search, and the row of each."""
    rich = rich_among(texts)
    rows = [row for row in range(len(texts)) if row not in rich]
    parts = [str(texts[row]) for row in rows]
    for row, text in rich.items():
        own = _parts_of(messages[row], text)
        parts += own
        rows += [row] * len(own)
    return parts, rows


def _parts_of(message: Readable, text: RichText) -> list[str]:
    """Returns each view's body, and a mail's subject and sender's name, but no other header."""
    parts = [*text.captions, *(section.body for section in sections_of(text))]
    return [*parts, url] if (url := sender_of(message).url) else parts
