"""What a message is."""

from collections.abc import Iterable

Message = str | bytes  # a text, or a raw mail


def checked_messages(messages: Iterable[Message]) -> list[Message]:
    if isinstance(messages, str | bytes):
        raise TypeError("texts must be a list of strings; for one message, pass [text]")
    messages = list(messages)
    for kind in set(map(type, messages)):
        if not issubclass(kind, str | bytes):
            raise TypeError(
                f"every text must be a string, or a raw mail as bytes, but one is a {kind.__name__}"
            )
    return messages
