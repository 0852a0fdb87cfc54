"""The server's log. It never holds a message's text."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass

from spamlogit.base.errors import SpamlogitError
from spamlogit.report.output import tell


@dataclass(frozen=True)
class Log:
    notice: Callable[[str], None]
    wording: Callable[[str], str]  # for the parameters that an error names

    def failure(self, error: BaseException, outcome: str) -> str:
        """Returns the cause. An unforeseen error's own message might quote the input."""
        if isinstance(error, SpamlogitError):
            cause = self.wording(error.template)
        elif isinstance(error, MemoryError):
            cause = "out of memory"
        else:
            frames = traceback.extract_tb(error.__traceback__)[-1:]
            where = "".join(f" in {frame.name}, line {frame.lineno}" for frame in frames)
            cause = f"unexpected {type(error).__name__}{where}"
        tell(f"{cause}; {outcome}", "error")
        return cause
