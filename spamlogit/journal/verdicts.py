"""Writes and finds verdicts."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spamlogit.base.errors import listed
from spamlogit.base.messages import Message
from spamlogit.base.names import optional_key
from spamlogit.base.times import DAY
from spamlogit.journal.errors import NoSuchEntry
from spamlogit.journal.journal import Database, among, by_author, conditions, insert, take_numbers
from spamlogit.journal.messages import KEY_COLUMNS, MESSAGE_COLUMNS, Kept, message_from
from spamlogit.journal.retractions import Basis
from spamlogit.journal.search import holds_all, index_query, searchable

SETTLED = 2 * DAY  # a verdict that has gone uncorrected for this long counts as right

# The label that its message was given since, for everyone or for its user.
_LESSON = """FROM lessons l WHERE l.key = v.key AND l.undone_at IS NULL
    AND (l.is_shared OR l.user_key = v.user_key)"""
TAUGHT = f"""(SELECT iif(l.is_spam, 'spam', 'ham') {_LESSON} AND l.time >= v.time
    ORDER BY l.id DESC LIMIT 1)"""
HAS_LESSON = f"EXISTS (SELECT 1 {_LESSON})"
_COLUMNS = f"""v.id, v.time, v.label, v.probability, v.model, v.rule, v.user, v.author, v.ref,
    m.text, {TAUGHT}, v.sender, v.website, v.training, v.is_sampled, m.mail IS NOT NULL,
    v.entry"""


class NewVerdict(NamedTuple):
    id: int | None  # None where the journal had none to give at the time
    time: int
    key: int
    label: str
    probability: float
    distance: float
    is_evidence: bool
    model: str | None
    training: str
    last_lesson: int
    last_retraction: int
    rule: str | None
    user: str | None
    author: str | None
    ref: str | None
    sender: str | None
    mailing_list: str | None
    website: str | None
    entry: str | None
    message: Kept


class Entry(NamedTuple):
    """A recorded verdict."""

    id: int
    time: int
    label: str
    probability: float
    model: str | None
    rule: str | None
    user: str | None
    author: str | None
    ref: str | None
    text: str
    taught: str | None
    sender: str | None
    website: str | None
    training: str
    is_sampled: bool
    is_mail: bool
    entry: str | None  # of the rules, that matched


@dataclass(frozen=True, kw_only=True)
class Search:
    words: Sequence[str] = ()
    id: int | None = None
    label: str | None = None
    user: str | None = None
    author: str | None = None  # or a mail's From address, or a comment's name, email or IP
    ref: str | None = None
    since: int | None = None
    least_distance: float | None = None  # past the threshold, where no rule decided
    after: int | None = None  # an id: the next ones that were written
    before: int | None = None  # likewise, for the next page
    besides: Collection[int] = ()  # ids to leave out
    limit: int = 50

    def filters(self) -> tuple[str, dict[str, object]]:
        where, values = conditions(
            id=("v.id = :id", self.id),
            label=("v.label = :label", self.label),
            user=("v.user_key = :user", optional_key(self.user)),
            author=by_author(self.author),
            ref=("v.ref IN (:ref, '<' || :ref || '>')", self.ref),
            since=("+v.time >= :since", self.since),
            least_distance=(
                "v.distance >= :least_distance AND v.rule IS NULL",
                self.least_distance,
            ),
        )
        return f"{where} AND v.id NOT IN {among(self.besides)}" if self.besides else where, values


def add(db: Database, verdicts: Sequence[NewVerdict]) -> None:
    lacking = sum(verdict.id is None for verdict in verdicts)
    spare_ids = iter(take_numbers(db, "next_id", lacking) if lacking else ())
    numbered = list(zip(take_numbers(db, "next_seq", len(verdicts)), verdicts, strict=True))
    columns = ", ".join(NewVerdict._fields[:-1])
    rows = [(seq, v.id or next(spare_ids), *v[1:-1], *_name_keys(v)) for seq, v in numbered]
    insert(db, f"verdicts (seq, {columns}, user_key, author_key, {KEY_COLUMNS})", rows)
    texts = [(seq, v.message, _other_text(v)) for seq, v in numbered]
    insert(db, "messages", [(seq, *kept.columns, other) for seq, kept, other in texts])
    lines = [(seq, searchable(kept.text, other)) for seq, kept, other in texts]
    insert(db, "trigrams (rowid, text)", lines)


def _other_text(verdict: NewVerdict) -> str | None:
    """Returns what a search sees besides the message's own text."""
    name, email, url, _ = verdict.message.sender
    parts = verdict.author, verdict.sender, name, email, url, verdict.message.unshown
    return "\n".join(filter(None, parts)) or None


def _name_keys(verdict: NewVerdict) -> tuple[object, ...]:
    return (
        optional_key(verdict.user),
        optional_key(verdict.author),
        *verdict.message.keys(verdict.sender),
    )


def find(db: Database, search: Search) -> list[Entry]:
    """Returns the verdicts that the search asks for, newest first."""
    where, values = search.filters()
    tables, order = "verdicts v", "v.seq"
    if query := index_query(db, search.words):
        tables, order = "trigrams t CROSS JOIN verdicts v ON v.seq = t.rowid", "t.rowid"
        where, values["query"] = f"trigrams MATCH :query AND {where}", query
    first, last = _range_of(db, search)
    rows = db.execute(
        f"""SELECT {_COLUMNS}, m.other_text FROM {tables} CROSS JOIN messages m ON m.seq = v.seq
        WHERE {where} AND {order} BETWEEN {first} AND {last}
        ORDER BY {order} {"DESC" if search.after is None else "ASC"}""",
        values,
    )
    found = []
    for *columns, other_text in rows:
        entry = Entry._make(columns)
        if holds_all(search.words, entry.text, other_text):
            found.append(entry)
        if len(found) == search.limit:
            break
    rows.close()
    return found if search.after is None else found[::-1]


def _range_of(db: Database, search: Search) -> tuple[int, int]:
    """The lowest and the highest `seq` to look at."""

    def seq_of(query: str, value: int, otherwise: int) -> int:
        found = db.execute(f"SELECT seq FROM verdicts WHERE {query} LIMIT 1", [value]).fetchone()
        return found[0] if found else otherwise

    first, last = 0, 1 << 62
    if search.since is not None:
        # A verdict may be written a while after a later one, by another process.
        earliest = "SELECT seq FROM verdicts WHERE time >= ? ORDER BY time LIMIT 200000"
        sql = f"SELECT min(seq) FROM ({earliest})"
        first = db.execute(sql, [search.since]).fetchone()[0] or last
    if search.after is not None:
        first = max(first, seq_of("id <= ? ORDER BY id DESC", search.after, 0) + 1)
    if search.before is not None:
        last = seq_of("id >= ? ORDER BY id", search.before, last) - 1
    return first, last


def entries(db: Database, ids: Sequence[int]) -> dict[int, Entry]:
    sql = (
        f"SELECT {_COLUMNS} FROM verdicts v JOIN messages m USING (seq) WHERE v.id IN {among(ids)}"
    )
    found = {row[0]: Entry._make(row) for row in db.execute(sql)}
    if missing := [id for id in ids if id not in found]:
        raise NoSuchEntry(
            f"the journal has no verdict {listed(missing, 5)}; it may have been purged, or be "
            "older than the journal keeps"
        )
    return found


def entries_at(db: Database, seqs: Sequence[int]) -> list[Entry]:
    """Newest first."""
    tables = "verdicts v JOIN messages m USING (seq)"
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM {tables} WHERE seq IN {among(seqs)} ORDER BY seq DESC"
    )
    return list(map(Entry._make, rows))


def message_of(db: Database, id: int) -> Message:
    sql = f"SELECT {MESSAGE_COLUMNS} FROM verdicts JOIN messages USING (seq) WHERE id = ?"
    return message_from(*db.execute(sql, [id]).fetchone())


def messages_by_key(db: Database, keys: Sequence[int]) -> dict[int, Message]:
    """Returns those of the messages that a verdict or a lesson holds."""
    if not keys:
        return {}
    wanted = f"WHERE key IN {among(keys)}"
    rows = db.execute(
        f"""SELECT key, {MESSAGE_COLUMNS} FROM verdicts JOIN messages USING (seq) {wanted}
        UNION ALL
        SELECT key, {MESSAGE_COLUMNS} FROM lessons JOIN lesson_messages USING (id) {wanted}"""
    )
    return {key: message_from(*columns) for key, *columns in rows}


def doubtful(
    db: Database, search: Search, *, newest: int, most: int, now: int, day: int
) -> list[int]:
    """The ids of the unjudged verdicts that are nearest to the threshold, among the newest.

    A blocked ham costs more than a missed spam, so a spam counts as half as far. Each day of age
    counts as a little further.
    """
    where, values = search.filters()
    rows = db.execute(
        f"""SELECT v.id FROM verdicts v
        WHERE {_recent(newest)} AND {_OPEN_TO_DOUBT} AND {where} AND NOT {HAS_LESSON}
        ORDER BY iif(v.label = 'unsure', 0.25, iif(v.label = 'spam', 0.5, 1)) * abs(v.distance)
            + 0.3 * (:now - v.time) / :day LIMIT :most""",
        values | {"now": now, "day": day, "most": most},
    )
    return [id for (id,) in rows]


def sampled(db: Database, search: Search, *, newest: int, most: int) -> list[int]:
    """The ids of unjudged verdicts, at random. Those that were offered before come first."""
    where, values = search.filters()
    rows = db.execute(
        f"""SELECT v.id FROM verdicts v
        WHERE {_recent(newest)} AND {_OPEN_TO_DOUBT} AND {where} AND NOT {HAS_LESSON}
        ORDER BY v.is_sampled DESC, (v.id * 2654435761) % 4294967296 LIMIT :most""",
        values | {"most": most},
    )
    return [id for (id,) in rows]


def mark_sampled(db: Database, ids: Sequence[int]) -> None:
    db.execute(f"UPDATE verdicts SET is_sampled = 1 WHERE id IN {among(ids)}")


class Settled(NamedTuple):
    seq: int
    is_spam: bool
    distance: float
    probability: float
    message: Message
    training: str
    basis: Basis


def last_before(db: Database, time: int) -> int:
    """Returns the `seq` of the last verdict from that time or earlier, or 0."""
    sql = "SELECT seq FROM verdicts WHERE +time <= ? ORDER BY seq DESC LIMIT 1"
    found = db.execute(sql, [time]).fetchone()
    return found[0] if found else 0


def count_between(db: Database, *, after: int, until: int) -> int:
    """Returns about how many verdicts came after that `seq`, up to that time. It takes no scan."""
    sql = "SELECT seq FROM verdicts WHERE time <= ? ORDER BY time DESC LIMIT 1"
    found = db.execute(sql, [until]).fetchone()
    return max(found[0] - after, 0) if found else 0


# A mail may have several verdicts: for several users, or under two names of one. So any lesson on
# it objects to them all. What is spam in one community need not be in another.
_OBJECTION = """FROM lessons l WHERE l.key = v.key AND l.undone_at IS NULL
    AND (l.is_shared OR l.user_key = v.user_key OR m.mail IS NOT NULL)"""


def settled(db: Database, *, last_verdict: int, last_lesson: int) -> Iterator[Settled]:
    """Yields the verdicts that none of those lessons objects to, newest first."""
    rows = db.execute(
        f"""SELECT v.seq, v.label = 'spam', v.distance, v.probability, v.training,
            v.last_lesson, v.last_retraction, {MESSAGE_COLUMNS}
        FROM verdicts v JOIN messages m USING (seq)
        WHERE v.seq <= ? AND v.is_evidence
        AND NOT EXISTS (SELECT 1 {_OBJECTION} AND (l.id <= ? OR NOT l.is_shared))
        ORDER BY v.seq DESC""",
        [last_verdict, last_lesson],
    )
    with contextlib.closing(rows):
        for seq, is_spam, distance, probability, training, *rest in rows:
            basis, message = Basis(*rest[:2]), message_from(*rest[2:])
            yield Settled(seq, bool(is_spam), distance, probability, message, training, basis)


def count_settled_ham(db: Database, *, until: int, most: int) -> int:
    rows = db.execute(
        f"""SELECT DISTINCT v.key FROM verdicts v JOIN messages m USING (seq)
        WHERE v.time <= ? AND v.is_evidence AND v.label != 'spam'
        AND NOT EXISTS (SELECT 1 {_OBJECTION}) LIMIT ?""",
        [until, most],
    )
    return len(rows.fetchall())


_OPEN_TO_DOUBT = "v.probability > 0 AND coalesce(v.rule, 'WARMING_UP') = 'WARMING_UP'"


def _recent(count: int) -> str:
    return f"v.seq > (SELECT max(seq) FROM verdicts) - {count}"
