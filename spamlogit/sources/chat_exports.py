"""What chat programs export."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from spamlogit.base.errors import warn

# WhatsApp writes `04/03/2025, 10:15 - Kim: ` on Android, and `[04.03.25, 10:15:07] Kim: ` on iOS.
_DATE_AND_NAME = re.compile(
    r"\W{0,3}\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?[:.]\d\d[^\]\n-]{0,12}(\]| -) [^:\n]{1,60}: "
)


def warn_of_chat_log(lines: Sequence[str], name: str) -> None:
    sample = [line for line in lines[:50] if line.strip()]
    if 3 * sum(bool(_DATE_AND_NAME.match(line)) for line in sample) > len(sample):
        warn(
            f"{name}: each line begins with a date and a name, as in a WhatsApp export. They count "
            "as part of the message, and hide spam; "
            "cut them off with `sed 's/^[^:]*:[^ ]* [^:]*: //'`"
        )


def telegram_messages(document: Any) -> list[Any] | None:
    """Of one chat, or of a whole account, without the notices of who joined or left."""
    try:
        chats = document["chats"]["list"] if "chats" in document else [document]
        messages = [message for chat in chats for message in chat["messages"]]
        if not any(map(_is_of_telegram, messages)):
            return None
        return [
            m | {"text": "".join(_pieces(m.get("text", "")))}
            for m in messages
            if m["type"] != "service"
        ]
    except (LookupError, TypeError, AttributeError):  # it is some other JSON
        return None


def _is_of_telegram(message: dict[str, Any]) -> bool:
    """An older export, or one that has been cut down, has no `text_entities`."""
    is_typed = message.get("type") in ("message", "service")
    return "text_entities" in message or (is_typed and isinstance(message.get("text"), list))


def _pieces(text: str | list[Any]) -> Iterator[str]:
    """A text with any formatting is a list, in which a link's address stands apart."""
    for piece in [text] if isinstance(text, str) else text:
        if isinstance(piece, str):
            yield piece
        else:
            yield f"{piece['text']} {piece['href']} " if "href" in piece else piece["text"]
