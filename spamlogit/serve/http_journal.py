"""The routes that show the journal, `undo` and `purge`. They take the commands' options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from datetime import UTC, tzinfo
from functools import partial

from aiohttp import web

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, quoted
from spamlogit.journal import lessons, verdicts
from spamlogit.journal.erasure import Target
from spamlogit.journal.journal import Journal
from spamlogit.journal.search import terms_in
from spamlogit.model.cutoffs import LABELS
from spamlogit.report.journal import (
    explained_json,
    lesson_json,
    offer_json,
    purge_json,
    verdict_json,
)
from spamlogit.report.output import Json
from spamlogit.serve import limits
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_bodies import MAIL, checked_ids, json_response, parsed, read_bytes
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import BadRequest
from spamlogit.service import history
from spamlogit.service.purge import would_purge
from spamlogit.sources.decoding import repaired

LESSONS_IN_ANSWER = 1_000
PAGING = "since", "limit", "after", "before"
HISTORY_PARAMETERS = "words", "label", "user", "author", "ref", *PAGING, "queue", "id", "raw"
# A browser must neither keep a message, nor take it for a page.
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Parameters:
    """A misspelt one is refused, or else `undo` would take back more than was meant."""

    def __init__(
        self, given: Mapping[str, object], known: Sequence[str], zone: tzinfo = UTC
    ) -> None:
        self._zone = zone
        if unknown := given.keys() - set(known):
            raise BadRequest(
                f"unknown parameter {quoted(min(unknown))}; there are {', '.join(known)}"
            )
        self._given = {
            key: repaired(str(value)) for key, value in given.items() if value is not None
        }

    def text(self, key: str) -> str | None:
        return self._given.get(key)

    def is_set(self, key: str) -> bool:
        return self._given.get(key, "false").lower() not in ("false", "0")

    def number(self, key: str) -> int | None:
        if (typed := self.text(key)) is not None and not re.fullmatch("[0-9]{1,18}", typed):
            raise BadRequest(f"{key} must be a whole number")
        return None if typed is None else int(typed)

    def limit(self, default: int) -> int:
        limit = self.number("limit")
        if limit is not None and not 1 <= limit <= limits.TEXTS:
            raise BadRequest(f"limit must be from 1 to {limits.TEXTS:,}; page with `before`")
        return limit or default

    def moment(self, key: str) -> int | None:
        try:
            return (
                None
                if (typed := self.text(key)) is None
                else times.moment_of(typed, key, self._zone)
            )
        except SpamlogitError as error:
            raise BadRequest(str(error).removeprefix("--")) from error

    def search(self) -> verdicts.Search:
        if self.text("label") not in (None, *LABELS):
            raise BadRequest(f"label must be one of {', '.join(LABELS)}")
        if self.is_set("queue") and self.text("words"):
            raise BadRequest("the queue takes no words to search for")
        return verdicts.Search(
            words=terms_in(self.text("words") or ""),
            label=self.text("label"),
            user=self.text("user"),
            author=self.text("author"),
            ref=self.text("ref"),
            since=self.moment("since"),
            after=self.number("after"),
            before=self.number("before"),
            limit=self.limit(50),
        )

    def choice(self, usual_limit: int) -> lessons.Choice:
        return lessons.Choice(
            by=self.text("by"),
            user=self.text("user"),
            since=self.moment("since"),
            after=self.number("after"),
            before=self.number("before"),
            limit=self.limit(usual_limit),
        )


class JournalRoutes:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    async def history(self, request: web.Request, intake: Intake) -> web.Response:
        given = Parameters(request.query, HISTORY_PARAMETERS)
        if (id := given.number("id")) is not None:
            show = original if given.is_set("raw") else _one
            return await self._dispatcher.read_journal(lambda journal: show(journal, id))
        search = given.search()

        def answer(journal: Journal) -> web.Response:
            if given.is_set("queue"):
                return _results(list(map(offer_json, history.queue(journal, search))))
            return _results(list(map(verdict_json, history.verdicts_in(journal, search))))

        return await self._dispatcher.read_journal(answer)

    async def lessons(self, request: web.Request, intake: Intake) -> web.Response:
        given = Parameters(request.query, ["by", "user", *PAGING])
        choice = given.choice(LESSONS_IN_ANSWER)

        found = await self._dispatcher.read_journal(partial(history.lessons_in, choice=choice))
        return _results(list(map(lesson_json, found)))

    async def undo(self, request: web.Request, intake: Intake) -> web.Response:
        """Its parameters may stand in the query, or in a JSON body."""
        self._dispatcher.check_may_learn()
        fields = await _fields_of(request, intake, example='{"ids": [17]}')
        given = Parameters({**request.query, **fields}, ["ids", "id", "by", "user", "since"])
        ids = _ids_in(request, fields)
        choice = lessons.Choice(
            ids=ids if ids or "ids" in fields else None,
            by=given.text("by"),
            user=given.text("user"),
            since=given.moment("since"),
        )
        if choice == lessons.Choice():
            raise BadRequest("say which lessons: give ids, by or since")
        return json_response({"undone": await self._dispatcher.undo(choice)})

    async def purge(self, request: web.Request, intake: Intake) -> web.Response:
        """Its parameters may stand in the query, or in a JSON body."""
        fields = await _fields_of(request, intake, example='{"author": "kim"}')
        known = ["before", "user", "author", "id", "dry_run"]
        given = Parameters({**request.query, **fields}, known)
        target = Target(
            before=given.moment("before"),
            user=given.text("user"),
            author=given.text("author"),
            id=given.number("id"),
        )
        if not any(astuple(target)):
            raise BadRequest("say which messages: give before, user, author or id")
        if given.is_set("dry_run"):
            purged = await self._dispatcher.read_journal(partial(would_purge, target=target))
        else:
            purged = await self._dispatcher.purge(target)
        return json_response(purge_json(purged))


async def _fields_of(request: web.Request, intake: Intake, *, example: str) -> Json:
    fields = parsed((await read_bytes(request, intake))[1]) if request.can_read_body else {}
    if not isinstance(fields, dict):
        raise BadRequest(f"give an object, such as {example}")
    return fields


def _ids_in(request: web.Request, fields: Json) -> list[int]:
    typed = ",".join([*request.query.getall("id", []), *request.query.getall("ids", [])])
    single = [
        int(id) if re.fullmatch("[0-9]{1,18}", id) else id for id in typed.split(",") if typed
    ]
    if "id" in fields:
        single.append(fields["id"])
    return checked_ids(fields.get("ids", [])) + checked_ids(single)


def original(journal: Journal, id: int) -> web.Response:
    """Returns the message as it came, to be saved and never shown."""
    _, message = history.verdict_with_message(journal, id)
    name = f"{id}.eml" if isinstance(message, bytes) else f"{id}.txt"
    headers = PRIVATE | {"Content-Disposition": f'attachment; filename="{name}"'}
    if isinstance(message, bytes):
        return web.Response(body=message, content_type=MAIL, headers=headers)
    return web.Response(text=str(message), headers=headers)


def _one(journal: Journal, id: int) -> web.Response:
    entry, _ = history.verdict_with_message(journal, id)
    return _results([explained_json(entry, history.reasons_then(journal, entry))])


def _results(results: list[Json]) -> web.Response:
    response = json_response({"results": results})
    response.headers.update(PRIVATE)
    return response
