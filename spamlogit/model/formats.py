"""Every model format that this release reads. `train` writes the newest.

A stored model keeps its weights, lessons and threshold. Its messages are read by today's reader.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from spamlogit.base.messages import Comment, Message
from spamlogit.base.parallel import forked_map
from spamlogit.mail.comments import known_by, read_short_messages
from spamlogit.mail.display import as_displayed
from spamlogit.mail.options import Options
from spamlogit.mail.reading import MailReader, read_mail
from spamlogit.mail.sections import Readable, Text
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.scorer import Scorer
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.model.word_scorer import WordScorer

SCORED_CHARS = 3_000  # of a message as a whole, after cleaning; windows look further

ScorerReaders = Mapping[str, Callable[[dict[str, Any]], Scorer]]  # by preset


@dataclass(frozen=True)
class Format:
    number: int
    scorer_readers: ScorerReaders
    reading: Options

    def texts(self, messages: Sequence[Readable], read: MailReader = read_mail) -> Sequence[Text]:
        """Returns the texts that are scored. Reading one again changes nothing."""
        if self.reading.has_senders:
            return read_short_messages(self._with_mail_read(messages, read))
        typed = self.with_mail_read(messages, read)
        # Lessons know a text by the hash that it had when they were given.
        as_taught = as_displayed if self.reading.knows_mail_by_links else str
        return [
            known_by(as_taught(message), text) if isinstance(message, str) else text
            for message, text in zip(typed, read_short_messages(typed), strict=True)
        ]

    def with_mail_read(
        self, messages: Sequence[Readable], read: MailReader = read_mail
    ) -> Sequence[Text]:
        """Leaves any other text as it came, for whatever will be shown or written back."""
        texts = self._with_mail_read(messages, read)
        if Comment in set(map(type, texts)):
            return [text.text if isinstance(text, Comment) else text for text in texts]
        return cast(Sequence[Text], texts)

    def _with_mail_read(
        self, messages: Sequence[Readable], read: MailReader
    ) -> Sequence[Text | Comment]:
        if any(issubclass(kind, bytes) for kind in set(map(type, messages))):
            return [read(m, self.reading) if isinstance(m, bytes) else m for m in messages]
        return cast(Sequence[Text | Comment], messages)

    def batches_with_mail_read(
        self, batches: Iterable[Sequence[Message]], jobs: int | None = 1
    ) -> Iterator[Sequence[Text]]:
        """With more than one job it forks, since parsing mail is all Python."""
        return forked_map(self.with_mail_read, batches, _has_much_mail, jobs)


def _has_much_mail(messages: Sequence[Message]) -> bool:
    return sum(len(message) for message in messages if isinstance(message, bytes)) > 100_000


_WHOLE_MESSAGES: ScorerReaders = {
    "default": partial(NgramScorer.from_plain, scored_chars=SCORED_CHARS),
    "baseline": WordScorer.from_plain,
}
_WITH_WINDOWS: ScorerReaders = {
    "default": partial(WindowScorer.from_plain, scored_chars=SCORED_CHARS),
    "baseline": WordScorer.from_plain,
}
_BY_WORDS = Options(has_senders=False, knows_mail_by_links=False, has_relations=False)
FORMATS = {
    1: Format(1, _WHOLE_MESSAGES, _BY_WORDS),
    2: Format(2, _WITH_WINDOWS, _BY_WORDS),
    3: Format(3, _WITH_WINDOWS, _BY_WORDS._replace(knows_mail_by_links=True)),
    4: Format(4, _WITH_WINDOWS, Options(has_relations=False)),
    5: Format(5, _WITH_WINDOWS, Options()),
}
NEWEST = FORMATS[max(FORMATS)]
