"""The page's addresses, and the sign-in that stands before all of them."""

import asyncio
import contextlib
import hmac
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from urllib.parse import urlencode

from aiohttp import web

from spamlogit.journal import lessons
from spamlogit.journal.journal import Journal
from spamlogit.serve import limits
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_bodies import Route
from spamlogit.serve.http_guard import Guard
from spamlogit.serve.http_journal import Parameters, original
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import BadRequest, NotFound, Refusal
from spamlogit.serve.page.actions import Actions
from spamlogit.serve.page.forms import Form
from spamlogit.serve.page.rendering import Renderer
from spamlogit.serve.page.screens import SCREENS, WITH_A_SEARCH_FORM, Facts, Visit, queue
from spamlogit.serve.page.sessions import Note, Session, Sessions

Handler = Callable[[web.Request, Session, Form], Awaitable[web.Response]]

SIGN_IN_BYTES = 10_000
_OWN_ADDRESS = re.compile(rf"(\./|{'|'.join(SCREENS)})(\?[\w%&=.+~-]*)?", re.ASCII)


class Page:
    def __init__(self, dispatcher: Dispatcher, guard: Guard) -> None:
        self._dispatcher, self._guard = dispatcher, guard
        self._sessions, self._renderer = Sessions(), Renderer()
        self._teaching = asyncio.Lock()  # so that of two answers at once, one sees the other

    def routes(self) -> Iterator[tuple[str, str, Route]]:
        """All at one depth, so that a relative link means the same on each."""
        handlers: dict[tuple[str, str], Handler] = {
            ("GET", "" if screen == "queue" else screen): partial(self._show, screen)
            for screen in SCREENS
        }
        handlers["POST", "try"] = self._try
        handlers["GET", "original"] = self._original
        handlers["POST", "act"] = self._act
        handlers["POST", "answer"] = self._answer
        handlers["GET", "cards"] = self._cards
        handlers["POST", "sign-out"] = self._sign_out
        for (method, address), handler in handlers.items():
            yield method, f"/{address}", partial(self._if_signed_in, handler)
        yield "POST", "/sign-in", self._sign_in

    async def _if_signed_in(
        self, handler: Handler, request: web.Request, intake: Intake
    ) -> web.Response:
        here = _address_of(request)
        if "token" in request.query:
            return self._admit(request, request.query["token"], then=here)
        session = self._sessions.of(request)
        if session is None and request.method == "GET" and self._guard.is_administrator(request):
            session = Session(has_cookie=False)
        if session is None:
            return self._renderer.page("sign_in", {"here": here}, 401)
        if "zone" in request.query:  # the script sends it once, if the browser's is another
            session.set_zone(request.query["zone"])
            return self._go_to(here)
        form = Form()
        if request.method == "POST":
            form = await Form.read(request, intake, most_bytes=limits.JSON_BYTES)
            if not hmac.compare_digest(form["proof"].encode(), session.proof.encode()):
                return self._failure(session, "that form is out of date; try again", 403)
        try:
            return await handler(request, session, form)
        except Refusal as refusal:
            status = {BadRequest: 400, NotFound: 404}.get(type(refusal), 503)
            return self._failure(session, str(refusal), status)

    async def _sign_in(self, request: web.Request, intake: Intake) -> web.Response:
        form = await Form.read(request, intake, most_bytes=SIGN_IN_BYTES)
        return self._admit(request, form["token"], then=form["here"], name=form["name"])

    def _admit(
        self, request: web.Request, token: str, *, then: str, name: str = ""
    ) -> web.Response:
        """The redirect takes the token out of the address bar. Any other tab stays signed in."""
        if not self._guard.is_admin_token(token):
            return self._renderer.page("sign_in", {"is_wrong": True, "here": then}, 401)
        response = self._go_to(then)
        session = self._sessions.of(request) or self._sessions.begin(request, response)
        session.rename(name)
        return response

    async def _sign_out(self, request: web.Request, session: Session, form: Form) -> web.Response:
        self._sessions.end(session)
        return self._go_to("./")

    async def _show(
        self, screen: str, request: web.Request, session: Session, form: Form
    ) -> web.Response:
        given = _filled_in(request.query)

        def page(journal: Journal) -> web.Response:
            seen = _newest_lesson(journal)  # first, so that the screen shows all up to there
            facts = {"given": given, "here": _address_of(request), "seen": seen}
            try:
                facts |= SCREENS[screen](Visit(self._dispatcher, journal, session, given))
            except BadRequest as mistake:
                if screen not in WITH_A_SEARCH_FORM:
                    raise
                facts["mistake"] = str(mistake)
            status = 400 if "mistake" in facts else 200
            return self._renderer.page(screen, facts | self._common(session), status)

        return await self._dispatcher.read_journal(page)

    async def _try(self, request: web.Request, session: Session, form: Form) -> web.Response:
        """The result is at an address of its own, so that Back and Reload work."""
        return self._go_to(f"try?trial={session.trials.add(_filled_in(form))}")

    async def _original(self, request: web.Request, session: Session, form: Form) -> web.Response:
        id = Parameters(request.query, ["id"]).number("id") or 0
        return await self._dispatcher.read_journal(lambda journal: original(journal, id))

    async def _act(self, request: web.Request, session: Session, form: Form) -> web.Response:
        session.note = await self._carry_out(session, form)
        return self._go_to(form["here"])

    async def _answer(self, request: web.Request, session: Session, form: Form) -> web.Response:
        """`_act`, for the script: the queue stays where it is."""
        note = await session.once(form["once"], partial(self._carry_out, session, form))
        seen = await self._dispatcher.read_journal(_newest_lesson)
        notices, session.notices = session.notices, []
        shown = note._replace(words=" ".join([note.words, *notices]))
        facts = self._standing(session) | {"note": shown, "here": "./", "seen": seen}
        return self._renderer.json(
            {
                "note": self._renderer.fragment("note", facts),
                "words": note.words,
                "isFailure": note.is_failure,
                "saved": note.saved,
                "step": note.step if note.is_new_step else None,
                "seen": seen,
                "skipped": len(session.skipped),
            }
        )

    async def _carry_out(self, session: Session, form: Form) -> Note:
        changes_lessons = form["do"].startswith(("spam", "ham", "share"))
        async with self._teaching if changes_lessons else contextlib.nullcontext():
            return await Actions(self._dispatcher, self._sessions, session, form).run()

    async def _cards(self, request: web.Request, session: Session, form: Form) -> web.Response:
        def cards(journal: Journal) -> web.Response:
            facts = {"seen": _newest_lesson(journal)} | self._standing(session)
            facts |= queue(Visit(self._dispatcher, journal, session, _filled_in(request.query)))
            return self._renderer.json({"cards": self._renderer.fragment("cards", facts)})

        return await self._dispatcher.read_journal(cards)

    def _go_to(self, address: str) -> web.Response:
        return self._renderer.redirect(address if _OWN_ADDRESS.fullmatch(address) else "./")

    def _common(self, session: Session) -> Facts:
        """What is only told once is then gone."""
        note, notices = session.note, session.notices
        session.note, session.notices = None, []
        return self._standing(session) | {"note": note, "notices": notices}

    def _standing(self, session: Session) -> Facts:
        in_use, steps = self._dispatcher.filter.model.training_id, session.steps.items.copy()
        return {
            "session": session,
            "steps": {n: step for n, step in steps.items() if step.training in (None, in_use)},
            "may_learn": self._dispatcher.duties.may_learn,
            "has_rules": self._dispatcher.filter.judging.rule_book.rules is not None,
        }

    def _failure(self, session: Session, cause: str, status: int) -> web.Response:
        facts = self._common(session) | {"cause": cause, "here": "./"}
        return self._renderer.page("failure", facts, status)


def _newest_lesson(journal: Journal) -> int:
    with journal.reading() as db:
        return lessons.last_id(db)


def _address_of(request: web.Request) -> str:
    """Returns it as a relative link, without what was only meant for the sign-in."""
    query = {k: v for k, v in _filled_in(request.query).items() if k not in ("token", "zone")}
    return f"{request.path.lstrip('/') or './'}?{urlencode(query)}".removesuffix("?")


def _filled_in(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value.strip()}
