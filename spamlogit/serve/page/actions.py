"""What the page's buttons do. Each says what it has done, and how to take that back."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, unquote

from spamlogit.base.errors import counted
from spamlogit.journal import lessons
from spamlogit.journal.lessons import Choice
from spamlogit.rules.editing import LISTS, set_listed
from spamlogit.serve.dispatcher import Dispatcher, Subject
from spamlogit.serve.http_journal import PAGING, Parameters
from spamlogit.serve.limits import BadRequest
from spamlogit.serve.page.sessions import Outcome, Session
from spamlogit.service import history
from spamlogit.service.verdicts import Taught

Form = dict[str, list[str]]


class Actions:
    """For one form that a browser has sent."""

    def __init__(self, dispatcher: Dispatcher, session: Session, form: Form) -> None:
        self._dispatcher, self._session, self._form = dispatcher, session, form

    async def run(self) -> Outcome:
        """A button's value is its verb, and then any ids that it is about."""
        verb, _, own_ids = self._field("do").partition(" ")
        typed = own_ids or " ".join(self._form.get("chosen", []))
        ids = list(map(int, re.findall(r"\b[0-9]{1,18}\b", typed)))
        if verb in ("spam", "ham", "skip", "undo", "share") and not ids:
            raise BadRequest("tick some messages first")
        match verb:
            case "spam" | "ham":
                return await self._teach(ids, verb)
            case "skip":
                return self._skip(ids)
            case "unskip":
                self._session.skipped.clear()
                return Outcome("The skipped messages are back.")
            case "undo":
                return await self._undo(Choice(ids=ids))
            case "undo-all" if "by" in (search := self._search()):
                return await self._undo(Parameters(search, ["by", "user", *PAGING]).choice(-1))
            case "share":
                return await self._share(ids[0])
            case "list" if self._field("list") in LISTS:
                return await self._list(self._field("list"), unquote(self._field("entry")))
            case "refit" | "rollback":
                return await self._refit(is_rollback=verb == "rollback")
            case "back":
                return await self._take_back()
        raise BadRequest("there is no such action")

    def _field(self, name: str) -> str:
        return self._form.get(name, [""])[0]

    def _search(self) -> dict[str, str]:
        """That of the screen on which the button was, through all its pages."""
        query = dict(parse_qsl(self._field("here").partition("?")[2]))
        return {key: query[key] for key in ("by", "user", "since") if key in query}

    async def _lessons(self, choice: Choice) -> list[lessons.Entry]:
        return await self._dispatcher.read_journal(partial(history.lessons_in, choice=choice))

    async def _teach(self, subject: Subject, label: str) -> Outcome:
        newest = [lesson.id for lesson in await self._lessons(Choice(limit=1))]
        answer = await self._dispatcher.learn(subject, label, by=self._session.name, user=None)
        since = await self._lessons(Choice(by=self._session.name, after=max(newest, default=0)))
        # Another session may go by the same name.
        ids = [id for id in subject if isinstance(id, int)]
        own = [lesson.id for lesson in since if not ids or lesson.verdict in ids]
        words = f"Marked {counted(len(subject), 'message')} as {label}."
        if answer["still_wrong"]:
            words += " It did not all stick: a near copy has the other label."
        return Outcome(words, partial(self._dispatcher.undo, Choice(ids=own)))

    def _skip(self, ids: Sequence[int]) -> Outcome:
        async def bring_back() -> None:
            self._session.skipped.difference_update(ids)

        self._session.skipped.update(ids)
        return Outcome(f"Skipped {counted(len(ids), 'message')}.", bring_back)

    async def _undo(self, choice: Choice) -> Outcome:
        ids = [lesson.id for lesson in await self._lessons(choice) if not lesson.undone]
        undone = await self._dispatcher.undo(replace(choice, ids=ids))
        return Outcome(f"Undid {counted(undone, 'lesson')}.", partial(self._dispatcher.redo, ids))

    async def _share(self, id: int) -> Outcome:
        found = await self._lessons(Choice(ids=[id]))
        message = await self._dispatcher.read_journal(partial(history.message_of_lesson, id=id))
        if not found or message is None:
            raise BadRequest("that lesson is gone")
        taught = await self._teach([Taught(message, author=found[0].author)], found[0].label)
        return taught._replace(words="That lesson is everyone's now.")

    async def _list(self, name: str, entry: str) -> Outcome:
        self._dispatcher.check_may_learn()
        if (path := self._dispatcher.filter.judging.rules_path) is None:
            raise BadRequest("there is no rules file; start the server with --rules")

        async def edit(is_listed: bool) -> bool:
            has_changed = await asyncio.to_thread(
                set_listed, path, name, entry, is_listed=is_listed
            )
            await self._dispatcher.follower.reload()
            return has_changed

        if not await edit(True):
            return Outcome(f"{name} has {entry} already.")
        return Outcome(f"Added {entry} to {name}.", partial(edit, False))

    async def _refit(self, *, is_rollback: bool) -> Outcome:
        self._dispatcher.check_may_learn()
        refitter = self._dispatcher.refitter
        assert refitter
        done = await refitter.run("roll back" if is_rollback else "refit")
        if not done.replaced:
            return Outcome(f"The model stays: {done.reason}.")
        words = f"Another model is in use: {done.reason}."
        return Outcome(words, partial(refitter.run, "refit" if is_rollback else "roll back"))

    async def _take_back(self) -> Outcome:
        if not self._session.done:
            return Outcome("There is nothing to undo.")
        last = self._session.done.pop()
        if last.take_back:
            await last.take_back()
        return Outcome(f"Undone: {last.words}")
