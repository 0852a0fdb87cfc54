"""The errors and warnings that users see, and helpers to word them."""

import re
import warnings
from collections.abc import Callable, Sequence

# Words a parameter's name, and its value if the message gives one.
Wording = Callable[[str, str | None], str]

# No path or argument can hold a NUL, and `quoted` escapes one, so users' text cannot forge this.
_PARAMETER = re.compile(r"\0(\w+)(?:=([^\0]*))?\0")


def parameter(name: str, value: object = None) -> str:
    """Stands for a parameter in a message. Python shows `max_iter`, a command `--max-iter`."""
    return f"\0{name}\0" if value is None else f"\0{name}={value}\0"


def worded(template: str, wording: Wording) -> str:
    return _PARAMETER.sub(lambda match: wording(match[1], match[2]), template)


def _as_keyword(name: str, value: str | None) -> str:
    return name if value is None else f"{name}={value}"


class _NamesParameters(Exception):
    def __init__(self, template: object = "", *details: object) -> None:
        self.template = str(template)
        super().__init__(worded(self.template, _as_keyword), *details)


class SpamlogitError(_NamesParameters, ValueError):
    """Bad input. The message names the place, the cause and the fix."""


class SpamlogitWarning(_NamesParameters, UserWarning):
    """The work was done, but the user should know something before relying on it."""


def warn(message: str) -> None:
    warnings.warn(SpamlogitWarning(message), stacklevel=2)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 10) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(text: str, width: int = 30) -> str:
    return repr(text if len(text) <= width else text[: width - 3] + "...")
