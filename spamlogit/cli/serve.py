"""`spamlogit serve`."""

import os
import signal
from typing import Annotated

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.needs import require_unix
from spamlogit.cli import flags, process
from spamlogit.cli.common import Judging
from spamlogit.cli.teaching import file_to_teach

EXAMPLES = """
spamlogit serve
spamlogit serve --spamd 127.0.0.1:7830 -m mail.joblib --allow-learn
spamlogit serve --allow-learn --journal site.db --refit-every 24h
spamlogit serve --http 10.0.0.5:8025 --allow 10.0.0.0/24
"""


def command(
    *,
    http: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="The JSON API. With no listener: 127.0.0.1:8025."),
    ] = None,
    spamd: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="For spamc and Exim: HOST:PORT, or a socket's path."),
    ] = None,
    akismet: Annotated[
        bool, typer.Option("--akismet", help="Add Akismet's API. Its key is $SPAMLOGIT_TOKEN.")
    ] = False,
    allow_learn: Annotated[
        bool, typer.Option("--allow-learn", help="Let clients correct the model.")
    ] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="CIDR", help="Who may connect besides loopback. Repeatable."),
    ] = None,
    common: Judging,
    refit_every: Annotated[
        str | None, typer.Option(metavar="AGE", help="Run `refit` this often, as 24h.")
    ] = None,
    per_user: Annotated[
        bool, typer.Option("--per-user", help="A lesson that names a user is theirs alone.")
    ] = False,
    agree: flags.Agree = None,
) -> None:
    """Answer a mail server or a web back end, until stopped.

    With $SPAMLOGIT_TOKEN set, the /v1/ routes need it as a bearer token. Those that show
    the journal need $SPAMLOGIT_ADMIN_TOKEN, which is generated and printed if it is not set.
    """
    require_unix("`serve`", "Unix signals and processes")
    from spamlogit.serve.follower import Duties
    from spamlogit.serve.log import Log
    from spamlogit.serve.server import Server
    from spamlogit.service.readers import MailReaders
    from spamlogit.service.wiring import Wiring

    if (token := os.environ.get("SPAMLOGIT_TOKEN")) is not None and not token.strip():
        raise SpamlogitError("SPAMLOGIT_TOKEN is empty; give it a value, or unset it to need none")
    for flag, is_given in ("--per-user", per_user), ("--refit-every", refit_every):
        if is_given:
            common.require_journal(flag)
    period = None if refit_every is None else times.age_of(refit_every, "refit_every")
    server = Server(
        http=http,
        spamd=spamd,
        allow=allow or [],
        token=token and token.strip(),
        admin_token=os.environ.get("SPAMLOGIT_ADMIN_TOKEN", "").strip() or None,
        has_akismet=akismet,
    )
    begins_as_starter = bool(common.journal_path and allow_learn)
    file = (
        file_to_teach(common, None, may_start=True)
        if begins_as_starter
        else common.model_file(or_starter=True)
    )
    log, readers = Log(common.notify), MailReaders()
    wiring = Wiring(
        read_mail=readers.read,
        records="in the background",
        retrains=False,
        fits_later=True,
        carries_traffic=True,
        is_per_user=per_user,
        on_trouble=log.journal_trouble,
    )
    with common.open_filter(file, common.journal_path, wiring, agree=agree) as spam_filter:
        if allow_learn:
            spam_filter.check_can_learn()
        if period is not None:
            file.check_can_change()
        if begins_as_starter and file.is_missing:
            with file.turn():
                file.change(lambda starter: (starter, None))
        if spamd is not None or spam_filter.model.info["mail"]:
            readers.start()
        process.favour_short_requests()
        duties = Duties(may_learn=allow_learn, refit_every=period, expects_mail=spamd is not None)
        stopped_by = server.run(spam_filter, file, duties, log)
    if stopped_by == signal.SIGINT:
        raise KeyboardInterrupt
