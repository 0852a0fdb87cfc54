"""`spamlogit filter`. On a failure, `main` still passes the mail on."""

import sys
from typing import Annotated

import typer

from spamlogit.base.child_process import in_child_process
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.mail_in_transit import MailInTransit

EXAMPLES = """
spamlogit filter -m mail.joblib < mail.eml
spamlogit filter --review 0.2 < mail.eml | grep '^X-Spamlogit:'
spamlogit filter --spam-headers < mail.eml
"""


def command(
    context: typer.Context,
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
    threshold: flags.Threshold = None,
    review: flags.Review = None,
    spam_headers: Annotated[
        bool, typer.Option("--spam-headers", help="Add SpamAssassin's headers too, for Sieve.")
    ] = False,
) -> None:
    """Copy one raw mail, and add an X-Spamlogit verdict to its header."""
    common = Common(model, quiet)
    mail: MailInTransit = context.obj
    if sys.stdin.isatty():
        common.notify("waiting for one raw mail; Ctrl-D ends it")
    raw = mail.read()

    def verdict_headers() -> list[str]:
        from spamlogit.model.verdicts import Judge

        loaded = common.load_model()
        judge = Judge(loaded.threshold if threshold is None else threshold, review)
        text = loaded.format.mail_text(raw)
        (verdict,) = judge.verdicts(loaded.scores([text]))
        if spam_headers:
            verdict = verdict.unless_gtube(raw, text)
        return verdict.headers(spam_headers=spam_headers)

    # Native code can crash or exit, and the kernel kills the largest process. The mail stays here.
    mail.pass_on(in_child_process(verdict_headers))
