"""Format 2: windows on long messages, and mail as its reader sees it."""

from functools import partial

from spamlogit.model.formats.format import Format
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.model.word_scorer import WordScorer

SCORED_CHARS = 3_000  # as a whole; windows look further


def _mail_text(raw: bytes) -> str:
    from spamlogit.mail import text_v2  # slow to import, and most runs meet no mail

    return text_v2.mail_text(raw)


FORMAT = Format(
    number=2,
    mail_text=_mail_text,
    scored_chars=SCORED_CHARS,
    scorer_readers={
        "default": partial(WindowScorer.from_plain, scored_chars=SCORED_CHARS),
        "baseline": WordScorer.from_plain,
    },
)
