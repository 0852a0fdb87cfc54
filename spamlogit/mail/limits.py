"""How much of a mail is read. These decide scores, so they are part of the model formats."""

from typing import AnyStr

MAIL_PARTS = 500
MIME_DEPTH = 30
HEADER_CHARS = 4_000
HTML_TAGS = 10_000  # the parser is quadratic in their nesting


def before_nth(data: AnyStr, separator: AnyStr, most: int) -> AnyStr:
    """All that comes before the separator occurs more often than that."""
    if data.count(separator) <= most:
        return data
    return separator.join(data.split(separator, most + 1)[:-1])
