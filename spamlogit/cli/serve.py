"""`spamlogit serve`."""

import os
import signal
from typing import Annotated

import typer

from spamlogit.base.errors import warn
from spamlogit.cli import flags, process
from spamlogit.cli.common import Common
from spamlogit.cli.names import in_flags

EXAMPLES = """
spamlogit serve
spamlogit serve --spamd 127.0.0.1:7830 -m mail.joblib --allow-learn
spamlogit serve --http 10.0.0.5:8025 --allow 10.0.0.0/24
"""


def command(
    http: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="The JSON API. With no listener: 127.0.0.1:8025."),
    ] = None,
    spamd: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="For spamc and Exim: HOST:PORT, or a socket's path."),
    ] = None,
    allow_learn: Annotated[
        bool, typer.Option("--allow-learn", help="Let clients correct the model.")
    ] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="CIDR", help="Who may connect besides loopback. Repeatable."),
    ] = None,
    threshold: flags.Threshold = None,
    review: flags.Review = None,
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
) -> None:
    """Answer a mail server or a web back end, until stopped.

    With $SPAMLOGIT_TOKEN set, the /v1/ routes need it as a bearer token.
    """
    from spamlogit.model.shared_file import SharedFile
    from spamlogit.serve.live_model import LiveModel
    from spamlogit.serve.log import Log
    from spamlogit.serve.metrics import Metrics
    from spamlogit.serve.server import Server
    from spamlogit.serve.service import Service

    common = Common(model, quiet)
    if (token := os.environ.get("SPAMLOGIT_TOKEN")) is not None and not token.strip():
        warn("SPAMLOGIT_TOKEN is empty, so no token is asked for")
    server = Server(http=http, spamd=spamd, allow=allow or [], token=(token or "").strip() or None)
    loaded = common.load_model(or_starter=True)
    if allow_learn:
        loaded.check_can_learn()
        SharedFile(common.model_path).check_can_change()
    log, metrics = Log(common.notify, in_flags), Metrics()
    live = LiveModel(
        common.model_path, loaded, threshold=threshold, review=review, log=log, metrics=metrics
    )
    process.favour_short_requests()
    if server.run(Service(live, may_learn=allow_learn, log=log, metrics=metrics)) == signal.SIGINT:
        raise KeyboardInterrupt
