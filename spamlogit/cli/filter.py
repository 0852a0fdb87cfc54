"""`spamlogit filter`. On a failure, `main` still passes the mail on."""

import sys

from spamlogit.cli.mail_rescue import pass_mail_on, read_mail
from spamlogit.cli.shared import Common, Review, Threshold

EXAMPLES = """
spamlogit filter -m mail.joblib < mail.eml
spamlogit filter --review 0.2 < mail.eml | grep '^X-Spamlogit:'
"""


def command(common: Common, threshold: Threshold = None, review: Review = None) -> None:
    """Copy one raw mail, and add an X-Spamlogit verdict to its header."""
    from spamlogit.loader.mail import mail_text
    from spamlogit.verdicts import LABELS, Judge

    model = common.load_model()
    judge = Judge(model.threshold if threshold is None else threshold, review)
    if sys.stdin.isatty():
        common.notify("waiting for one raw mail; Ctrl-D ends it")
    probabilities = model.predict_proba([mail_text(read_mail())])
    pass_mail_on(f"{LABELS[judge(probabilities)[0]]}; probability={probabilities[0]:.6f}")
