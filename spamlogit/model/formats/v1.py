"""Format 1. It is released: nothing that it names may change a score."""

from functools import partial

import numpy as np

from spamlogit.model.formats.format import Format
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.word_scorer import WordScorer

SCORED_CHARS = 3_000


def _mail_text(raw: bytes) -> str:
    from spamlogit.mail import text_v1  # slow to import, and most runs meet no mail

    return text_v1.mail_text(raw)


FORMAT = Format(
    number=1,
    mail_text=_mail_text,
    scored_chars=SCORED_CHARS,
    scorer_readers={
        "default": partial(
            NgramScorer.from_plain, scored_chars=SCORED_CHARS, precision=np.complex128
        ),
        "baseline": WordScorer.from_plain,
    },
)
