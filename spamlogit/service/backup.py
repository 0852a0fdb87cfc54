"""Makes a backup of the journal, with its model and its rules."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter, warn
from spamlogit.base.safe_write import DAMAGED, REPLACED, replacing, set_aside
from spamlogit.journal import belongings, copies, lessons, trainings
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.errors import Damaged, JournalError
from spamlogit.journal.files import HELPER_SUFFIXES
from spamlogit.journal.journal import Journal, set_fact
from spamlogit.journal.replay import Replayer
from spamlogit.mail.reading import read_mail
from spamlogit.model.model import Model, load
from spamlogit.service.kept_models import is_among, model_in_use, note_use, shown
from spamlogit.service.model_file import with_id


class Contents(NamedTuple):
    """What a backup holds besides the journal, or what a restore has brought back."""

    model: Model | None
    model_path: str | None  # None where the model is the journal's own copy
    rules_path: str | None
    kept: str | None = None  # the new name of what `force` has replaced


class _Earlier(NamedTuple):
    """The file that a backup is about to replace."""

    keep_as: str | None = None  # the ending of its new name, unless it is to go
    rules: bytes | None = None


def back_up(
    journal: Journal,
    *,
    to: str,
    model_path: str | None,
    rules_path: str | None = None,
    force: bool = False,
) -> Contents:
    """The file `to` is replaced only by a backup that has been read back whole."""
    check_apart(to, journal.path)
    earlier = _earlier_file(to, journal, force=force)
    # The model first: the journal may then be ahead of it, but never behind.
    model = _model_unless_damaged(model_path)
    rules_path, rules = _rules_of(journal, named=rules_path)
    if rules is None and earlier.rules is not None:
        warn("the rules file is gone, so the backup keeps the rules that it had")
        rules = earlier.rules
    _note(journal, Belonging(Kind.BACKUP, to))  # now, so that a purge finds a draft after a kill
    kept, replayer = None, Replayer(read_mail)
    with replacing(to, b"") as draft:
        with copies.copying(journal, to_draft=draft, for_path=to) as copy:
            if model:
                note_use(copy, model, replayer)
                trainings.add_handover(copy, model.to_bytes(), in_place_of=copies.NO_TRAINING)
            elif trained := model_in_use(copy, journal.path):
                model_path = None
                model = replayer.with_only(copy, trained, lessons.standing(copy))
            if rules_path:
                belongings.note(copy, Belonging(Kind.RULES, rules_path), folder=journal.folder)
            set_fact(copy, copies.RULES, rules)
            set_fact(copy, copies.HOME, os.fsencode(journal.real_path))
            copies.mark_as_backup(copy)
        if earlier.keep_as:
            kept = set_aside(to, earlier.keep_as)
    return Contents(model and with_id(model), model_path if model else None, rules_path, kept)


def check_apart(backup: str, journal_path: str) -> None:
    own_files = [os.path.realpath(journal_path) + suffix for suffix in ("", *HELPER_SUFFIXES)]
    if is_among(backup, own_files):
        raise SpamlogitError(f"{backup}: that is the journal itself; name another file")


def _earlier_file(path: str, journal: Journal, *, force: bool) -> _Earlier:
    """Only this journal's own backup is replaced without a word."""
    if os.path.exists(f"{os.path.realpath(path)}-wal"):
        raise SpamlogitError(f"{path}: that journal is in use, so it is not replaced; name another")
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return _Earlier()
    try:
        label = copies.label_of(path)
    except Damaged:  # nobody can tell whose it is, and parts of it may be saved
        return _Earlier(keep_as=DAMAGED)
    with journal.reading() as db:
        name, _ = lessons.revision(db)
    if label.is_backup and label.journal == name:
        return _Earlier(rules=label.rules)
    if force:
        return _Earlier(keep_as=REPLACED)
    others = f"name another file, or add {parameter('force', True)}"
    if not label.is_backup:
        raise SpamlogitError(f"{path}: that is a journal and no backup, so it stays; {others}")
    raise SpamlogitError(
        f"{path}: that is the backup of another journal than {journal.path}, so it stays\n"
        f"if the journal was lost, get it back with `spamlogit backup --restore {path}`; "
        f"or else {others}"
    )


def _model_unless_damaged(path: str | None) -> Model | None:
    if path is None or not os.path.exists(path):
        return None
    try:
        return load(os.path.abspath(path))
    except SpamlogitError as error:
        warn(f"{error}; the backup has the journal's copy of the model instead")
        return None


def _rules_of(journal: Journal, *, named: str | None) -> tuple[str | None, bytes | None]:
    """Returns the file and its content."""
    with journal.reading() as db:
        known = belongings.paths(db, Kind.RULES, folder=journal.folder)[:1]
    if (path := named or next(filter(os.path.exists, known), None)) is None:
        return None, None
    try:
        return shown(path), Path(path).read_bytes()
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot read the rules: {error.strerror}") from error


def _note(journal: Journal, backup: Belonging) -> None:
    with contextlib.suppress(JournalError):  # one that is full or read-only needs a backup most
        with journal.reading() as db:
            known = belongings.paths(db, Kind.BACKUP, folder=journal.folder)
            if copies.is_backup(db) or is_among(backup.path, known):
                return
        with journal.writing(patience=2) as db:
            belongings.note(db, backup, folder=journal.folder)
