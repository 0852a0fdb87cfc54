"""`spamlogit filter`. On a failure, `main` still passes the mail on."""

import sys
from typing import Annotated

import typer

from spamlogit.base import limits
from spamlogit.base.errors import warn
from spamlogit.cli import flags
from spamlogit.cli.common import Judging
from spamlogit.cli.mail_in_transit import MailInTransit

EXAMPLES = """
spamlogit filter -m mail.joblib < mail.eml
spamlogit filter --review 0.2 < mail.eml | grep '^X-Spamlogit:'
spamlogit filter --spam-headers < mail.eml
"""


def command(
    *,
    context: typer.Context,
    common: Judging,
    user: flags.User = None,
    spam_headers: Annotated[
        bool, typer.Option("--spam-headers", help="Add SpamAssassin's headers too, for Sieve.")
    ] = False,
) -> None:
    """Copy one raw mail, and add an X-Spamlogit verdict to its header."""
    from spamlogit.base.child_process import ChildDied, deadline, in_child_process

    mail: MailInTransit = context.obj
    if sys.stdin.isatty():
        common.notify("waiting for one raw mail; Ctrl-D ends it")
    raw = mail.read()

    def verdict_headers(*, parses_html: bool) -> list[str]:
        from spamlogit.mail.reading import read_mail, read_without_layout
        from spamlogit.service.verdicts import Origin
        from spamlogit.service.wiring import Wiring

        if user:
            common.require_journal("--user")
        wiring = Wiring(
            read_mail=read_mail if parses_html else read_without_layout,
            carries_traffic=True,
        )
        with (
            common.open_filter(common.model_file(), common.journal_path, wiring) as spam_filter,
            deadline(limits.MAIL_SECONDS),
        ):
            (verdict,) = spam_filter.judge_all([raw], [Origin.checked(user=user)])
        return verdict.headers(spam_headers=spam_headers)

    # Native code can crash or stall, and the kernel kills the largest process. The mail stays here.
    try:
        headers = in_child_process(lambda: verdict_headers(parses_html=True))
    except ChildDied as error:
        warn(f"the mail could not be read in full, so it is read without its layout: {error}")
        headers = in_child_process(lambda: verdict_headers(parses_html=False))
    mail.pass_on(headers)
