"""Who has signed in, and what each of them has done so far. A restart signs everyone out."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from aiohttp import web

from spamlogit.base.names import name_key

LIFETIME_SECONDS = 12 * 3600
MOST_SESSIONS, MOST_STEPS_BACK, MOST_TRIALS, NAME_CHARS = 100, 50, 5, 100

Item = TypeVar("Item")


class Numbered(Generic[Item]):
    """The newest few items, each under a number that is never used again."""

    def __init__(self, most: int) -> None:
        self.items: dict[int, Item] = {}
        self._most, self._last_number = most, 0

    def add(self, item: Item) -> int:
        self._last_number += 1
        self.items[self._last_number] = item
        self.items.pop(self._last_number - self._most, None)
        return self._last_number


class Offer(NamedTuple):
    """A button in a note."""

    words: str
    fields: Mapping[str, object]


class Step(NamedTuple):
    """An action that can be taken back."""

    words: str
    take_back: Callable[[], Awaitable[str]]  # it says what is true afterwards
    cards: Sequence[int] = ()  # the verdicts that it took out of the queue
    previous: int | None = None  # the step before it in the same tab
    training: str | None = None  # of the model that it put in use; it is over when that is not


class Note(NamedTuple):
    """What an action has done, for the next screen."""

    words: str
    offers: Sequence[Offer] = ()
    step: int | None = None  # what its Undo button takes back
    is_new_step: bool = False  # or else that step is an earlier one
    cursor: Sequence[int] = ()  # verdicts; it goes to the first that is in the queue
    is_failure: bool = False
    saved: Sequence[int] = ()  # the verdicts that have the answer which was given


@dataclass
class Session:
    given_name: str | None = None
    key: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    # Each form holds this, and no other site can read it.
    proof: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    tag: str = field(default_factory=lambda: secrets.token_hex(2))
    began: float = field(default_factory=time.monotonic)
    has_cookie: bool = True
    browsers_zone: str = "UTC"
    zone: tzinfo = UTC
    skipped: set[int] = field(default_factory=set)
    steps: Numbered[Step] = field(default_factory=lambda: Numbered(MOST_STEPS_BACK))
    # Only in memory, so that Back can show one again.
    trials: Numbered[dict[str, str]] = field(default_factory=lambda: Numbered(MOST_TRIALS))
    # By the script's name for an action, since it sends one again if a page load has cut it off.
    actions: dict[str, Awaitable[Note]] = field(default_factory=dict)
    note: Note | None = None
    notices: list[str] = field(default_factory=list)  # of what others have done

    @property
    def name(self) -> str:
        """Its lessons go by this. People who give no name must still be told apart."""
        return self.given_name or f"moderator {self.tag}"

    def once(self, name: str, action: Callable[[], Coroutine[None, None, Note]]) -> Awaitable[Note]:
        if name not in self.actions:
            self.actions[name] = asyncio.ensure_future(action())
            if len(self.actions) > MOST_STEPS_BACK:
                del self.actions[next(iter(self.actions))]
        return asyncio.shield(self.actions[name])

    def rename(self, typed: str) -> None:
        self.given_name = " ".join(typed.split())[:NAME_CHARS] or self.given_name

    def set_zone(self, name: str) -> None:
        self.browsers_zone = name[:NAME_CHARS]
        try:
            self.zone = ZoneInfo(self.browsers_zone)
        except (KeyError, ValueError, OSError):  # this system does not know it
            self.zone = UTC


class Sessions:
    def __init__(self) -> None:
        self._by_key: dict[str, Session] = {}
        # Browsers share cookies among a host's ports, so each server needs a name of its own.
        self._cookie = f"spamlogit-{secrets.token_hex(4)}"

    def of(self, request: web.Request) -> Session | None:
        session = self._by_key.get(request.cookies.get(self._cookie, ""))
        return session if session and time.monotonic() - session.began < LIFETIME_SECONDS else None

    def begin(self, request: web.Request, response: web.Response) -> Session:
        if len(self._by_key) >= MOST_SESSIONS:
            del self._by_key[next(iter(self._by_key))]
        session = Session()
        self._by_key[session.key] = session
        # With no Path, it belongs to wherever a proxy has put the page.
        cookie = f"{self._cookie}={session.key}; Max-Age={LIFETIME_SECONDS}; HttpOnly; SameSite=Lax"
        is_secure = request.headers.get("X-Forwarded-Proto") == "https"
        response.headers["Set-Cookie"] = f"{cookie}; Secure" if is_secure else cookie
        return session

    def end(self, session: Session) -> None:
        self._by_key.pop(session.key, None)

    def tell(self, name: str, notice: str) -> None:
        """Whoever has signed in under that name reads it on their next screen."""
        for session in self._by_key.values():
            if name_key(session.name) == name_key(name):
                session.notices = [*session.notices[-9:], notice]
