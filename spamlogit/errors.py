"""The errors and warnings that users see, and helpers to word them."""

import warnings
from collections.abc import Sequence


class SpamlogitError(ValueError):
    """Bad input. The message names the place, the cause and the fix."""


class SpamlogitWarning(UserWarning):
    """The work was done, but the user should know something before relying on it."""


def warn(message: str) -> None:
    warnings.warn(message, SpamlogitWarning, stacklevel=2)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 10) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(text: str, width: int = 30) -> str:
    return repr(text if len(text) <= width else text[: width - 3] + "...")
