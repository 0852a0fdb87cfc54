"""What the page's buttons do.

An action names what it acts on by id, so nothing that has happened since its screen was drawn can
change its meaning. Its note reports what is true afterwards.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar
from urllib.parse import unquote

from spamlogit.base.errors import SpamlogitError, counted, listed
from spamlogit.base.names import optional_key
from spamlogit.journal import answers, lessons
from spamlogit.journal.erasure import Target
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.lessons import Choice
from spamlogit.model.lesson import Lesson
from spamlogit.rules.editing import set_listed
from spamlogit.rules.file import LISTS
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.limits import BadRequest, Refusal
from spamlogit.serve.page.forms import Form, ids_in
from spamlogit.serve.page.obstacles import first_obstacle
from spamlogit.serve.page.sessions import Note, Offer, Session, Sessions, Step
from spamlogit.serve.refit_worker import Job
from spamlogit.service import history
from spamlogit.service.purge import would_purge

Found = TypeVar("Found")
FAILURES = Refusal, SpamlogitError, OSError


class Actions:
    """For one form that a browser has sent."""

    def __init__(
        self, dispatcher: Dispatcher, sessions: Sessions, session: Session, form: Form
    ) -> None:
        self._dispatcher, self._form = dispatcher, form
        self._sessions, self._session = sessions, session
        self._tabs_step = form.number("step")  # the last one that this tab has taken

    async def run(self) -> Note:
        """A button's value is its verb, and then any ids that it is about."""
        verb, _, named = self._form["do"].partition(" ")
        ids = ids_in(named) or self._form.ticked()
        try:
            note = await self._carry_out(verb, ids)
        except FAILURES as error:
            cursor = ids if verb in ("spam", "ham") else ()
            note = Note(f"Nothing was changed: {error}.", cursor=cursor, is_failure=True)
            self._tabs_step = ids[0] if verb == "back" and ids else self._tabs_step
        if note.step is None and self._tabs_step in self._session.steps.items:
            note = note._replace(step=self._tabs_step)
        return note._replace(cursor=note.cursor or ids_in(self._form["cursor"]))

    async def _carry_out(self, verb: str, ids: list[int]) -> Note:
        match verb, ids:
            case "spam" | "ham" | "skip", []:
                raise BadRequest("no message is ticked")
            case "spam" | "ham", _:
                return await self._answer(ids, verb)
            case "skip", _:
                return self._skip(ids)
            case "unskip", _:
                self._session.skipped.clear()
                return Note("The skipped messages are back in the queue.")
            case "undo", [_, *_]:
                return await self._with_effect(await self._undo(Choice(ids=ids)))
            case "undo-answer" | "undo-message", [id]:
                query = partial(answers.given_with, on_its_message=verb == "undo-message")
                return await self._undo(Choice(ids=await self._read(lambda db: query(db, id))))
            case "undo-all", _ if self._form["by"]:
                return await self._undo(self._all_that_were_counted())
            case "share", [id]:
                return await self._share(id)
            case "list" | "unlist", _ if self._form["list"] in LISTS:
                return await self._with_effect(await self._list(is_listed=verb == "list"))
            case "erase", [count] if self._form["author"]:
                return await self._erase(self._form["author"], shown_count=count)
            case "refit", _:
                return await self._refit()
            case "rollback", _:
                return Note(await self._roll_back(self._form["training"]))
            case "name", _:
                self._session.rename(self._form["name"])
                return Note(f"From now on, your lessons have the name {self._session.name}.")
            case "back", [number]:
                return await self._take_back(number)
        raise BadRequest("there is no such action")

    async def _answer(self, ids: Sequence[int], label: str) -> Note:
        """It does not overrule an answer that its screen could not show yet."""
        self._dispatcher.check_may_learn()
        last_words = await self._read(lambda db: answers.last_words(db, ids))
        against = {id: word for id, word in last_words.items() if word.label != label}
        seen = self._form.number("seen") or 0
        disputed = [id for id, word in against.items() if word.lesson > seen]
        note = Note("", cursor=self._cards_after(ids))
        if agreed := [id for id in ids if id not in disputed]:
            words = f"You marked {counted(len(agreed), 'message')} as {label}."
            teach = partial(self._dispatcher.correct, agreed, is_spam=label == "spam")
            note = self._as_step(words, await self._teach(teach, len(agreed)), cards=agreed)
            self._tell_the_overruled({id: against[id] for id in agreed if id in against}, label)
            note = await self._with_obstacle(note, agreed, label)
        if not disputed:
            return note
        other = against[disputed[0]]
        words = (
            f"Your answer on {_messages(disputed)} was not saved: "
            f"{other.by or 'someone else'} has just said {other.label}."
        )
        anyway = Offer(f"Mark as {label} anyway", {"do": " ".join(map(str, [label, *disputed]))})
        return note._replace(
            words=f"{note.words} {words}".strip(), offers=[*note.offers, anyway], is_failure=True
        )

    def _tell_the_overruled(self, earlier: dict[int, answers.LastWord], label: str) -> None:
        own_name = self._session.name
        for name in {word.by for word in earlier.values()}:
            if name and optional_key(name) != optional_key(own_name):
                theirs = _messages([id for id, word in earlier.items() if word.by == name])
                notice = f"Your answer on {theirs} was changed to {label} by {own_name}."
                self._sessions.tell(name, notice)

    async def _teach(
        self, teach: Callable[..., Awaitable[object]], count: int
    ) -> Callable[[], Awaitable[str]]:
        """Returns what takes it back."""
        newest = await self._read(lessons.last_id)
        await teach(by=self._session.name, user=None)
        since = await self._lessons(Choice(by=self._session.name, after=newest))
        own = [lesson.id for lesson in since]

        async def take_back() -> str:
            if not own:
                return "Nothing was changed: you had given that answer before, and that one stands."
            await self._dispatcher.undo(Choice(ids=own))
            words = f"You undid your answer on {counted(count, 'message')}."
            return " ".join([words, *await self._what_holds(own)])

        return take_back

    def _skip(self, ids: Sequence[int]) -> Note:
        async def bring_back() -> str:
            self._session.skipped.difference_update(ids)
            return f"You brought back {counted(len(ids), 'skipped message')}."

        self._session.skipped.update(ids)
        return self._as_step(f"You skipped {counted(len(ids), 'message')}.", bring_back, cards=ids)

    def _all_that_were_counted(self) -> Choice:
        form = self._form
        return Choice(
            by=form["by"],
            user=form["user"] or None,
            since=form.number("since"),
            before=(form.number("seen") or 0) + 1,
        )

    async def _undo(self, choice: Choice) -> Note:
        if not (ids := await self._read(lambda db: lessons.standing_among(db, choice))):
            return Note("Nothing was changed: someone has undone that already.")

        async def bring_back() -> str:
            await self._dispatcher.redo(ids)
            return f"You brought back {counted(len(ids), 'lesson')}."

        undone = await self._dispatcher.undo(replace(choice, ids=ids))
        note = self._as_step(f"You undid {counted(undone, 'lesson')}.", bring_back)
        others = await self._read(lambda db: answers.still_standing(db, ids))
        offer = Offer("Undo the rest too", {"do": f"undo {' '.join(map(str, others))}"})
        words = " ".join([note.words, *await self._what_holds(ids)])
        return note._replace(words=words, offers=[offer] if others else [])

    async def _what_holds(self, undone: Sequence[int]) -> list[str]:
        """Returns a sentence for each label that other lessons still give those messages."""
        words = await self._read(lambda db: answers.last_words_after(db, undone))
        sentences = []
        for label in "spam", "ham":
            if saying := [word for word in words if word.label == label]:
                names = listed(sorted({word.by or "someone" for word in saying}), 3)
                on = "" if len(undone) == 1 else f" for {counted(len(saying), 'message')}"
                sentences.append(
                    f"The label {label} now holds{on}, from another lesson by {names}."
                )
        return sentences

    async def _share(self, id: int) -> Note:
        found = await self._lessons(Choice(ids=[id]))
        message = await self._dispatcher.read_journal(partial(history.message_of_lesson, id=id))
        if not found or message is None:
            raise BadRequest("that lesson is gone")
        lesson = Lesson(message, found[0].label == "spam", found[0].author)
        take_back = await self._teach(partial(self._dispatcher.learn, [lesson]), count=1)
        return self._as_step("That lesson now applies to everyone.", take_back)

    async def _list(self, *, is_listed: bool) -> Note:
        self._dispatcher.check_may_learn()
        if (path := self._dispatcher.filter.judging.rule_book.path) is None:
            raise BadRequest("there is no rules file; start the server with --rules")
        name, entry = self._form["list"], unquote(self._form["entry"])

        async def edit(is_listed: bool) -> tuple[bool, str]:
            """Returns whether that changed the file, and the words for it."""
            change = partial(set_listed, path, name, entry, is_listed=is_listed)
            if not await asyncio.to_thread(change):
                return False, f"{entry} was {'already' if is_listed else 'no longer'} in {name}."
            await self._dispatcher.follower.reload()
            done = f"added {entry} to" if is_listed else f"removed {entry} from"
            return True, f"You {done} {name}."

        async def take_back() -> str:
            return (await edit(not is_listed))[1]

        has_changed, words = await edit(is_listed)
        return self._as_step(words, take_back) if has_changed else Note(words)

    async def _erase(self, author: str, *, shown_count: int) -> Note:
        self._dispatcher.check_may_learn()
        target = Target(author=author)
        doomed, _ = await self._dispatcher.read_journal(partial(would_purge, target=target))
        if doomed.messages != shown_count:
            raise BadRequest("the number of their messages has changed; check it, and try again")
        doomed, left = await self._dispatcher.purge(target)
        words = f"You erased {counted(doomed.messages, 'message')}. This cannot be undone."
        return Note(" ".join([words, *(f"Left: {place}." for place in left)]))

    async def _refit(self) -> Note:
        has_replaced, reason = await self._run("refit")
        if not has_replaced:
            return Note(f"The model stays as it was: {reason}.")
        training = self._dispatcher.filter.model.training_id
        take_back = partial(self._roll_back, training)
        return self._as_step(f"A new model is in use: {reason}.", take_back, training=training)

    async def _roll_back(self, training: str) -> str:
        if self._dispatcher.filter.model.training_id != training:
            raise BadRequest("the model has been replaced since then; see the Overview")
        has_replaced, reason = await self._run("roll back")
        if not has_replaced:
            raise BadRequest(reason)
        return "The model from before that refit is in use again, with every lesson."

    async def _run(self, job: Job) -> tuple[bool, str]:
        self._dispatcher.check_may_learn()
        assert self._dispatcher.refitter
        return (await self._dispatcher.refitter.run(job))[:2]

    async def _take_back(self, number: int) -> Note:
        steps = self._session.steps.items
        if (step := steps.get(number)) is None:
            return Note("Nothing was changed: that has been undone already, or is too old.")
        words = await step.take_back()
        steps.pop(number, None)  # only now, so that it can be tried again after a failure
        self._tabs_step = step.previous
        return Note(words, cursor=step.cards)

    def _as_step(
        self,
        words: str,
        take_back: Callable[[], Awaitable[str]],
        *,
        cards: Sequence[int] = (),
        training: str | None = None,
    ) -> Note:
        number = self._session.steps.add(Step(words, take_back, cards, self._tabs_step, training))
        cursor = self._cards_after(cards)
        return Note(words, step=number, is_new_step=True, cursor=cursor, saved=cards)

    def _cards_after(self, answered: Sequence[int]) -> list[int]:
        """Returns the screen's other cards: those below the answered ones, then those above."""
        cards = ids_in(self._form["cards"])
        places = [place for place, id in enumerate(cards) if id in answered]
        if not places:
            return []
        return [id for id in cards[places[-1] :] + cards[: places[-1]][::-1] if id not in answered]

    async def _with_effect(self, note: Note) -> Note:
        """For a button that is meant to change the verdict of one message."""
        about, wanted = self._form.number("about"), self._form["wanted"]
        if about is None or wanted not in ("spam", "ham"):
            return note
        checked = await self._with_obstacle(note, [about], wanted)
        if checked is not note:
            return checked
        return note._replace(words=f"{note.words} Message {about} is now {wanted}.")

    async def _with_obstacle(self, note: Note, ids: Sequence[int], wanted: str) -> Note:
        find = partial(first_obstacle, self._dispatcher.filter, ids=ids, wanted=wanted)
        try:
            obstacle = await self._dispatcher.read_journal(find)
        except FAILURES as error:  # the action itself has worked
            return note._replace(words=f"{note.words} The effect was not checked: {error}.")
        if obstacle is None:
            return note
        return note._replace(words=f"{note.words} {obstacle.words}", offers=obstacle.offers)

    async def _lessons(self, choice: Choice) -> list[lessons.Entry]:
        return await self._dispatcher.read_journal(partial(history.lessons_in, choice=choice))

    async def _read(self, query: Callable[[Database], Found]) -> Found:
        def read(journal: Journal) -> Found:
            with journal.reading() as db:
                return query(db)

        return await self._dispatcher.read_journal(read)


def _messages(ids: Sequence[int]) -> str:
    return f"message {ids[0]}" if len(ids) == 1 else counted(len(ids), "message")
