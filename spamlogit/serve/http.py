"""The HTTP API. aiohttp's low-level server is enough for six routes, and the quickest."""

import asyncio
import logging
import time
from functools import partial
from http import HTTPStatus
from importlib import resources

from aiohttp import http_exceptions, web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from spamlogit.base.labels import CLASS_NAMES
from spamlogit.report.output import Json, json_line
from spamlogit.report.predictions import explanation_json
from spamlogit.serve import limits
from spamlogit.serve.connections import Connection
from spamlogit.serve.errors import BadRequest, NotAllowed, Refusal, TooLarge, TooSlow, Unavailable
from spamlogit.serve.http_bodies import JSON, Body, WrongType, read_body
from spamlogit.serve.http_guard import Guard, NoToken
from spamlogit.serve.service import LARGE, Judged, Service

NAME = "http"
STATUSES: dict[type[Refusal], int] = {
    BadRequest: 400,
    NoToken: 401,
    NotAllowed: 403,
    TooSlow: 408,
    TooLarge: 413,
    WrongType: 415,
    Unavailable: 503,
}


class Http:
    def __init__(self, service: Service, guard: Guard) -> None:
        self._service, self._guard = service, guard
        self._routes = {
            "/v1/predict": ("POST", self._predict),
            "/v1/learn": ("POST", self._learn),
            "/v1/forget": ("POST", self._forget),
            "/health": ("GET", self._health),
            "/metrics": ("GET", self._metrics),
            "/openapi.json": ("GET", self._description),
        }
        silent = logging.Logger(NAME)  # aiohttp's log quotes a malformed request
        silent.disabled = True
        self._server = web.Server(
            self._answer,
            logger=silent,
            access_log=None,
            auto_decompress=False,
            max_line_size=limits.HEADER_LINE_BYTES,
            max_field_size=limits.HEADER_LINE_BYTES,
            max_headers=limits.HEADER_LINES,
        )

    def new_protocol(self) -> asyncio.Protocol:
        return self._server()

    def refusal(self, refusal: Refusal) -> bytes:
        status, body = HTTPStatus(STATUSES[type(refusal)]), json_line({"error": str(refusal)})
        self._service.metrics.count_request(NAME, status.value)
        return (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: {JSON}\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}"
        ).encode()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        started, connection = time.perf_counter(), Connection.of(request.transport)
        try:
            self._guard.check(request)
            method, route = self._routes.get(request.path, (None, None))
            if route is None:
                response = _error(404, "no such route; /openapi.json lists them")
            elif request.method == method or (request.method, method) == ("HEAD", "GET"):
                response = await route(request)
            else:
                response = _error(405, f"this route takes {method}")
                response.headers["Allow"] = str(method)
        except Refusal as refusal:
            response = _error(STATUSES[type(refusal)], str(refusal))
            if isinstance(refusal, NoToken):
                response.headers["WWW-Authenticate"] = "Bearer"
        except (ConnectionError, http_exceptions.HttpProcessingError, web.RequestPayloadError):
            response = _error(400, "the body is cut short or malformed")
        except Exception as error:
            response = _error(500, self._service.log.failure(error, "a request failed"))
        if connection:
            connection.await_next_request()
            if connection.is_last_request or not request.content.is_eof():
                response.force_close()
        self._service.metrics.count_request(NAME, response.status, time.perf_counter() - started)
        return response

    async def _predict(self, request: web.BaseRequest) -> web.Response:
        messages, explain = await _whole_body(request)
        explain = explain or (bool(request.query_string) and request.query.get("explain") == "true")
        judged = await self._service.judge(messages, explain=explain)
        if explain:
            return await self._service.run(partial(_results, judged), size=LARGE * len(messages))
        return _results(judged)

    async def _learn(self, request: web.BaseRequest) -> web.Response:
        self._service.check_may_learn()
        if len(labels := request.query.getall("as", [])) != 1 or labels[0] not in CLASS_NAMES:
            raise BadRequest("say what the messages are with ?as=spam or ?as=ham")
        return _json(await self._service.learn((await _whole_body(request)).messages, labels[0]))

    async def _forget(self, request: web.BaseRequest) -> web.Response:
        self._service.check_may_learn()
        return _json(await self._service.forget((await _whole_body(request)).messages))

    async def _health(self, request: web.BaseRequest) -> web.Response:
        return _json({"status": "ok", "model": self._service.live.in_use.model.id})

    async def _metrics(self, request: web.BaseRequest) -> web.Response:
        text = generate_latest(self._service.metrics.registry)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _description(self, request: web.BaseRequest) -> web.Response:
        description = resources.files(__package__).joinpath("openapi.json").read_bytes()
        return web.Response(body=description, content_type=JSON)


async def _whole_body(request: web.BaseRequest) -> Body:
    body = await read_body(request)
    if connection := Connection.of(request.transport):
        connection.begin_work()
    return body


def _results(judged: Judged) -> web.Response:
    results: list[Json] = []
    for verdict in judged.verdicts:
        results.append({"label": verdict.label, "probability": verdict.probability})
        if verdict.is_unfamiliar:
            results[-1]["unfamiliar"] = True
    for result, explanation in zip(results, judged.explanations, strict=False):
        result |= explanation_json(explanation)
    return _json({"model": judged.model.id, "results": results})


def _json(content: Json, status: int = 200) -> web.Response:
    return web.Response(body=json_line(content).encode(), status=status, content_type=JSON)


def _error(status: int, cause: str) -> web.Response:
    return _json({"error": cause}, status)
