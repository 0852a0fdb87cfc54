"""A form that a browser has sent."""

import re
from typing import Self
from urllib.parse import parse_qsl

from aiohttp import web

from spamlogit.serve.http_bodies import read_up_to
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import BadRequest

MOST_FIELDS = 1_000


def ids_in(typed: str) -> list[int]:
    return list(dict.fromkeys(map(int, re.findall(r"\b[0-9]{1,18}\b", typed))))


class Form(dict[str, str]):
    """A field that was not sent is empty."""

    @classmethod
    async def read(cls, request: web.Request, intake: Intake, *, most_bytes: int) -> Self:
        data = await read_up_to(most_bytes, request, intake)
        try:
            return cls(parse_qsl(data.decode("latin-1"), max_num_fields=MOST_FIELDS))
        except ValueError as error:
            raise BadRequest("the form has too many fields") from error

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> int | None:
        return next(iter(ids_in(self[name])), None)

    def ticked(self) -> list[int]:
        """Each box has a name of its own, or else Back would restore the ticks by position."""
        return ids_in(" ".join(ids for name, ids in self.items() if name.startswith("tick-")))
