"""The trained models that have been in use, and the data that they were trained on."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base.messages import BareMessage
from spamlogit.journal import retractions
from spamlogit.journal.journal import Database, fact, insert, renew_token, set_fact
from spamlogit.journal.retractions import Basis

ALWAYS_KEPT = 4  # the newest, however long ago they were used


class Training(NamedTuple):
    """What a model was trained on. The columns in `schema.py` say what each field means."""

    id: str
    time: int = 0
    data: str | None = None
    last_lesson: int = 0
    last_verdict: int = 0
    last_retraction: int = 0
    replaced: str | None = None
    redone_as: str | None = None
    start: str | None = None


class Example(NamedTuple):
    key: int
    is_spam: bool
    message: BareMessage


class Validation(NamedTuple):
    """How a model of some data did on the part that was held out."""

    held_out: int
    mistakes: int


def get(db: Database, id: str) -> Training | None:
    sql = f"SELECT {', '.join(Training._fields)} FROM trainings WHERE id = ?"
    found = db.execute(sql, [id]).fetchone()
    return found and Training._make(found)


def add(db: Database, training: Training, model_file: bytes) -> None:
    """It takes the place of any earlier record of the same training."""
    marks = ", ".join("?" * len(training))
    db.execute(
        f"""REPLACE INTO trainings ({", ".join(Training._fields)}, last_used)
        VALUES ({marks}, (SELECT last_used FROM trainings WHERE id = ?))""",
        [*training, training.id],
    )
    db.execute("REPLACE INTO models VALUES (?, ?)", [training.id, model_file])
    renew_token(db, "trainings_revision")


def add_start(db: Database, id: str, model_file: bytes) -> str:
    """Returns the name under which `model_file` finds it."""
    db.execute("REPLACE INTO models VALUES (?, ?)", [name := f"start {id}", model_file])
    return name


def revision(db: Database) -> str:
    """A token that changes whenever a training is added, redone or handed over."""
    return str(fact(db, "trainings_revision"))


def in_use(db: Database) -> str | None:
    id: str | None = fact(db, "training_in_use")
    return id


def note_use(db: Database, id: str, time: int) -> None:
    db.execute("UPDATE trainings SET last_used = ? WHERE id = ?", [time, id])
    set_fact(db, "training_in_use", id)


def model_file(db: Database, id: str) -> bytes | None:
    found = db.execute("SELECT file FROM models WHERE training = ?", [id]).fetchone()
    return bytes(found[0]) if found else None


def set_model_file(db: Database, id: str, model_file: bytes | None) -> None:
    """With None, the journal still knows of the training, but can no longer bring it back."""
    if model_file is None:
        db.execute("DELETE FROM models WHERE training = ?", [id])
    else:
        db.execute("UPDATE models SET file = ? WHERE training = ?", [model_file, id])


def with_model_files(db: Database) -> list[Training]:
    sql = f"SELECT {', '.join(Training._fields)} FROM trainings JOIN models ON id = training"
    return list(map(Training._make, db.execute(sql)))


def has_lost_lessons(db: Database, training: Training) -> bool:
    return any(
        retractions.has_lost_lessons(db, Basis(each.last_lesson, each.last_retraction))
        for each in _with_its_starts(db, training)
    )


def is_stale(db: Database, training: Training) -> bool:
    """Whether anything that it was trained on has been taken back since."""
    return has_lost_lessons(db, training) or any(
        retractions.has_lost_messages(
            db, since=each.last_retraction, data=each.data, last_verdict=each.last_verdict
        )
        for each in _with_its_starts(db, training)
    )


def _with_its_starts(db: Database, training: Training) -> list[Training]:
    """A model knows all that its start knew, and that may be one of the journal's trainings."""
    found = [training]
    while (start := get(db, found[-1].start or "")) and start not in found:
        found.append(start)
    return found


def set_redone(db: Database, id: str, *, redone_as: str) -> None:
    if id != redone_as:
        db.execute("UPDATE trainings SET redone_as = ? WHERE id = ?", [redone_as, id])
        renew_token(db, "trainings_revision")


def as_redone(db: Database, id: str | None) -> Training | None:
    """Returns that training, or the one that it has last been redone as."""
    training, met = get(db, id) if id else None, {id}
    while training and training.redone_as not in (None, *met):
        met.add(training.redone_as)
        if (redone := get(db, training.redone_as or "")) is None:
            break
        training = redone
    return training


def ancestry(db: Database, id: str | None) -> list[Training]:
    """Returns that training, the one that it replaced, and so on, each as it has been redone."""
    found: list[Training] = []
    while (training := as_redone(db, id)) and training not in found:
        found.append(training)
        id = training.replaced
    return found


def handover(db: Database, *, in_place_of: str) -> bytes | None:
    """Returns the file of the model that is to take that training's place, if any is."""
    found = db.execute("SELECT file FROM handovers WHERE in_place_of = ?", [in_place_of]).fetchone()
    return bytes(found[0]) if found else None


def add_handover(db: Database, model_file: bytes, *, in_place_of: str) -> None:
    db.execute("REPLACE INTO handovers VALUES (?, ?)", [in_place_of, model_file])
    renew_token(db, "trainings_revision")


def drop_handover(db: Database, *, in_place_of: str) -> None:
    db.execute("DELETE FROM handovers WHERE in_place_of = ?", [in_place_of])


def end_handovers(db: Database) -> None:
    if db.execute("DELETE FROM handovers").rowcount:
        renew_token(db, "trainings_revision")


def add_data(db: Database, examples: Sequence[Example], validation: Validation) -> str:
    """Returns its id. The same data is kept once."""
    marks = sorted(example.key ^ example.is_spam for example in examples)
    id = hashlib.sha256(repr(marks).encode()).hexdigest()[:12]
    db.execute("INSERT OR IGNORE INTO datasets VALUES (?, ?, ?)", [id, *validation])
    (kept,) = db.execute("SELECT count(*) FROM examples WHERE data = ?", [id]).fetchone()
    if kept != len(examples):  # it is new, or is given again after a purge
        db.execute("DELETE FROM examples WHERE data = ?", [id])
        insert(db, "examples", [(id, *example) for example in examples])
    return id


def examples(db: Database, data: str | None) -> list[Example]:
    rows = db.execute(
        "SELECT key, is_spam, message FROM examples WHERE data = ? ORDER BY rowid", [data]
    )
    return [Example(key, bool(is_spam), message) for key, is_spam, message in rows]


def example_labels(db: Database, training: str) -> list[bool]:
    sql = "SELECT is_spam FROM trainings t JOIN examples USING (data) WHERE t.id = ?"
    return [bool(is_spam) for (is_spam,) in db.execute(sql, [training])]


def validation(db: Database, data: str | None) -> Validation | None:
    found = db.execute("SELECT held_out, mistakes FROM datasets WHERE id = ?", [data]).fetchone()
    return found and Validation._make(found)


def prune(db: Database) -> None:
    """Keeps the newest, those that others rest on, and those that a kept verdict came from."""
    unused = db.execute(
        f"""WITH newest AS (SELECT id, replaced FROM trainings
            ORDER BY id = :in_use DESC, rowid = (SELECT max(rowid) FROM trainings) DESC,
                coalesce(last_used, time) DESC LIMIT {ALWAYS_KEPT})
        SELECT id FROM trainings t
        WHERE NOT EXISTS (SELECT 1 FROM newest WHERE t.id IN (newest.id, newest.replaced))
        AND NOT EXISTS (SELECT 1 FROM trainings WHERE t.id IN (redone_as, start))
        AND coalesce(last_used, 0) < coalesce((SELECT min(time) FROM verdicts), 1 << 62)""",
        {"in_use": in_use(db)},
    ).fetchall()
    db.executemany("DELETE FROM trainings WHERE id = ?", unused)
    if unused:
        db.execute(
            """DELETE FROM models WHERE training NOT IN
            (SELECT id FROM trainings UNION SELECT coalesce(start, '') FROM trainings)"""
        )
        db.execute(
            "DELETE FROM datasets WHERE id NOT IN (SELECT coalesce(data, '') FROM trainings)"
        )
        db.execute("DELETE FROM examples WHERE data NOT IN (SELECT id FROM datasets)")
