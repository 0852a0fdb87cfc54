"""Takes messages out of the journal. `Journal.wipe` then removes the traces.

A purge reaches the messages that it names, and their copies: other verdicts, lessons and training
data with the same words. But if somebody else has written those words too, their verdicts and
lessons stay, and so does any copy that names nobody, since it may be theirs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from spamlogit.base.messages import Message
from spamlogit.base.names import IPV6_SUBSCRIBER_BITS, name_key, optional_key
from spamlogit.journal import lessons, retractions
from spamlogit.journal.journal import Database, among, by_author, conditions, insert
from spamlogit.journal.messages import MESSAGE_COLUMNS, message_from
from spamlogit.journal.search import searchable
from spamlogit.rules.headers import Headers

AT_A_TIME = 5_000


@dataclass(frozen=True, kw_only=True)
class Target:
    """The messages that meet every condition that is given."""

    before: int | None = None
    user: str | None = None
    author: str | None = None  # or a mail's From address, or a comment's name, email or IP
    id: int | None = None
    keys: frozenset[int] = frozenset()  # of messages that it has matched in a later journal

    @property
    def is_by_age(self) -> bool:
        """Age alone does not condemn a copy in a newer lesson, or in the training data."""
        return (self.user, self.author, self.id) == (None, None, None)

    @property
    def is_by_author_alone(self) -> bool:
        """Training data has no time, user or id, so nothing else can name a mail in it."""
        return self.author is not None and (self.before, self.user, self.id) == (None, None, None)

    def filters(self, *, id_column: str) -> tuple[str, dict[str, object]]:
        return conditions(
            before=("time < :before", self.before),
            user=("user_key = :user", optional_key(self.user)),
            author=by_author(self.author),
            id=(f"{id_column} = :id", self.id),
        )


class Doomed(NamedTuple):
    """All that an erasure reaches."""

    verdicts: list[int]  # by `seq`
    lessons: list[int]
    examples: list[int]  # by `rowid`
    sent_marks: int
    messages: int  # a verdict counts as one, together with its lessons and its training copy
    keys: list[int]  # of the messages of which no copy stays
    spared: int  # verdicts, lessons and examples with the same words, which stay

    @property
    def is_nothing(self) -> bool:
        return not (self.messages or self.sent_marks)


class _Row(NamedTuple):
    """A verdict, a lesson or an example."""

    table: Literal["verdicts", "lessons", "examples"]
    number: int  # its `rowid`
    key: int
    words: int  # the key of its text alone: a comment's own key also covers its sender
    time: int = 0
    user: str | None = None
    writer: frozenset[str] = frozenset()  # the keys of the names by which they are known


def expire(db: Database, before: int) -> int:
    """Drops some of the verdicts from before then, and says how many. Lessons stay."""
    rows = db.execute(
        f"SELECT seq FROM verdicts WHERE time < ? ORDER BY time LIMIT {AT_A_TIME}", [before]
    )
    _erase_verdicts(db, seqs := [seq for (seq,) in rows])
    return len(seqs)


def doomed_by(db: Database, target: Target) -> Doomed:
    named = {
        *_rows(db, "verdicts", *target.filters(id_column="id")),
        *_rows(db, "lessons", *target.filters(id_column="verdict")),
    }
    if target.is_by_author_alone:
        wanted = name_key(target.author or "")
        named |= {row for row in _mail_in_the_data(db) if wanted in row.writer}
    copies, spared = (set(), set()) if target.is_by_age else _copies_of(db, named, target)
    doomed = named | copies

    def numbers_in(table: str) -> list[int]:
        return sorted(row.number for row in doomed if row.table == table)

    verdicts = [row for row in doomed if row.table == "verdicts"]
    words_without_a_verdict = {row.words for row in doomed} - {row.words for row in verdicts}
    keys = set() if target.is_by_age else _keys_of(doomed) | target.keys
    where, values = _sent_filters(target)
    (sent_marks,) = db.execute(f"SELECT count(*) FROM sent WHERE {where}", values).fetchone()
    return Doomed(
        verdicts=numbers_in("verdicts"),
        lessons=numbers_in("lessons"),
        examples=numbers_in("examples"),
        sent_marks=sent_marks,
        messages=len(verdicts) + len(words_without_a_verdict),
        keys=sorted(keys - _keys_of(spared)),
        spared=len(spared),
    )


def messages_of(db: Database, doomed: Doomed) -> Iterator[Message]:
    rows = db.execute(
        f"""SELECT {MESSAGE_COLUMNS} FROM messages WHERE seq IN {among(doomed.verdicts)}
        UNION ALL SELECT {MESSAGE_COLUMNS} FROM lesson_messages WHERE id IN {among(doomed.lessons)}
        UNION ALL SELECT message, NULL FROM examples WHERE rowid IN {among(doomed.examples)}"""
    )
    return (message_from(*columns) for columns in rows)


def erase(db: Database, target: Target, doomed: Doomed) -> None:
    where, values = _sent_filters(target)
    db.execute(f"DELETE FROM sent WHERE {where}", values)
    lessons.remove(db, doomed.lessons)

    examples = f"FROM examples WHERE rowid IN {among(doomed.examples)}"
    for (data,) in db.execute(f"SELECT DISTINCT data {examples}").fetchall():
        retractions.add(db, data=data)
    db.execute(f"DELETE {examples}")

    if not target.is_by_age:  # a verdict that is merely old goes as it would by `--keep`
        sql = f"""SELECT min(seq) FROM verdicts
            WHERE (is_evidence OR rule IS NULL) AND seq IN {among(doomed.verdicts)}"""
        retractions.add(db, verdict=db.execute(sql).fetchone()[0])
    for start in range(0, len(doomed.verdicts), AT_A_TIME):
        _erase_verdicts(db, doomed.verdicts[start : start + AT_A_TIME])
    # To the search index, a deletion is one more entry. Only a merge drops its trigrams.
    db.execute("INSERT INTO trigrams (trigrams) VALUES ('optimize')")


def all_names(db: Database) -> set[str]:
    """Returns every name by which a target could match anything."""
    an_address_of_the_ip_key = f"replace(ip_key, '/{IPV6_SUBSCRIBER_BITS}', '')"
    columns = "user_key", "author_key", "email_key", "name_key", an_address_of_the_ip_key
    queries = [
        f"SELECT {each} FROM {table}" for table in ("verdicts", "lessons") for each in columns
    ]
    rows = db.execute(" UNION ".join([*queries, "SELECT mark FROM sent", "SELECT user FROM sent"]))
    names = {name for (name,) in rows if name}
    return names.union(*(row.writer for row in _mail_in_the_data(db)))


def _copies_of(db: Database, named: set[_Row], target: Target) -> tuple[set[_Row], set[_Row]]:
    """Returns the other rows with the same words: those that go too, and those that stay."""
    keys = among(_keys_of(named) | target.keys)
    same_words = f"key IN {keys} OR words_key IN {keys}"
    examples = db.execute(f"SELECT rowid, key FROM examples WHERE key IN {keys}")
    found = {*_rows(db, "verdicts", same_words, {}), *_rows(db, "lessons", same_words, {})} - named
    named_examples = {row.number for row in named if row.table == "examples"}
    found |= {_Row("examples", n, key, key) for n, key in examples if n not in named_examples}

    writers = defaultdict[int, set[str]](set)  # by words
    for row in named:
        writers[row.words] |= row.writer

    def is_theirs(row: _Row) -> bool:
        # A purge that is done again may no longer find the message that named its writer.
        is_known_by_key = row.key in target.keys and row.words not in writers
        return is_known_by_key or not row.writer.isdisjoint(writers.get(row.words, ()))

    def is_outside_the_target(row: _Row) -> bool:
        is_too_new = row.table == "verdicts" and row.time >= (target.before or row.time + 1)
        is_for_another = target.user and row.user and row.user != name_key(target.user)
        return bool(is_too_new or is_for_another or (row.writer and not is_theirs(row)))

    spared = set(filter(is_outside_the_target, found))
    shared_words = {row.words for row in spared}
    is_about_a_user = target.user is not None  # who only received them, as the others did
    spared |= {
        row for row in found if row.words in shared_words and (is_about_a_user or not row.writer)
    }
    return found - spared, spared


def _rows(
    db: Database, table: Literal["verdicts", "lessons"], where: str, values: dict[str, object]
) -> Iterator[_Row]:
    rows = db.execute(
        f"""SELECT rowid, key, coalesce(words_key, key), time, user_key,
            author_key, email_key, name_key, ip_key FROM {table} WHERE {where}""",
        values,
    )
    for number, key, words, time, user, author, email, name, ip in rows:
        # Many people share a first name or an IP, so those count only where nothing better does.
        writer = frozenset(filter(None, [author, email])) or frozenset(filter(None, [name or ip]))
        yield _Row(table, number, key, words, time, user, writer)


def _mail_in_the_data(db: Database) -> Iterator[_Row]:
    rows = db.execute("SELECT rowid, key, message FROM examples WHERE typeof(message) = 'blob'")
    for number, key, raw in rows:
        senders = frozenset(map(name_key, Headers(raw).senders))
        yield _Row("examples", number, key, key, writer=senders)


def _keys_of(rows: Iterable[_Row]) -> set[int]:
    return {key for row in rows for key in (row.key, row.words)}


def _sent_filters(target: Target) -> tuple[str, dict[str, object]]:
    return conditions(
        before=("time < :before", target.before),
        user=("user = :user", optional_key(target.user)),
        author=("mark = :author", optional_key(target.author)),
        id=("0", target.id),
    )


def _erase_verdicts(db: Database, seqs: list[int]) -> None:
    if not seqs:
        return
    rows = db.execute(
        f"SELECT seq, text, other_text FROM messages WHERE seq IN {among(seqs)} ORDER BY seq"
    )
    deletions = [("delete", seq, searchable(*texts)) for seq, *texts in rows]
    insert(db, "trigrams (trigrams, rowid, text)", deletions)
    for table in "verdicts", "messages":
        db.execute(f"DELETE FROM {table} WHERE seq IN {among(seqs)}")
