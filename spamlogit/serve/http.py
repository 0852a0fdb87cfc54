"""The HTTP API."""

import asyncio
import contextlib
import logging
import time
from http import HTTPStatus
from importlib import resources

from aiohttp import http_exceptions, web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from spamlogit.base.labels import CLASS_NAMES
from spamlogit.model.enough_mail import ENOUGH
from spamlogit.model.lesson import Lesson
from spamlogit.report.output import Json, json_line
from spamlogit.report.predictions import explanation_json, rule_json
from spamlogit.serve import limits
from spamlogit.serve.connections import Connection
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_bodies import JSON, Route, WrongType, json_response, name_in, read_body
from spamlogit.serve.http_guard import Access, Guard, NoToken
from spamlogit.serve.http_journal import JournalRoutes
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import (
    BadRequest,
    NotAllowed,
    NotFound,
    Refusal,
    TooLarge,
    TooSlow,
    Unavailable,
)
from spamlogit.service.verdicts import NO_ORIGIN, Verdict

NAME = "http"
STATUSES: dict[type[Refusal], int] = {
    BadRequest: 400,
    NoToken: 401,
    NotAllowed: 403,
    NotFound: 404,
    TooSlow: 408,
    TooLarge: 413,
    WrongType: 415,
    Unavailable: 503,
}


class Http:
    def __init__(self, dispatcher: Dispatcher, guard: Guard, *, has_akismet: bool) -> None:
        self._dispatcher, self._guard = dispatcher, guard
        self._app = web.Application(middlewares=[self._with_json_for_no_route])
        self._add("POST", "/v1/predict", self._predict)
        self._add("POST", "/v1/learn", self._learn)
        self._add("POST", "/v1/forget", self._forget)
        journal = JournalRoutes(dispatcher)
        self._add("GET", "/v1/history", journal.history, Access.ADMINISTRATORS)
        self._add("GET", "/v1/lessons", journal.lessons, Access.ADMINISTRATORS)
        self._add("POST", "/v1/undo", journal.undo, Access.ADMINISTRATORS)
        self._add("POST", "/v1/purge", journal.purge, Access.ADMINISTRATORS)
        self._add("GET", "/health", self._health, access=Access.PUBLIC)
        self._add("GET", "/metrics", self._metrics, access=Access.PUBLIC)
        self._add("GET", "/openapi.json", self._description, access=Access.PUBLIC)
        if dispatcher.filter.journal_store:
            from spamlogit.serve.page.routes import Page

            for method, path, route in Page(dispatcher, guard).routes():
                self._add(method, path, route, Access.BY_ITS_OWN_CHECK)
        if has_akismet:
            from spamlogit.serve.akismet import Akismet

            for method, path, route in Akismet(dispatcher, guard).routes():
                self._add(method, path, route, Access.BY_ITS_OWN_CHECK)

    async def start(self) -> None:
        silent = logging.Logger(NAME)  # aiohttp's log quotes a malformed request
        silent.disabled = True
        runner = web.AppRunner(
            self._app,
            logger=silent,
            access_log=None,
            auto_decompress=False,
            max_line_size=limits.HEADER_LINE_BYTES,
            max_field_size=limits.HEADER_LINE_BYTES,
            max_headers=limits.HEADER_LINES,
        )
        await runner.setup()
        assert runner.server
        self._server = runner.server

    def new_protocol(self) -> asyncio.Protocol:
        return self._server()

    def refusal(self, refusal: Refusal, request: bytes = b"") -> bytes:
        status, body = HTTPStatus(STATUSES[type(refusal)]), json_line({"error": str(refusal)})
        self._dispatcher.metrics.count_request(NAME, status.value)
        return (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: {JSON}\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}"
        ).encode()

    def _add(self, method: str, path: str, route: Route, access: Access = Access.CLIENTS) -> None:
        """A route needs the token unless it says otherwise."""

        async def handler(request: web.Request) -> web.Response:
            return await self._answer(request, route, access)

        self._app.add_routes([web.route(method, path, handler, expect_handler=_not_yet)])

    @web.middleware
    async def _with_json_for_no_route(
        self, request: web.Request, handler: Handler
    ) -> web.StreamResponse:
        if request.match_info.http_exception is None:
            return await handler(request)
        return await self._answer(request, _no_route, Access.CLIENTS)

    async def _answer(self, request: web.Request, route: Route, access: Access) -> web.Response:
        started, connection = time.perf_counter(), Connection.of(request.transport)
        if connection is None:
            return _error(400, "the client has gone")
        connection.begin_request()
        if not request.body_exists:
            connection.begin_work()
        intake = Intake(self._dispatcher.room, connection)
        try:
            response = await self._response(request, route, intake, access)
            connection.await_next_request()
            if connection.is_last_request or not request.content.is_eof():
                response.force_close()
            seconds = time.perf_counter() - started
            self._dispatcher.metrics.count_request(NAME, response.status, seconds)
            if intake.held:  # its answer may be as large, so the room is held until that is sent
                with contextlib.suppress(ConnectionError):
                    await response.prepare(request)
                    await response.write_eof()
        finally:
            intake.release()
        return response

    async def _response(
        self, request: web.Request, route: Route, intake: Intake, access: Access
    ) -> web.Response:
        try:
            self._guard.check(request, access)
            return await route(request, intake)
        except Refusal as refusal:
            response = _error(STATUSES[type(refusal)], str(refusal))
            if isinstance(refusal, NoToken):
                response.headers["WWW-Authenticate"] = "Bearer"
            return response
        except (ConnectionError, http_exceptions.HttpProcessingError, web.RequestPayloadError):
            return _error(400, "the body is incomplete or malformed")
        except Exception as error:
            return _error(500, self._dispatcher.log.failure(error, "a request failed"))

    async def _predict(self, request: web.Request, intake: Intake) -> web.Response:
        messages, origins, ids, explain = await read_body(request, intake)
        if ids:
            raise BadRequest('"ids" are for lessons; give "texts" or "messages"')
        if user := name_in(request, "user"):
            origins = [
                origin._replace(user=user) for origin in origins or [NO_ORIGIN] * len(messages)
            ]
        explain = explain or (bool(request.query_string) and request.query.get("explain") == "true")
        return await self._dispatcher.judge(
            messages, self._results, origins=origins, explain=explain
        )

    def _results(self, verdicts: list[Verdict]) -> web.Response:
        has_ids = self._dispatcher.filter.journal_store is not None
        model = verdicts[0].model if verdicts else self._dispatcher.filter.model.id
        return json_response(
            {"model": model, "results": [_result(verdict, has_ids) for verdict in verdicts]}
        )

    async def _learn(self, request: web.Request, intake: Intake) -> web.Response:
        self._dispatcher.check_may_learn()
        if len(labels := request.query.getall("as", [])) != 1 or labels[0] not in CLASS_NAMES:
            raise BadRequest("say what the messages are with ?as=spam or ?as=ham")
        body, is_spam = await read_body(request, intake), labels[0] == "spam"
        by, user = _teacher_and_user(request)
        if body.ids:
            return json_response(
                await self._dispatcher.correct(body.ids, is_spam=is_spam, by=by, user=user)
            )
        origins = body.origins or [NO_ORIGIN] * len(body.messages)
        given = [
            Lesson(message, is_spam, origin.author, origin.ref)
            for message, origin in zip(body.messages, origins, strict=True)
        ]
        return json_response(await self._dispatcher.learn(given, by=by, user=user))

    async def _forget(self, request: web.Request, intake: Intake) -> web.Response:
        self._dispatcher.check_may_learn()
        body = await read_body(request, intake)
        by, user = _teacher_and_user(request)
        return json_response(
            await self._dispatcher.forget(body.messages, ids=body.ids, by=by, user=user)
        )

    async def _health(self, request: web.Request, intake: Intake) -> web.Response:
        """Always 200: a server that cannot learn or reload still gives verdicts."""
        health: Json = {"status": "ok", "model": self._dispatcher.filter.model.id}
        if problems := self._dispatcher.follower.problems:
            health |= {"status": "degraded", "problems": problems}
        if source := self._dispatcher.filter.model.lessons.fit_source:
            health["fitted_to"] = {"lessons": source.lessons, "messages": source.messages}
        if counts := self._dispatcher.follower.warming_up:
            needed = {"spam_needed": ENOUGH.spam, "ham_needed": ENOUGH.ham}
            health["warming_up"] = counts._asdict() | needed
        return json_response(health)

    async def _metrics(self, request: web.Request, intake: Intake) -> web.Response:
        text = generate_latest(self._dispatcher.metrics.registry)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _description(self, request: web.Request, intake: Intake) -> web.Response:
        description = resources.files(__package__).joinpath("openapi.json").read_bytes()
        return web.Response(body=description, content_type=JSON)


async def _not_yet(request: web.Request) -> None:
    """`read_body` answers an `Expect`, once it knows that the body is wanted."""


async def _no_route(request: web.Request, intake: Intake) -> web.Response:
    refusal = request.match_info.http_exception
    if not isinstance(refusal, web.HTTPMethodNotAllowed):
        return _error(404, "no such route; /openapi.json lists them")
    methods = ", ".join(sorted(refusal.allowed_methods))
    response = _error(405, f"this route takes {methods}")
    response.headers["Allow"] = methods
    return response


def _teacher_and_user(request: web.Request) -> tuple[str | None, str | None]:
    """An empty user is passed on as it is, so that it cannot pass for everyone."""
    return name_in(request, "by"), name_in(request, "user") or request.query.get("user")


def _result(verdict: Verdict, has_id: bool) -> Json:
    result: Json = {
        "label": verdict.label,
        "probability": verdict.probability,
        "rule": verdict.rule,
    }
    if has_id:
        result["id"] = verdict.id
    if verdict.is_unfamiliar:
        result["unfamiliar"] = True
    result |= rule_json(verdict.entry, verdict.note if verdict.explanation else None)
    return result | explanation_json(verdict.explanation) if verdict.explanation else result


def _error(status: int, cause: str) -> web.Response:
    return json_response({"error": cause}, status)
