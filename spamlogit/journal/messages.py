"""A message as the journal holds it, for a verdict or a lesson."""

import json
from typing import NamedTuple

from spamlogit.base.messages import NOBODY, Comment, Message, Sender
from spamlogit.base.names import ip_key, optional_key
from spamlogit.mail.display import as_displayed
from spamlogit.mail.sections import key_of

MESSAGE_COLUMNS = "coalesce(mail, text), comment"  # for `message_from`
KEY_COLUMNS = "email_key, ip_key, name_key, words_key"  # for `Kept.keys`


class Kept(NamedTuple):
    text: str  # for people to read and to search
    mail: bytes | None = None
    sender: Sender = NOBODY  # a comment's
    content_from: int = 0
    unshown: str = (
        ""  # what a mail holds besides `text`: its links, its other views, its sender's name
    )

    @property
    def columns(self) -> tuple[str, bytes | None, str | None]:
        """Returns its `text`, `mail` and `comment`."""
        if self.sender == NOBODY:
            return self.text, self.mail, None
        comment = {**self.sender._asdict(), "content_from": self.content_from}
        return self.text, self.mail, json.dumps(comment, ensure_ascii=False)

    def keys(self, from_address: str | None) -> tuple[str | int | None, ...]:
        """Returns its KEY_COLUMNS. `from_address` is a mail's."""
        name, email, _, ip = self.sender
        words = None if self.sender == NOBODY else words_key(self.text[self.content_from :])
        return optional_key(email or from_address), ip_key(ip), optional_key(name), words


def words_key(content: str) -> int:
    """Returns the key that a comment would have without its sender."""
    return signed(key_of(as_displayed(content)))


def message_from(text_or_mail: str | bytes, comment: str | None) -> Message:
    if comment is None or isinstance(text_or_mail, bytes):
        return text_or_mail
    fields = json.loads(comment)
    content_from = fields.pop("content_from")
    return Comment(text_or_mail, Sender(**fields), content_from)


def signed(key: int) -> int:
    """SQLite has no unsigned integers."""
    return key - (1 << 64) if key >> 63 else key


def unsigned(key: int) -> int:
    return key % (1 << 64)
