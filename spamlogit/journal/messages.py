"""A message as the journal holds it, for a verdict or a lesson."""

import json
from typing import NamedTuple

from spamlogit.base.messages import NOBODY, Comment, Message, Sender
from spamlogit.base.names import ip_key, optional_key

MESSAGE_COLUMNS = "coalesce(mail, text), comment"  # for `message_from`


class Kept(NamedTuple):
    text: str  # for people to read and to search
    mail: bytes | None = None
    sender: Sender = NOBODY  # a comment's
    content_from: int = 0
    other_views: str = ""  # what a mail holds besides `text`, such as its alternative part

    @property
    def columns(self) -> tuple[str, bytes | None, str | None]:
        """Returns its `text`, `mail` and `comment`."""
        if self.sender == NOBODY:
            return self.text, self.mail, None
        comment = {**self.sender._asdict(), "content_from": self.content_from}
        return self.text, self.mail, json.dumps(comment, ensure_ascii=False)

    def sender_keys(self, from_address: str | None) -> tuple[str | None, str | None]:
        """Returns its `email_key` and `ip_key`. `from_address` is a mail's."""
        return optional_key(self.sender.email or from_address), ip_key(self.sender.ip)


def message_from(text_or_mail: str | bytes, comment: str | None) -> Message:
    if comment is None or isinstance(text_or_mail, bytes):
        return text_or_mail
    fields = json.loads(comment)
    content_from = fields.pop("content_from")
    return Comment(text_or_mail, Sender(**fields), content_from)
