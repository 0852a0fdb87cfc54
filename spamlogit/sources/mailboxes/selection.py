"""Leaves out the mails that a mailbox holds but its client does not show, and counts them."""

import re
from collections import Counter
from typing import Literal

from spamlogit.base.errors import counted, warn
from spamlogit.mail.fields import field_pattern
from spamlogit.sources.mailboxes.headers import header_of

# The class that the user gave a mailbox as, if any.
Role = Literal["spam", "ham"] | None

DELETED = "moved or deleted"
THUNDERBIRD_DELETED_BITS = {b"x-mozilla-status": 0x0008, b"x-mozilla-status2": 0x00200000}

# Google Takeout writes these in the account's language.
GMAIL_SPAM = {"spam", "спам", "迷惑メール", "垃圾邮件", "垃圾郵件", "스팸함"}
GMAIL_TRASH = {
    *("trash", "bin", "papierkorb", "corbeille", "papelera", "cestino", "lixeira", "lixo"),
    *("prullenbak", "kosz", "корзина", "ゴミ箱", "已删除邮件", "휴지통"),
}

_THUNDERBIRD_STATUS = re.compile(rb"(?im)^(x-mozilla-status2?): *([0-9a-f]{4,8})\s")
_GMAIL_LABELS = re.compile(f"(?im)^{field_pattern('x-gmail-labels')}".encode())


class Selection:
    def __init__(self, role: Role) -> None:
        self.role = role
        self._left_out: Counter[str] = Counter()

    def leave_out(self, reason: str, count: int = 1) -> None:
        self._left_out[reason] += count

    def takes(self, mail: bytes, *, only_gmail_spam: bool) -> bool:
        """For a mail in an mbox."""
        if reason := self._reason_against(header_of(mail), only_gmail_spam):
            self.leave_out(reason)
        return reason is None

    def report(self, name: str) -> None:
        for reason, count in (+self._left_out).items():
            warn(f"{name}: left out {counted(count, 'mail')} {reason}")

    def _reason_against(self, header: bytes, only_gmail_spam: bool) -> str | None:
        if b"x-mozilla-status" in (lowered := header.lower()):
            firsts = dict(reversed(_THUNDERBIRD_STATUS.findall(lowered)))
            if any(int(bits, 16) & THUNDERBIRD_DELETED_BITS[n] for n, bits in firsts.items()):
                return f"that Thunderbird marks as {DELETED}"
        if self.role is None or (labels := gmail_labels(header)) is None:
            return None
        if self.role == "spam":
            is_other = only_gmail_spam and not labels & GMAIL_SPAM
            return "that Gmail does not label Spam" if is_other else None
        if labels & GMAIL_SPAM:
            return "that Gmail labels Spam"
        return "that Gmail labels Trash" if labels & GMAIL_TRASH else None


def gmail_labels(header: bytes) -> set[str] | None:
    if b"x-gmail-labels" not in header.lower() or not (found := _GMAIL_LABELS.search(header)):
        return None
    from spamlogit.mail.encodings import header_text

    return {label.strip(' "').casefold() for label in header_text(found[1][:4000]).split(",")}
