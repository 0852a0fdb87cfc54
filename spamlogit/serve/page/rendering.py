"""Turns a screen's facts into a page, on which a message can only ever be text."""

import base64
import hashlib
import math
import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from aiohttp import web
from markupsafe import Markup

from spamlogit.base import times
from spamlogit.base.errors import counted
from spamlogit.model.explanation import Explanation
from spamlogit.report.journal import summary_of
from spamlogit.report.output import printable, reason_text, shortened

SCRIPTS = "page.js", "outbox.js", "queue.js"
SHOWN_CHARS, COLOURED_WORDS = 20_000, 60
# Arabic and Hebrew text has marks of direction, which browsers obey. An isolate becomes an
# embedding, or its end could close the element's own. An override reverses letters, so is escaped.
_DIRECTION_MARKS = re.compile("[\u202a-\u202c\u2066-\u2069]")
_AS_SHOWN = str.maketrans("\t\u2066\u2067\u2069", " \u202a\u202b\u202c", "\u2068")
_SHOWN_AS_THEY_ARE = re.compile("([\n\u202a-\u202c])")


class Run(NamedTuple):
    """A stretch of a message, and the weight that it had."""

    text: str
    weight: float = 0.0

    @property
    def tone(self) -> str:
        if abs(self.weight) < 0.15:
            return ""
        return ("spam" if self.weight > 0 else "ham") + (" strong" if abs(self.weight) >= 1 else "")


def runs_of(text: str, explanation: Explanation | None) -> Iterator[Run]:
    weights = dict(explanation.reasons[:COLOURED_WORDS]) if explanation else {}
    words = "|".join(map(re.escape, sorted(filter(None, weights), key=len, reverse=True)))
    # Not inside a longer Latin word. Other scripts may have no spaces between theirs.
    pattern = f"(?<![a-zA-Z0-9])({words or '(?!)'})(?![a-zA-Z0-9])"
    for place, piece in enumerate(re.split(pattern, text[:SHOWN_CHARS])):
        yield Run(piece, weights[piece] if place % 2 else 0.0)
    if len(text) > SHOWN_CHARS:
        yield Run(" …")


def _as_text(value: object) -> object:
    """For every value that a template prints: a control character becomes its escape."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return "" if value is None else value
    pieces = _SHOWN_AS_THEY_ARE.split(value.translate(_AS_SHOWN).replace("\r\n", "\n"))
    return "".join(piece if place % 2 else printable(piece) for place, piece in enumerate(pieces))


def _ago(moment: int) -> str:
    age = times.now() - moment
    for unit, name in (times.DAY, "day"), (times.HOUR, "hour"), (times.MINUTE, "minute"):
        if age >= unit:
            return f"{counted(age // unit, name)} ago"
    return "just now"


def _sentence(cause: str) -> str:
    return f"{cause[:1].upper()}{cause[1:]}."


def _scale(most: float) -> float:
    """Returns the round number at which an axis ends, to hold values up to that."""
    power = 10.0 ** math.floor(math.log10(most)) if most > 0 else 1.0
    return next(step * power for step in (1, 2, 5, 10) if step * power >= most)


def _link(screen: str, **parameters: object) -> str:
    """Relative, so that it holds under any path."""
    given = {name: value for name, value in parameters.items() if value}
    return f"{screen}?{urlencode(given)}" if given else screen


def _source_of(asset: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()}'"


class Renderer:
    """The style and the script stand in each page, so nothing is served before the sign-in."""

    def __init__(self) -> None:
        folder = resources.files("spamlogit.serve.page")
        style = (folder / "page.css").read_text("utf-8")
        script = "\n".join((folder / name).read_text("utf-8") for name in SCRIPTS)
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("spamlogit.serve.page"),
            autoescape=True,
            finalize=_as_text,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            style=Markup(style), script=Markup(script), link=_link, runs_of=runs_of, scale=_scale
        )
        self._templates.filters.update(
            ago=_ago,
            iso=times.iso,
            local=times.local,
            counted=counted,
            summary=summary_of,
            short=shortened,
            reason=lambda text: reason_text(_DIRECTION_MARKS.sub("", text)),
            sentence=_sentence,
        )
        self.headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; style-src {_source_of(style)}; "
                f"script-src {_source_of(script)}; form-action 'self'; base-uri 'none'; "
                "connect-src 'self'; frame-ancestors 'none'"
            ),
            "X-Frame-Options": "DENY",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }

    def page(self, screen: str, facts: dict[str, object], status: int = 200) -> web.Response:
        html = self._templates.get_template(f"{screen}.html").render(facts, screen=screen)
        return web.Response(
            text=html, status=status, content_type="text/html", headers=self.headers
        )

    def fragment(self, template: str, facts: dict[str, object]) -> str:
        return self._templates.get_template(f"{template}.html").render(facts)

    def json(self, content: dict[str, object]) -> web.Response:
        return web.json_response(content, headers=self.headers)

    def redirect(self, address: str) -> web.Response:
        return web.Response(status=303, headers=self.headers | {"Location": address})
