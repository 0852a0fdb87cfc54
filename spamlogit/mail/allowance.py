"""The one budget of work that a mail has, for all its nested parts and all its views."""

from dataclasses import dataclass

from spamlogit.base.limits import HTML_TAGS, READ_CHARS

# A page inside a page, or an attached mail that is also read as a text, holds the next one too.
REREADS, LEAST_REREAD_CHARS, CHARS_FOR_STARTING = 2, 10_000, 100


@dataclass
class Allowance:
    """What is left."""

    reread_chars: int = 0  # of what has been read once already, as a part of something else
    tags: int = HTML_TAGS
    unchecked_chars: int = 80_000  # too few to be slow, whatever they are
    attributes: int = 200_000
    css_chars: int = 300_000  # of style sheets, and of distinct `style` attributes
    selector_steps: int = 100_000_000  # each is about a character compared
    matches: int = 200_000  # of an element by a selector
    reopened_chars: int = 10_000_000  # of unusually large formatting tags, in all their copies

    @classmethod
    def for_size(cls, size: int) -> "Allowance":
        return cls(reread_chars=min(LEAST_REREAD_CHARS + REREADS * size, READ_CHARS))

    def may_reread(self, content: str | bytes) -> bool:
        """Takes what that costs, if so much is left."""
        if (cost := len(content) + CHARS_FOR_STARTING) > self.reread_chars:
            return False
        self.reread_chars -= cost
        return True
