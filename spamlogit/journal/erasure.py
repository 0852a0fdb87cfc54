"""Takes messages out of the journal. `Journal.wipe` then removes the traces."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from spamlogit.base.messages import Comment
from spamlogit.base.names import name_key, optional_key
from spamlogit.journal import lessons, retractions
from spamlogit.journal.journal import Database, among, by_author, conditions, insert, signed
from spamlogit.journal.messages import message_from
from spamlogit.journal.search import word_hashes
from spamlogit.mail.reading import as_displayed
from spamlogit.mail.sections import key_of
from spamlogit.rules.headers import Headers

AT_A_TIME = 5_000


@dataclass(frozen=True, kw_only=True)
class Target:
    """The messages that meet every condition that is given."""

    before: int | None = None
    user: str | None = None
    author: str | None = None  # or a mail's From address, or a comment's email or IP
    id: int | None = None

    @property
    def is_by_age(self) -> bool:
        """Age alone does not condemn a copy in a newer lesson, or in the training data."""
        return (self.user, self.author, self.id) == (None, None, None)

    @property
    def is_by_author_alone(self) -> bool:
        """Training data has no time, user or id, so nothing else can name a mail in it."""
        return self.author is not None and self == Target(author=self.author)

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

    @property
    def is_nothing(self) -> bool:
        return not (self.messages or self.sent_marks)


def expire(db: Database, before: int) -> int:
    """Drops some of the verdicts from before then, and says how many. Lessons stay."""
    rows = db.execute(
        f"SELECT seq FROM verdicts WHERE time < ? ORDER BY time LIMIT {AT_A_TIME}", [before]
    )
    _erase_verdicts(db, seqs := [seq for (seq,) in rows])
    return len(seqs)


def doomed_by(db: Database, target: Target) -> Doomed:
    where, values = target.filters(id_column="id")
    of_verdicts = dict(db.execute(f"SELECT seq, key FROM verdicts WHERE {where}", values))
    where, values = target.filters(id_column="verdict")
    of_lessons = dict(db.execute(f"SELECT id, key FROM lessons WHERE {where}", values))
    of_examples = _mail_from(db, target.author or "") if target.is_by_author_alone else {}
    judged, taught = set(of_verdicts.values()), set(of_lessons.values())
    messages = len(of_verdicts) + sum(key not in judged for key in of_lessons.values())
    messages += len(set(of_examples.values()) - judged - taught)

    if not target.is_by_age:  # the same message may have been taught or trained on under no name
        keys = judged | taught | set(of_examples.values())
        copies = f"key IN {among(keys | _keys_without_senders(db, of_verdicts, of_lessons))}"
        whose = "1" if target.user is None else "is_shared OR user_key = :user"
        sql = f"SELECT id, key FROM lessons WHERE {copies} AND ({whose})"
        of_lessons |= dict(db.execute(sql, values))
        of_examples |= dict(db.execute(f"SELECT rowid, key FROM examples WHERE {copies}"))
    where, values = _sent_filters(target)
    (sent_marks,) = db.execute(f"SELECT count(*) FROM sent WHERE {where}", values).fetchone()
    return Doomed(sorted(of_verdicts), list(of_lessons), list(of_examples), sent_marks, messages)


def erase(db: Database, target: Target) -> Doomed:
    doomed = doomed_by(db, target)
    where, values = _sent_filters(target)
    db.execute(f"DELETE FROM sent WHERE {where}", values)
    lessons.remove(db, doomed.lessons)

    examples = f"FROM examples WHERE rowid IN {among(doomed.examples)}"
    for (data,) in db.execute(f"SELECT DISTINCT data {examples}").fetchall():
        retractions.add(db, data=data)
    db.execute(f"DELETE {examples}")

    if not target.is_by_age:  # a verdict that is merely old goes as it would by `--keep`
        sql = f"SELECT min(seq) FROM verdicts WHERE is_evidence AND seq IN {among(doomed.verdicts)}"
        retractions.add(db, verdict=db.execute(sql).fetchone()[0])
    for start in range(0, len(doomed.verdicts), AT_A_TIME):
        _erase_verdicts(db, doomed.verdicts[start : start + AT_A_TIME])
    # To the search index, a deletion is one more entry. Only a merge drops the words' hashes.
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    return doomed


def _keys_without_senders(db: Database, seqs: Iterable[int], ids: Iterable[int]) -> set[int]:
    """Returns the keys that those verdicts' and lessons' comments would have as plain texts."""
    rows = db.execute(
        f"""SELECT text, comment FROM messages WHERE seq IN {among(seqs)} AND comment IS NOT NULL
        UNION SELECT text, comment FROM lesson_messages
        WHERE id IN {among(ids)} AND comment IS NOT NULL"""
    )
    comments = [found for row in rows if isinstance(found := message_from(*row), Comment)]
    texts = {text for comment in comments for text in (comment.text, comment.content)}
    return {signed(key_of(as_displayed(text))) for text in texts}


def _mail_from(db: Database, author: str) -> dict[int, int]:
    """Returns the key of each such mail in the training data, by `rowid`."""
    rows = db.execute("SELECT rowid, key, message FROM examples WHERE typeof(message) = 'blob'")
    wanted = name_key(author)
    return {row: key for row, key, raw in rows if wanted in map(name_key, Headers(raw).senders)}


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
    deletions = [("delete", seq, word_hashes(*texts)) for seq, *texts in rows]
    insert(db, "words (words, rowid, hashes)", deletions)
    for table in "verdicts", "messages":
        db.execute(f"DELETE FROM {table} WHERE seq IN {among(seqs)}")
