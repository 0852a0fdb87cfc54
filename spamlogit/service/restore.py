"""Goes back to a backup.

All the work is done on a scratch copy of it. One transaction then puts that in the journal's place.
What fails before it changes nothing, and what fails after it is finished by the next process.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter, warn
from spamlogit.base.safe_write import (
    DAMAGED,
    REPLACED,
    check_writable,
    free_name_beside,
    keep_beside,
    replacing,
    set_aside,
)
from spamlogit.journal import belongings, copies, lessons, purges, trainings
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.errors import Damaged
from spamlogit.journal.files import HELPER_SUFFIXES
from spamlogit.journal.journal import Database, Journal, drop_fact, fact, set_fact
from spamlogit.journal.purges import Purge
from spamlogit.journal.replay import Replayer
from spamlogit.mail.reading import read_mail
from spamlogit.model.file import check_replaceable
from spamlogit.model.model import Model, from_bytes, model_at
from spamlogit.service import purge, rules_backup
from spamlogit.service.backup import Contents, back_up, check_apart
from spamlogit.service.filter import Filter
from spamlogit.service.kept_models import belongs_to, is_among, model_in_use, shown
from spamlogit.service.model_file import ModelFile, with_id

USUAL_RULES = "rules.toml"


class Restored(NamedTuple):
    contents: Contents
    purged_again: int  # messages


class _Present(NamedTuple):
    """The journal that is about to be replaced."""

    name: str | None = None  # None if it is gone or damaged
    is_empty: bool = True
    is_damaged: bool = False
    purges: tuple[Purge, ...] = ()
    model_paths: tuple[str, ...] = ()
    rules_paths: tuple[str, ...] = ()


class _Backup(NamedTuple):
    name: str
    model: Model | None
    rules: bytes | None
    model_path: str | None  # where each was, if that is a place for it here too
    rules_path: str | None


def restore(
    journal_path: str,
    *,
    backup: str,
    model_path: str | None,
    usual_model_path: str,
    rules_path: str | None = None,
    force: bool = False,
) -> Restored:
    """The model and the rules go to the files that are named, or else to where they were."""
    check_apart(backup, journal_path)
    present = _present(journal_path)
    with copies.opened_backup(backup, beside=journal_path) as scratch:
        found = _unpacked(scratch, backup, home=os.path.realpath(journal_path))
        is_another = present.name not in (None, found.name)
        if is_another and not (present.is_empty or force):
            raise SpamlogitError(
                f"{backup}: that is the backup of another journal, and would replace all that "
                f"{journal_path} holds\nadd {parameter('force', True)} to restore it all the same, "
                "and keep that journal beside it"
            )
        if model_path and present.model_paths and not force:
            _check_is_no_other_model(model_path, present, journal_path)
        model_path = model_path or next(iter(present.model_paths), found.model_path)
        file = ModelFile(shown(model_path or usual_model_path))
        rules_path = rules_path or next(iter(present.rules_paths), found.rules_path)
        rules_path = None if found.rules is None else shown(rules_path or USUAL_RULES)

        file.check_can_change()
        if rules_path:
            check_writable(rules_path)
        model, purged_again = _purged_again(scratch, found.model, present, is_another=is_another)
        kept = _kept_beside(journal_path, present) if is_another and not present.is_empty else None
        with file.turn():
            if model:
                is_its_file = is_among(file.path, [*present.model_paths, found.model_path or ""])
                _make_room(scratch, file.path, model, present, is_its_file=is_its_file)
            with scratch.writing() as db:
                _note_the_files(db, scratch, journal_path, present, model, file.path)
                belongings.note(db, Belonging(Kind.BACKUP, backup), folder=scratch.folder)
                if rules_path and found.rules is not None:
                    rules_backup.begin_restoring(
                        db, found.rules, path=rules_path, folder=scratch.folder
                    )
            _put_in_place(scratch, journal_path, present, model, file.path)
    with _only_warning(), Journal(journal_path) as journal:
        rules_backup.finish_restoring(journal)
    return Restored(Contents(model, file.path if model else None, rules_path, kept), purged_again)


def _present(path: str) -> _Present:
    if not os.path.exists(path):
        return _Present()
    try:
        with Journal(path) as journal, journal.reading() as db:
            model_paths, rules_paths = (
                tuple(
                    each
                    for each in belongings.paths(db, kind, folder=journal.folder)
                    if os.path.isdir(os.path.dirname(each))
                )
                for kind in (Kind.MODEL, Kind.RULES)
            )
            return _Present(
                name=lessons.revision(db)[0],
                is_empty=copies.is_empty(db),
                purges=tuple(purges.in_order(db)),
                model_paths=model_paths,
                rules_paths=rules_paths,
            )
    except Damaged:
        return _Present(is_damaged=True)


def _unpacked(scratch: Journal, backup: str, *, home: str) -> _Backup:
    """Takes out what only a backup holds, so that the scratch copy is a journal again."""
    with scratch.writing() as db:
        file = trainings.handover(db, in_place_of=copies.NO_TRAINING)
        model = from_bytes(file, backup) if file else model_in_use(db, backup)
        rules, was_here = fact(db, copies.RULES), fact(db, copies.HOME) == os.fsencode(home)
        trainings.end_handovers(db)
        for name in copies.RULES, copies.HOME:
            drop_fact(db, name)
        set_fact(db, "writes", 1)

        def place_of(kind: Kind) -> str | None:
            """A trial restore into another folder must not write over the files in service."""
            for path in belongings.paths(db, kind, folder=scratch.folder)[:1]:
                is_inside = os.path.normpath(path).startswith(os.path.join(scratch.folder, ""))
                if (is_inside or was_here) and os.path.isdir(os.path.dirname(path)):
                    return path
            return None

        # The backup's word alone does not get its content written into just any kind of file.
        rules_path = place_of(Kind.RULES)
        rules_path = rules_path if rules_path and rules_path.endswith(".toml") else None
        name, model_path = lessons.revision(db)[0], place_of(Kind.MODEL)
    if model and not file:
        model = Replayer(read_mail).caught_up(scratch, model)
    return _Backup(name, model and with_id(model), rules, model_path, rules_path)


def _check_is_no_other_model(path: str, present: _Present, journal_path: str) -> None:
    if os.path.exists(path) and not is_among(path, present.model_paths):
        raise SpamlogitError(
            f"{parameter('model', path)} is not the model of {journal_path}, which is "
            f"{shown(present.model_paths[0])}; to replace it, add {parameter('force', True)}"
        )


def _purged_again(
    scratch: Journal, model: Model | None, present: _Present, *, is_another: bool
) -> tuple[Model | None, int]:
    """Erases what was purged after the backup. Returns the model then, and how many messages."""
    with scratch.reading() as db:
        done = {each.token for each in purges.in_order(db)}
        missed = [each for each in present.purges if each.token not in done]
        if is_another:
            missed = list(filter(None, map(Purge.for_another_journal, missed)))
        if not missed:
            return model, 0
        targets = purges.targets_in(db, missed)
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(Filter(model, scratch)).journal_store if model else None
        erased = [
            purge.erase(scratch, target, store, record=record)
            for target, record in zip(targets, missed, strict=True)
        ]
        if store:
            store.finish_change()
            if store.reconciler.is_behind:
                raise SpamlogitError("the backup's model could not be rid of what was purged since")
            model = store.in_use.model
    scratch.wipe(rewrites=True, patience=0)
    return model, sum(each.doomed.messages for each in erased)


def _kept_beside(journal_path: str, present: _Present) -> str:
    """As a backup, so that it has its model and its rules, and `--restore` brings it back."""
    name = free_name_beside(journal_path, REPLACED)
    with Journal(journal_path) as journal:
        back_up(journal, to=name, model_path=next(iter(present.model_paths), None))
    return name


def _make_room(
    scratch: Journal, path: str, model: Model, present: _Present, *, is_its_file: bool
) -> None:
    """Keeps a model that no journal could bring back, and sets a damaged one aside."""
    if (old := model_at(path)) is None:
        try:
            check_replaceable(path)
        except SpamlogitError:
            if not is_its_file:
                raise
            warn(f"{path} was damaged; it is now {set_aside(path, DAMAGED)}")
        return
    with scratch.reading() as db:
        is_its_own = belongs_to(db, old) or is_among(path, present.model_paths)
    has_only_it = old.lessons.own_count or present.is_empty or present.is_damaged
    if not is_its_own or (has_only_it and model.lessons_lacking(old.without_its_journal())):
        warn(f"the model that the backup's replaces is kept as {keep_beside(path, old.to_bytes())}")


def _note_the_files(
    db: Database,
    scratch: Journal,
    journal_path: str,
    present: _Present,
    model: Model | None,
    model_path: str,
) -> None:
    if present.name is None:
        belongings.replace_all(db, with_those_of=None)
    else:
        with Journal(journal_path) as journal, journal.reading() as live:
            belongings.replace_all(db, with_those_of=live)
    if model:
        file = Belonging(Kind.MODEL, model_path, model.training_id)
        belongings.note(db, file, folder=scratch.folder)
        if old := model_at(model_path):  # for the next process, should the file stay as it is
            trainings.add_handover(db, model.to_bytes(), in_place_of=old.training_id)


def _put_in_place(
    scratch: Journal, journal_path: str, present: _Present, model: Model | None, model_path: str
) -> None:
    with contextlib.ExitStack() as drafts:
        if model:  # first, so that a full disk shows before anything has changed
            drafts.enter_context(model.drafting(model_path))
        if present.name is None:
            _write_anew(scratch, journal_path, is_damaged=present.is_damaged)
        else:
            _write_over(scratch, journal_path, present)
        with _only_warning():
            drafts.close()
            with Journal(journal_path) as journal, journal.writing() as db:
                trainings.end_handovers(db)


def _write_over(scratch: Journal, path: str, present: _Present) -> None:
    with Journal(path) as journal:
        with journal.writing() as live, scratch.writing() as db:  # the first checks that we may
            if tuple(purges.in_order(live)) != present.purges:
                raise SpamlogitError(f"{path}: it has just had a purge; run this again")
            copies.go_on_counting(db, after=live)
        copies.copy_in(scratch, journal)


def _write_anew(scratch: Journal, path: str, *, is_damaged: bool) -> None:
    with replacing(path, b"") as draft:
        with copies.copying(scratch, to_draft=draft, for_path=path):
            pass
        # Also where only a WAL is left, which SQLite would lay over the new file.
        kept = set_aside(path, DAMAGED, with_suffixes=HELPER_SUFFIXES)
        if is_damaged:
            warn(f"{path} was damaged; it is now {kept}")
    warn("the old journal could not be read, so repeat any `purge` that came after the backup")


@contextlib.contextmanager
def _only_warning() -> Iterator[None]:
    try:
        yield
    except SpamlogitError as error:
        warn(f"{error}; the journal is restored, and its next use finishes the rest")
