"""What an HTTP request holds, and the JSON of an answer."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from aiohttp import web

from spamlogit.base.errors import SpamlogitError, quoted
from spamlogit.base.messages import Message, Sender
from spamlogit.report.output import Json, json_line
from spamlogit.serve import limits
from spamlogit.serve.intake import Intake, check_size
from spamlogit.serve.limits import BadRequest, Refusal, TooLarge
from spamlogit.service.verdicts import Origin, checked_name, with_sender

Route = Callable[[web.Request, Intake], Awaitable[web.Response]]

# A web page cannot send either of these to another site without asking it first.
JSON, MAIL = "application/json", "message/rfc822"
LISTS = "texts", "messages", "ids"
ORIGIN_KEYS = "author", "ref", "trap"
MOST_BYTES = {JSON: limits.JSON_BYTES, MAIL: limits.REQUEST_BYTES}


class WrongType(Refusal):
    pass


class Body(NamedTuple):
    messages: Sequence[Message] = ()
    origins: Sequence[Origin] = ()  # for each message, or for none
    ids: Sequence[int] = ()  # of recorded verdicts, in the place of messages
    explain: bool = False


async def read_body(request: web.Request, intake: Intake) -> Body:
    kind, data = await read_bytes(request, intake)
    return Body([data]) if kind == MAIL else _from_json(parsed(data))


async def read_bytes(request: web.Request, intake: Intake) -> tuple[str, bytes]:
    """Its type, and the body."""
    kind = request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind not in MOST_BYTES:
        raise WrongType(f"set Content-Type to {JSON}, or to {MAIL} for one raw mail")
    return kind, await read_up_to(MOST_BYTES[kind], request, intake)


async def read_up_to(most: int, request: web.Request, intake: Intake) -> bytes:
    if request.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise WrongType("send the body without a Content-Encoding")
    check_size(request.content_length or 0, most)
    if "Expect" in request.headers:  # curl waits for this before it sends a large body
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    content = request.content
    if content.is_eof() and content.total_bytes <= limits.SMALL_BODY_BYTES:
        return intake.small_body(content.read_nowait(), most=most)
    return await intake.body(content.iter_any(), declared=request.content_length, most=most)


def parsed(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is not UTF-8, or is nested too deep")
        raise BadRequest(f"the body is not valid JSON: {cause}") from error


def _from_json(fields: Any) -> Body:
    keys = [key for key in LISTS if key in fields] if isinstance(fields, dict) else []
    if len(keys) != 1 or not isinstance(items := fields[keys[0]], list):
        raise BadRequest(
            'give an object with a list of strings: {"texts": ["..."]}; '
            'or "messages" or "ids" in its place'
        )
    if len(items) > limits.TEXTS:
        raise TooLarge(f"there are more {keys[0]} than the limit of {limits.TEXTS:,}")
    if not isinstance(explain := fields.get("explain", False), bool):
        raise BadRequest('"explain" must be true or false')
    if len(fields) > 1 and (unknown := fields.keys() - {*keys, "explain"}):
        raise BadRequest(f'unknown key {quoted(min(unknown))}; there are "{keys[0]}" and "explain"')
    if keys == ["ids"]:
        return Body(ids=checked_ids(items))
    if keys == ["messages"]:
        pairs = [_message_in(item, place) for place, item in enumerate(items)]
        return Body([message for message, _ in pairs], [each for _, each in pairs], explain=explain)
    for place, text in enumerate(items):
        if not isinstance(text, str):
            raise BadRequest(f"texts[{place}] is not a string")
    return Body(items, explain=explain)


def checked_ids(items: object) -> list[int]:
    if not isinstance(items, list) or not all(type(id) is int and 0 < id < 2**62 for id in items):
        raise BadRequest('"ids" must be a list of whole numbers from 1')
    return items


def _message_in(item: object, place: int) -> tuple[Message, Origin]:
    optional = *ORIGIN_KEYS, *Sender._fields
    if not isinstance(item, dict) or "text" not in item or item.keys() - {"text", *optional}:
        names = ", ".join(f'"{key}"' for key in optional)
        raise BadRequest(f'messages[{place}] must have "text", and may have {names}')
    if not isinstance(item["text"], str):
        raise BadRequest(f"messages[{place}].text is not a string")
    try:
        message = with_sender(item["text"], **{key: item.get(key) for key in Sender._fields})
        return message, Origin.checked(**{key: item.get(key) for key in ORIGIN_KEYS})
    except SpamlogitError as error:
        raise BadRequest(f"messages[{place}]: {error}") from error


def name_in(request: web.Request, key: str) -> str | None:
    """Returns the name that the query gives for that key."""
    try:
        return checked_name(request.query.get(key), key) if request.query_string else None
    except SpamlogitError as error:
        raise BadRequest(str(error)) from error


def json_response(content: Json, status: int = 200) -> web.Response:
    return web.Response(body=json_line(content).encode(), status=status, content_type=JSON)
