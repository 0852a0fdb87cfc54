"""Starts the listeners, follows the model's file, and stops on a signal."""

import asyncio
import contextlib
import signal
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.serve.addresses import Endpoint, endpoint_of, listening, name_of, networks_of
from spamlogit.serve.connections import Listener
from spamlogit.serve.http import Http
from spamlogit.serve.http_guard import Guard
from spamlogit.serve.service import Service
from spamlogit.serve.spamd import Spamd

DEFAULT_HTTP = "127.0.0.1:8025"


@dataclass(kw_only=True)
class Server:
    """It is checked as it is made."""

    http: str | None
    spamd: str | None
    allow: Sequence[str]
    token: str | None

    def __post_init__(self) -> None:
        self._allowed = networks_of(self.allow)
        self._endpoints: dict[str, Endpoint] = {}
        if self.http is not None or self.spamd is None:
            typed = DEFAULT_HTTP if self.http is None else self.http
            self._endpoints["http"] = endpoint_of("http", typed, may_be_path=False)
        if self.spamd is not None:
            self._endpoints["spamd"] = endpoint_of("spamd", self.spamd, may_be_path=True)
        for name, endpoint in self._endpoints.items():
            if not (endpoint.is_local or self._allowed or (name == "http" and self.token)):
                raise SpamlogitError(
                    f"{endpoint.asked}: other machines can reach that address; say which may "
                    f"connect with {parameter('allow', 'CIDR')}"
                    + ", or set SPAMLOGIT_TOKEN"
                    * (name == "http")
                )

    def run(self, service: Service) -> int:
        """Returns the signal that stopped it."""
        with contextlib.ExitStack() as stack:
            sockets = {
                name: stack.enter_context(listening(endpoint))
                for name, endpoint in self._endpoints.items()
            }
            return asyncio.run(self._serve(service, sockets))

    async def _serve(self, service: Service, sockets: dict[str, socket.socket]) -> int:
        loop, stop, signals = asyncio.get_running_loop(), asyncio.Event(), []

        def on_signal(number: int) -> None:
            signals.append(number)
            stop.set()

        for number in signal.SIGTERM, signal.SIGINT:
            loop.add_signal_handler(number, on_signal, number)
        loop.add_signal_handler(signal.SIGHUP, lambda: service.live.reload(force=True))
        loop.set_exception_handler(
            lambda _, context: service.log.failure(
                context.get("exception") or RuntimeError(), "a connection was dropped"
            )
        )
        follower = asyncio.create_task(service.live.follow())
        serving = []
        for name, listener in sockets.items():
            serving.append(self._listener(name, service).serve(listener, stop))
            where = f"http://{name_of(listener)}" if name == "http" else name_of(listener)
            service.log.notice(f"{name}: listening on {where}")
        service.log.notice(f"model {service.live.in_use.model.id} is in use")
        await asyncio.gather(*serving)
        follower.cancel()
        service.log.notice("stopped")
        return signals[0]

    def _listener(self, name: str, service: Service) -> Listener:
        if name == "spamd":
            listener = Listener(Spamd(service), allowed=self._allowed)
        else:
            guard = Guard(token=self.token, host=self._endpoints[name].host)
            is_open = self.token and not self._allowed
            listener = Listener(Http(service, guard), allowed=None if is_open else self._allowed)
        service.metrics.connections.labels(name).set_function(lambda: len(listener.admitted))
        return listener
