"""When two names of a user, an author or a teacher are the same. Only this file decides that."""

import unicodedata


def exact_name(name: str) -> str:
    """For a rule that lets a message through, since `Kim` may be another account than `kim`.

    It ignores only what nobody can see: the spaces around a name, and how an accent is encoded.
    """
    return unicodedata.normalize("NFC", name.strip())


def name_key(name: str) -> str:
    """For everything else. It ignores letter case too, and the slash that ends a web address."""
    key = exact_name(unicodedata.normalize("NFD", name).casefold())
    return key.rstrip("/") if "://" in key else key


def optional_key(name: str | None) -> str | None:
    return None if name is None else name_key(name)
