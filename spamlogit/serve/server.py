"""Starts the listeners, follows the model's file, and stops on a signal."""

import asyncio
import contextlib
import os
import secrets
import signal
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.report.output import tell
from spamlogit.serve.addresses import Endpoint, endpoint_of, listening, name_of, networks_of
from spamlogit.serve.connections import Listener, connection_limit
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.follower import Duties
from spamlogit.serve.http import Http
from spamlogit.serve.http_guard import Guard
from spamlogit.serve.log import Log
from spamlogit.serve.spamd import Spamd
from spamlogit.service.filter import Filter
from spamlogit.service.model_file import ModelFile

DEFAULT_HTTP = "127.0.0.1:8025"
RETRAINING_SECONDS = 20


@dataclass(kw_only=True)
class Server:
    """It is checked as it is made."""

    http: str | None
    spamd: str | None
    allow: Sequence[str]
    token: str | None
    admin_token: str | None
    has_akismet: bool

    def __post_init__(self) -> None:
        if self.has_akismet and not self.token:
            raise SpamlogitError(
                f"{parameter('akismet')} needs SPAMLOGIT_TOKEN as its API key, since any web page "
                "can post a form"
            )
        self._allowed = networks_of(self.allow)
        self._endpoints: dict[str, Endpoint] = {}
        if self.http is not None or self.spamd is None or self.has_akismet:
            typed = DEFAULT_HTTP if self.http is None else self.http
            self._endpoints["http"] = endpoint_of("http", typed, may_be_path=False)
        if self.spamd is not None:
            self._endpoints["spamd"] = endpoint_of("spamd", self.spamd, may_be_path=True)
        for name, endpoint in self._endpoints.items():
            if not (endpoint.is_local or self._allowed or (name == "http" and self.token)):
                or_token = ", or set SPAMLOGIT_TOKEN" if name == "http" else ""
                raise SpamlogitError(
                    f"{endpoint.asked}: other machines can reach that address; say which may "
                    f"connect with {parameter('allow', 'CIDR')}{or_token}"
                )

    def run(self, spam_filter: Filter, file: ModelFile, duties: Duties, log: Log) -> int:
        """Returns the signal that stopped it."""
        self._connections = connection_limit(len(self._endpoints))
        dispatcher = Dispatcher(spam_filter, file, duties, log, connections=self._connections)
        with contextlib.ExitStack() as stack:
            sockets = {
                name: stack.enter_context(listening(endpoint))
                for name, endpoint in self._endpoints.items()
            }
            return asyncio.run(self._serve(dispatcher, sockets))

    async def _serve(self, dispatcher: Dispatcher, sockets: dict[str, socket.socket]) -> int:
        loop, stop, signals = asyncio.get_running_loop(), asyncio.Event(), []
        log = dispatcher.log

        def on_signal(number: int) -> None:
            signals.append(number)
            dispatcher.stop_waiting()
            stop.set()

        for number in signal.SIGTERM, signal.SIGINT:
            loop.add_signal_handler(number, on_signal, number)
        loop.add_signal_handler(signal.SIGHUP, lambda: dispatcher.follower.reload(is_asked=True))
        loop.set_exception_handler(
            lambda _, context: log.failure(
                context.get("exception") or RuntimeError(), "a connection was dropped"
            )
        )
        chores = []
        if refitter := dispatcher.refitter:
            chores.append(
                asyncio.create_task(refitter.keep_up(period=dispatcher.duties.refit_every))
            )
            if dispatcher.duties.may_learn:
                chores.append(asyncio.create_task(refitter.follow_traffic()))
            # A kill may have cut an undo short. Traffic waits for the rest of it, but not long.
            retraining = asyncio.create_task(refitter.retrain_if_needed())
            chores.append(retraining)
            await asyncio.wait([retraining], timeout=RETRAINING_SECONDS)
        is_token_made_up = dispatcher.filter.journal_store is not None and self.admin_token is None
        if is_token_made_up:
            self.admin_token = secrets.token_urlsafe(24)
        serving = []
        for name, listener in sockets.items():
            serving.append((await self._listener(name, dispatcher)).serve(listener, stop))
            where = f"http://{name_of(listener)}" if name == "http" else name_of(listener)
            log.notice(f"{name}: listening on {where}")
            if name == "http" and is_token_made_up:  # even under --quiet, or nobody would know it
                tell(f"the review page is at {where}/?token={self.admin_token}")
            elif name == "http" and dispatcher.filter.journal_store:
                log.notice(f"the review page is at {where}/")
        log.notice(f"model {dispatcher.filter.model.id} is in use")
        chores.append(asyncio.create_task(dispatcher.follower.follow()))
        _tell_systemd_it_is_ready()
        await asyncio.gather(*serving)
        for chore in chores:
            chore.cancel()
        log.notice("stopped")
        return signals[0]

    async def _listener(self, name: str, dispatcher: Dispatcher) -> Listener:
        if name == "spamd":
            listener = Listener(Spamd(dispatcher), allowed=self._allowed, most=self._connections)
        else:
            host = self._endpoints[name].host
            guard = Guard(token=self.token, admin_token=self.admin_token, host=host)
            http = Http(dispatcher, guard, has_akismet=self.has_akismet)
            await http.start()
            allowed = None if self.token and not self._allowed else self._allowed
            listener = Listener(http, allowed=allowed, most=self._connections)
        dispatcher.metrics.connections.labels(name).set_function(lambda: len(listener.admitted))
        return listener


def _tell_systemd_it_is_ready() -> None:
    """Under `Type=notify`, the mail server is started only after this. See sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with (
            contextlib.suppress(OSError),
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender,
        ):
            sender.sendto(b"READY=1", f"\0{address[1:]}" if address[0] == "@" else address)
