"""What chat programs export."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

# WhatsApp writes `04/03/2025, 10:15 - Kim: ` on Android, and `[04.03.25, 10:15:07] Kim: ` on iOS.
WHATSAPP_LINE = re.compile(
    r"\W{0,3}(?P<date>\d{1,4}[./-]\s?\d\d?[./-]\s?\d{1,4}\.?,?\s"
    r"[^\d\]\n]{0,6}\d\d?[:.]\d\d[^\]\n–-]{0,12})(?:\]|\s[–-])\s(?:(?P<author>[^:\n]{1,60}):\s)?"
)


def is_whatsapp_export(lines: Sequence[str]) -> bool:
    """It begins with a date. Later lines have none where a message has several."""
    found = [WHATSAPP_LINE.match(line) for line in lines[:50] if line.strip()]
    return bool(found and found[0]) and any(each and each["author"] for each in found)


def without_date_and_author(line: str) -> str:
    return line[found.end() :] if (found := WHATSAPP_LINE.match(line)) else line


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
