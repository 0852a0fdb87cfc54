"""What a format decides: everything between a message and its score."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from spamlogit.base.messages import Message
from spamlogit.base.parallel import forked_map
from spamlogit.model.scorer import Scorer


@dataclass(frozen=True)
class Format:
    number: int
    mail_text: Callable[[bytes], str]
    scored_chars: int  # of a message, after cleaning
    scorer_readers: Mapping[str, Callable[[dict[str, Any]], Scorer]]  # by preset

    def texts(self, messages: Sequence[Message]) -> Sequence[str]:
        """The texts that are scored."""
        if not any(issubclass(kind, bytes) for kind in set(map(type, messages))):
            return cast(Sequence[str], messages)
        return [self.mail_text(m) if isinstance(m, bytes) else m for m in messages]

    def texts_of_batches(
        self, batches: Iterable[Sequence[Message]], jobs: int | None = 1
    ) -> Iterator[Sequence[str]]:
        """With more than one job it forks, since parsing mail is all Python."""
        return forked_map(self.texts, batches, _has_much_mail, jobs)


def _has_much_mail(messages: Sequence[Message]) -> bool:
    return sum(len(message) for message in messages if isinstance(message, bytes)) > 100_000
