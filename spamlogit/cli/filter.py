"""`spamlogit filter`. On a failure, `main` still passes the mail on."""

import sys

import typer

from spamlogit.base.child_process import in_child_process
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.mail_in_transit import MailInTransit

EXAMPLES = """
spamlogit filter -m mail.joblib < mail.eml
spamlogit filter --review 0.2 < mail.eml | grep '^X-Spamlogit:'
"""


def command(
    context: typer.Context,
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
    threshold: flags.Threshold = None,
    review: flags.Review = None,
) -> None:
    """Copy one raw mail, and add an X-Spamlogit verdict to its header."""
    common = Common(model, quiet)
    mail: MailInTransit = context.obj
    if sys.stdin.isatty():
        common.notify("waiting for one raw mail; Ctrl-D ends it")
    raw = mail.read()
    # Native code can crash or exit, and the kernel kills the largest process. The mail stays here.
    mail.pass_on(in_child_process(lambda: _verdict(raw, common, threshold, review)))


def _verdict(raw: bytes, common: Common, threshold: float | None, review: float | None) -> str:
    from spamlogit.model.verdicts import LABELS, Judge

    model = common.load_model()
    judge = Judge(model.threshold if threshold is None else threshold, review)
    probabilities = model.predict_proba([raw])
    return f"{LABELS[judge(probabilities)[0]]}; probability={probabilities[0]:.6f}"
