"""Lessons as people think of them: all that one person taught in one go is one answer."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from spamlogit.journal.journal import Database, among
from spamlogit.journal.lessons import Choice

_SAME_ANSWER = """FROM lessons given JOIN lessons l ON l.time = given.time
    AND l.by_key IS given.by_key AND l.user_key IS given.user_key AND l.is_spam = given.is_spam
    AND (l.undone_at IS NULL) = (given.undone_at IS NULL)"""


class Answer(NamedTuple):
    lessons: list[int]  # newest first
    texts: int  # how many different messages they are about


class LastWord(NamedTuple):
    """The newest lesson for everyone on a message."""

    lesson: int
    label: str
    by: str | None


def find(db: Database, choice: Choice) -> tuple[list[Answer], int | None]:
    """Returns about `choice.limit` of them, newest first, and `before` for any next page."""
    where, values = choice.filters()
    rows = db.execute(
        f"""SELECT time, by_key, user_key, is_spam, undone_at IS NULL, id, key FROM lessons l
        WHERE {where} ORDER BY id DESC""",
        values,
    )
    found = list[Answer]()
    with contextlib.closing(rows):
        for _, together in groupby(rows, key=lambda row: row[:3]):
            if len(found) >= choice.limit:
                return found, min(answer.lessons[-1] for answer in found)
            keys_by_kind = defaultdict[tuple[int, int], dict[int, int]](dict)
            for *_, is_spam, stands, id, key in together:
                keys_by_kind[is_spam, stands][id] = key
            found += [Answer(list(keys), len(set(keys.values()))) for keys in keys_by_kind.values()]
    return found, None


def by_message(db: Database, lesson: int, choice: Choice) -> tuple[list[Answer], int | None]:
    """Like `find`, for the answer that has that lesson, split into its different messages."""
    rows = db.execute(
        f"""SELECT group_concat(l.id), max(l.id) AS newest {_SAME_ANSWER} WHERE given.id = ?
        GROUP BY l.key HAVING coalesce(newest < ?, 1) ORDER BY newest DESC LIMIT ?""",
        [lesson, choice.before, choice.limit + 1],
    )
    found = [Answer(sorted(map(int, ids.split(",")), reverse=True), 1) for ids, _ in rows]
    shown = found[: choice.limit]
    return shown, shown[-1].lessons[0] if len(found) > len(shown) else None


def given_with(db: Database, lesson: int, *, on_its_message: bool) -> list[int]:
    """Returns the ids of all the lessons of that one's answer, or of those on the same message."""
    condition = "l.key = given.key" if on_its_message else "1"
    rows = db.execute(f"SELECT l.id {_SAME_ANSWER} WHERE given.id = ? AND {condition}", [lesson])
    return [id for (id,) in rows]


def last_words(db: Database, verdicts: Sequence[int]) -> dict[int, LastWord]:
    """Returns them by verdict, for those that have one."""
    rows = db.execute(
        f"""SELECT v.id, max(l.id), iif(l.is_spam, 'spam', 'ham'), l."by"
        FROM verdicts v JOIN lessons l USING (key)
        WHERE v.id IN {among(verdicts)} AND l.is_shared AND l.undone_at IS NULL GROUP BY v.id"""
    )
    return {id: LastWord(*word) for id, *word in rows}


def still_standing(db: Database, undone: Sequence[int]) -> list[int]:
    """Returns the other lessons that still teach the same people what those taught."""
    rows = db.execute(
        f"""SELECT DISTINCT l.id FROM lessons l JOIN (
            SELECT DISTINCT key, is_spam, is_shared, user_key FROM lessons
            WHERE id IN {among(undone)}) gone USING (key, is_spam)
        WHERE l.undone_at IS NULL AND (l.is_shared OR l.user_key = gone.user_key)"""
    )
    return [id for (id,) in rows]


def last_words_after(db: Database, undone: Sequence[int]) -> list[LastWord]:
    """Returns the lesson that now counts for the same people, where a message still has one."""
    rows = db.execute(
        f"""SELECT max(l.id), iif(l.is_spam, 'spam', 'ham'), l."by" FROM lessons l JOIN (
            SELECT DISTINCT key, user_key FROM lessons WHERE id IN {among(undone)}) gone USING (key)
        WHERE l.undone_at IS NULL AND (l.is_shared OR l.user_key = gone.user_key) GROUP BY l.key"""
    )
    return list(map(LastWord._make, rows))


def of_its_user(db: Database, verdict: int, *, is_spam: bool) -> list[int]:
    """Returns the own lessons of that verdict's user, on its message or on others of its sender."""
    rows = db.execute(
        """SELECT l.id FROM verdicts v JOIN lessons l USING (user_key)
        WHERE v.id = ? AND l.is_spam = ? AND NOT l.is_shared AND l.undone_at IS NULL
        AND (l.key = v.key OR l.email_key = v.email_key OR l.author_key = v.author_key)""",
        [verdict, is_spam],
    )
    return [id for (id,) in rows]
