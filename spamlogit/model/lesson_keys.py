"""How a message is recognised when it comes back, with no text kept."""

import hashlib
import itertools
import zlib

from spamlogit.mail.sections import MailText, Section, sections_of

MOST_ADDED_LINES = 3


def key_of(text: str) -> int:
    digest = text.identity if isinstance(text, MailText) else hashlib.sha256(_plain(text)).digest()
    return int.from_bytes(digest[:8])


def checksum(text: str) -> int:
    return zlib.crc32(_plain(text))


def section_as_taught(text: str, head: int, body: int) -> Section | None:
    """The section with those checksums. Delivery may have added a header or two to it since."""
    section = next((found for found in sections_of(text) if checksum(found.body) == body), None)
    if section is None:
        return None
    lines = section.head.split("\n")
    for added in range(min(MOST_ADDED_LINES, len(lines)) + 1):
        for kept in itertools.combinations(lines, len(lines) - added):
            if checksum(earlier := "\n".join(kept)) == head:
                return section._replace(head=earlier)
    return section


def _plain(text: str) -> bytes:
    return " ".join(text.lstrip("\ufeff").split()).encode(errors="surrogatepass")
