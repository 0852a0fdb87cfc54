"""Akismet's protocol: a form in, and one word out. Its clients expect a 200 even for "invalid"."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from aiohttp import web

from spamlogit.model.lesson import Lesson
from spamlogit.serve import akismet_guids, limits
from spamlogit.serve.akismet_forms import Form, Submission, form_of, submission_in
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.http_bodies import Route, read_up_to
from spamlogit.serve.http_guard import Guard
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import NotAllowed
from spamlogit.service.verdicts import Verdict

THANKS = "Thanks for making the web a better place."  # clients compare it, letter for letter
Operation = Callable[[Submission], Awaitable[web.Response]]


class Akismet:
    def __init__(self, dispatcher: Dispatcher, guard: Guard) -> None:
        self._dispatcher, self._guard = dispatcher, guard

    def routes(self) -> Iterator[tuple[str, str, Route]]:
        operations: dict[str, Operation] = {
            "verify-key": self._verify_key,
            "comment-check": self._check,
            "submit-spam": partial(self._submit, "spam"),
            "submit-ham": partial(self._submit, "ham"),
        }
        for name, operation in operations.items():
            yield "POST", f"/1.1/{name}", partial(self._if_valid, operation)

    async def _if_valid(
        self, operation: Operation, request: web.Request, intake: Intake
    ) -> web.Response:
        body = await read_up_to(limits.FORM_BYTES, request, intake)
        parse = partial(form_of, body, request.headers.get("Content-Type", ""))
        form = await asyncio.to_thread(parse) if len(body) > limits.SMALL_BODY_BYTES else parse()
        if not self._has_the_key(request, form):
            return _refusal("the key is not the server's SPAMLOGIT_TOKEN")
        if not form.get("blog", "").strip().strip("/"):
            return _refusal('"blog" is missing; give the address of the site')
        return await operation(submission_in(form))

    def _has_the_key(self, request: web.Request, form: Form) -> bool:
        """Older clients put it in the host's name, as KEY.rest.akismet.com."""
        given = [
            fields.get(name, "") for fields in (form, request.query) for name in ("api_key", "key")
        ]
        given.append(request.headers.get("Host", "").partition(".")[0])
        return any(map(self._guard.is_token, given)) or self._guard.bears_token(request)

    async def _verify_key(self, comment: Submission) -> web.Response:
        return web.Response(text="valid")

    async def _check(self, comment: Submission) -> web.Response:
        if comment.is_test_spam or comment.is_by_administrator:
            return _word(is_spam=comment.is_test_spam, verdict=None)
        # To check a comment again must not add to its author's flood.
        is_trial = comment.is_test or comment.is_recheck
        return await self._dispatcher.judge(
            [comment.message], _answer, origins=[comment.origin], is_trial=is_trial
        )

    async def _submit(self, label: str, comment: Submission) -> web.Response:
        if not (comment.is_test or comment.is_test_spam):
            try:
                await self._teach(comment, is_spam=label == "spam")
            except NotAllowed as refusal:
                return _refusal(str(refusal), status=403)
        return web.Response(text=THANKS)

    async def _teach(self, comment: Submission, *, is_spam: bool) -> None:
        """A moderator may have edited the comment, so the one that was judged comes first."""
        dispatcher, origin, by = self._dispatcher, comment.origin, comment.reporter or "akismet"
        find = partial(akismet_guids.verdict_named, comment.guid, blog=origin.user)
        may_be_recorded = comment.guid and dispatcher.filter.journal_store
        if may_be_recorded and (id := await dispatcher.read_journal(find)):
            await dispatcher.correct([id], is_spam=is_spam, by=by, user=origin.user)
        elif comment.message:
            lesson = Lesson(comment.message, is_spam, origin.author, origin.ref)
            await dispatcher.learn([lesson], by=by, user=origin.user)


def _answer(verdicts: list[Verdict]) -> web.Response:
    """It never adds Akismet's tip to discard, since a discarded ham cannot be rescued."""
    (verdict,) = verdicts
    name, _, value = verdict.headers(spam_headers=False)[0].partition(": ")
    value += f"; id={verdict.id}" if verdict.id else ""
    response = _word(is_spam=verdict.is_spam, verdict=verdict)
    response.headers[name] = value
    return response


def _word(*, is_spam: bool, verdict: Verdict | None) -> web.Response:
    headers = {akismet_guids.HEADER: akismet_guids.guid_of(verdict)}
    return web.Response(text="true" if is_spam else "false", headers=headers)


def _refusal(cause: str, status: int = 200) -> web.Response:
    return web.Response(text="invalid", status=status, headers={"X-akismet-debug-help": cause})
