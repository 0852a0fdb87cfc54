"""Erases messages from the journal permanently, and from the models that have learnt from them.

`erase` is one transaction: it fails with nothing changed, or it stands. What comes after it cannot
fail any more. Whatever that does not manage is named as left.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spamlogit.base.arrays import Fingerprints
from spamlogit.base.errors import SpamlogitError, counted, warn
from spamlogit.base.messages import Comment
from spamlogit.base.safe_write import DAMAGED, kept_beside, remove_abandoned_drafts, set_aside
from spamlogit.features.fingerprints import fingerprints
from spamlogit.journal import belongings, copies, erasure, purges, trainings
from spamlogit.journal.belongings import Kind
from spamlogit.journal.erasure import Doomed, Target
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.messages import signed
from spamlogit.journal.purges import Purge
from spamlogit.journal.replay import Replayer
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import Text, key_of, originals
from spamlogit.model.file import DamagedModel
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import STARTER, Model, from_bytes, load, model_at
from spamlogit.refit.retraining import drop_stale_vocabularies
from spamlogit.service.filter import Filter
from spamlogit.service.journal_store import JournalStore, without
from spamlogit.service.kept_models import (
    belongs_to,
    is_among,
    model_in_use,
    shown,
)
from spamlogit.service.model_file import ModelFile, is_same


class Erased(NamedTuple):
    doomed: Doomed
    prints: Fingerprints  # of the messages, by which a model that has met them is known


class Purged(NamedTuple):
    doomed: Doomed
    left: list[str]  # each names a place that may still hold the messages, and what to do


def would_purge(journal: Journal, target: Target) -> Purged:
    with journal.reading() as db:
        doomed = erasure.doomed_by(db, target)
    return Purged(doomed, [*_spared(doomed), *_other_files(journal)])


def purge(journal: Journal, target: Target, *, model_path: str | None) -> Purged:
    with journal.reading() as db:
        is_backup = copies.is_backup(db)
    # A backup is purged by itself: the files that it knows of belong to its journal.
    with _store_of(journal, None if is_backup else model_path) as store:
        erased = erase(journal, target, store)
        if store:
            store.finish_change()
        if is_backup:
            with contextlib.suppress(JournalError), journal.connection(patience=1) as db:
                copies.mark_as_backup(db)
        return tidied_up(journal, erased, store, is_backup=is_backup)


def erase(
    journal: Journal, target: Target, store: JournalStore | None, *, record: Purge | None = None
) -> Erased:
    """`record` is that of a purge which is being done again."""
    replayer = store.replayer if store else Replayer(read_mail)
    model = store.in_use.model if store else None
    texts = {} if target.is_by_age else _texts_of(journal, target, replayer, model)
    with journal.writing() as db:
        doomed = erasure.doomed_by(db, target)
        keys = set(doomed.keys)
        gone = {key: text for key, text in texts.items() if signed(key) in keys}
        _take_own_lessons_back(db, journal, model, gone, replayer)
        erasure.erase(db, target, doomed)
        purges.add(db, record or Purge.of(target, doomed.keys))
        trainings.drop_handover(db, in_place_of=copies.NO_TRAINING)
        drop_stale_vocabularies(db, journal.path)
    return Erased(doomed, fingerprints(originals(list(gone.values())), jobs=1))


def tidied_up(
    journal: Journal, erased: Erased, store: JournalStore | None, *, is_backup: bool = False
) -> Purged:
    """Removes the traces. Call it once the model has had the chance to follow."""
    left = [*_spared(erased.doomed), *_traces_after_wiping(journal)]
    with contextlib.suppress(JournalError):  # the wipe has told of it
        left += _in_the_model(store, erased.prints) if store else []
        if not is_backup:
            left += _models_that_are_behind(journal, store) if erased.doomed.messages else []
            left += [*_drafts_after_removing(journal), *_other_files(journal)]
    return Purged(erased.doomed, left)


@contextlib.contextmanager
def _store_of(journal: Journal, model_path: str | None) -> Iterator[JournalStore | None]:
    """Where the model's file is of no use, the journal's own copy stands in for it."""
    with journal.reading() as db:
        model: Model | ModelFile | None = model_in_use(db, journal.path)
    if model_path and model:
        try:
            if os.path.exists(model_path):
                load(os.path.abspath(model_path))
            model = ModelFile(model_path)
        except DamagedModel:
            with contextlib.suppress(SpamlogitError):
                warn(f"{model_path} was damaged; it is now {set_aside(model_path, DAMAGED)}")
                model = ModelFile(model_path)
        except SpamlogitError as error:
            warn(str(error))
    with Filter(model, journal) if model else contextlib.nullcontext() as spam_filter:
        yield spam_filter.journal_store if spam_filter else None


def _texts_of(
    journal: Journal, target: Target, replayer: Replayer, model: Model | None
) -> dict[int, Text]:
    """Returns them by key. It may take long, so it comes before the journal is locked."""
    with journal.reading() as db:
        messages = set(erasure.messages_of(db, erasure.doomed_by(db, target)))
    messages |= {message.content for message in messages if isinstance(message, Comment)}
    texts = replayer.read(model, list(messages)) if model else NEWEST.texts(list(messages))
    return {key_of(text): text for text in texts}


def _take_own_lessons_back(
    db: Database,
    journal: Journal,
    model: Model | None,
    gone: Mapping[int, Text],
    replayer: Replayer,
) -> None:
    """A model with lessons that the journal lacks cannot be made anew from the journal.

    So its steps are taken back now, while the texts are still there.
    """

    def cleaned(taught: Model) -> Model:
        own = replayer.with_own_lessons(db, taught)
        return without(own, {key: gone[key] for key in own.lessons.labels_of(list(gone))})

    for training in trainings.with_model_files(db):
        kept = from_bytes(trainings.model_file(db, training.id) or b"", journal.path)
        if kept.lessons.count and not is_same(new := cleaned(kept), kept):
            trainings.set_model_file(db, training.id, new.to_bytes())
    if model and model.lessons.own_count:
        trainings.add_handover(db, cleaned(model).to_bytes(), in_place_of=model.training_id)


def _spared(doomed: Doomed) -> list[str]:
    if not doomed.spared:
        return []
    records = counted(doomed.spared, "other record")
    return [f"the same words in {records}, which may be another person's; `history` finds them"]


def _traces_after_wiping(journal: Journal) -> list[str]:
    try:
        if journal.wipe(rewrites=True, patience=journal.patience):
            return []
        cause = f"{journal.path}: another process is still reading them"
    except JournalError as error:
        cause = str(error)
    return [f"traces in the journal's file, until you run this again ({cause})"]


def _in_the_model(store: JournalStore, prints: Fingerprints) -> list[str]:
    if store.reconciler.is_behind:
        return ["what the model has learnt from them, until its next use with the journal"]
    model = store.in_use.model.with_lessons(None)
    is_met = model.has_met(prints)
    if is_met.any() and (is_met & ~load(STARTER).has_met(prints)).any():
        return [
            "what the model has learnt of the same words from data that a purge cannot reach; "
            "run `train` again without them"
        ]
    return []


def _models_that_are_behind(journal: Journal, store: JournalStore | None) -> list[str]:
    followed = [store.file.path] if store and store.file.path else []
    with journal.reading() as db:
        known = belongings.paths(db, Kind.MODEL, folder=journal.folder)
        others = [path for path in known if not is_among(path, followed) and os.path.exists(path)]
        behind = [
            path for path in others if (model := model_at(path)) is None or belongs_to(db, model)
        ]
    if store and not (followed or known):
        return ["the model's file, which the journal does not know; run this again with --model"]
    return [f"the model {shown(path)}, until its next use with the journal" for path in behind]


def _drafts_after_removing(journal: Journal) -> list[str]:
    with journal.reading() as db:
        paths = [p for kind in Kind for p in belongings.paths(db, kind, folder=journal.folder)]
    folders = {journal.folder, *(os.path.dirname(os.path.realpath(path)) for path in paths)}
    staying = (draft for folder in sorted(folders) for draft in remove_abandoned_drafts(folder))
    return [f"the temporary file {shown(draft)}, which is in use or not yours" for draft in staying]


def _other_files(journal: Journal) -> list[str]:
    with journal.reading() as db:
        backups = belongings.paths(db, Kind.BACKUP, folder=journal.folder)
        models = belongings.paths(db, Kind.MODEL, folder=journal.folder)
    old_copies = [
        old for path in (journal.real_path, *models, *backups) for old in kept_beside(path)
    ]
    return [
        *(
            f"the backup {shown(path)}; make it again, or purge it too"
            for path in backups
            if os.path.exists(path) and path not in old_copies
        ),
        *(f"the old copy {shown(path)}; remove it" for path in old_copies),
    ]
