"""Trains a new model from the journal and puts it in use, and takes that back."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.journal import belongings, lessons, retractions, trainings, verdicts
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.messages import signed
from spamlogit.journal.replay import Replayer, trained_model
from spamlogit.journal.trainings import Example, Training, Validation
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import key_of
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import STARTER, Model
from spamlogit.refit.candidates import candidate_for, has_a_start, start_of
from spamlogit.service.filter import Filter
from spamlogit.service.kept_models import note_use
from spamlogit.service.lesson_rows import take_in
from spamlogit.sources.dataset import Sample
from spamlogit.training.options import start_name
from spamlogit.training.vectoriser import Resources

OVERTAKEN = "another model was put in use meanwhile"


class Refitted(NamedTuple):
    replaced: bool
    reason: str
    id: str | None  # of the model that is now in use
    would_replace: bool = False


def refit(
    spam_filter: Filter,
    *,
    settled_until: int,
    more_examples: Sequence[Example] = (),
    is_dry_run: bool = False,
    may_lose: bool = False,
    resources: Resources | None = None,
) -> Refitted:
    """`may_lose` allows it to drop the lessons, or the start, that the journal lacks."""
    store = spam_filter.require_journal("`refit`")
    if not is_dry_run:
        spam_filter.file.check_can_change()
    out_of_reach = _take_in_own_lessons(spam_filter, more_examples, is_dry_run=is_dry_run)
    old = up_to_date(spam_filter)
    with store.journal.reading() as db:
        before = trainings.get(db, old.training_id) or Training(old.training_id)
        plan = _plan_after(db, before, settled_until=settled_until)
        kept = trainings.examples(db, before.data)
        lacks_its_start = has_a_start(old) and not start_of(db, old, before, store.journal.path)
    if before.data is None and not more_examples and not old.is_starter:
        raise SpamlogitError(
            "the journal lacks the data that this model was trained on, and a refit would throw "
            "that knowledge away; give it once, as `spamlogit refit DATA`"
        )
    if (out_of_reach or lacks_its_start) and not may_lose:
        return Refitted(False, _what_would_be_lost(lessons=out_of_reach), old.id)
    examples = _joined(kept, more_examples)
    new, reason, validation = candidate_for(
        store.journal,
        spam_filter.wiring.read_mail,
        resources or Resources(),
        old=old,
        before=before,
        plan=plan,
        examples=examples,
        has_new_examples=bool(more_examples),
    )
    if new is None or is_dry_run:
        return Refitted(False, reason, old.id, would_replace=new is not None)

    with store.journal.writing() as db:
        note_use(db, old, store.replayer)
        if more_examples or before.data is None:
            plan = plan._replace(data=_add_data(db, kept, examples, validation, before=before))
        if new.training_id == old.training_id:
            plan = plan._replace(replaced=before.replaced)
        trainings.add(db, plan._replace(id=new.training_id), new.to_bytes())
        trainings.prune(db)
    if new.training_id == old.training_id:
        return Refitted(False, "training again gives the very same model", old.id)
    is_in_use = store.hand_over(new, in_place_of=old)
    return Refitted(is_in_use, reason if is_in_use else OVERTAKEN, spam_filter.model.id, is_in_use)


def roll_back(spam_filter: Filter, *, is_dry_run: bool = False) -> Refitted:
    store = spam_filter.require_journal("`refit`")
    current = up_to_date(spam_filter)
    with store.journal.reading() as db:
        training = trainings.get(db, current.training_id)
        earlier = trained_model(db, training and training.replaced, store.journal.path)
    if earlier is None:
        raise SpamlogitError(
            "there is nothing to roll back to: no refit put this model in use, or the journal no "
            "longer keeps the one before it"
        )
    reason = "it is the model from before the last refit, with every lesson"
    if is_dry_run:
        return Refitted(False, reason, current.id, would_replace=True)
    is_in_use = store.hand_over(earlier, in_place_of=current)
    return Refitted(is_in_use, reason if is_in_use else OVERTAKEN, spam_filter.model.id, is_in_use)


def examples_of(sample: Sample, is_spam: Sequence[bool]) -> list[Example]:
    """`is_spam` has the labels of all the messages that the sample was drawn from."""
    texts = (NEWEST.texts([message])[0] for message in sample.kept.values())
    return [
        Example(signed(key_of(text)), is_spam[place], message)
        for (place, message), text in zip(sample.kept.items(), texts, strict=True)
    ]


def keep_data(
    journal: Journal, model: Model, examples: Sequence[Example], *, start: Model | None = None
) -> None:
    """Records a model that was trained on those examples, so that a refit has them too."""
    report = None if model.is_starter else model.info["validation"]  # which is of other data
    mistakes = report["confusion"]["fp"] + report["confusion"]["fn"] if report else 0
    validation = Validation(report["messages"] if report else 0, mistakes)
    with journal.writing() as db:
        training = Training(
            model.training_id,
            times.now(),
            data=trainings.add_data(db, examples, validation),
            last_retraction=retractions.basis(db).last_retraction,
        )
        if start and (name := start_name(start)) != STARTER:
            # One of the journal's own follows it: what is undone there is undone here.
            own = trainings.get(db, start.training_id)
            if own and own.data and trainings.model_file(db, own.id) and not start.is_starter:
                training = training._replace(start=own.id)
            else:
                training = training._replace(start=trainings.add_start(db, name, start.to_bytes()))
        trainings.add(db, training, model.to_bytes())
        trainings.end_handovers(db)  # that a kill has left, and that this model overtakes
        trainings.prune(db)


def without_its_lessons(journal: Journal, start: Model) -> Model:
    """A new model gets the journal's lessons anyway. Those in its start could never be undone."""
    if not start.lessons.count:
        return start
    with journal.reading() as db:
        return Replayer(read_mail).with_own_lessons(db, start)


def with_journal(
    journal: Journal, model: Model, examples: Sequence[Example], *, start: Model | None
) -> Model:
    """Keeps a new model's data, and returns it with the journal's lessons, for `train` to save."""
    keep_data(journal, model, examples, start=start)
    return Replayer(read_mail).caught_up(journal, model)


def note_saved(journal: Journal, model: Model, path: str) -> None:
    with contextlib.suppress(JournalError), journal.writing() as db:  # or else its first use will
        trainings.note_use(db, model.training_id, times.now())
        belongings.note(db, Belonging(Kind.MODEL, path, model.training_id), folder=journal.folder)


def up_to_date(spam_filter: Filter) -> Model:
    """Returns the model in use, once it has nothing left of what was taken back."""
    store = spam_filter.require_journal("`refit`")
    store.finish_change()
    if store.reconciler.needs_retraining:
        raise SpamlogitError("the model could not be trained again without what was undone")
    return spam_filter.model


def _take_in_own_lessons(
    spam_filter: Filter, more_examples: Sequence[Example], *, is_dry_run: bool
) -> int:
    """Records the lessons that only the model has, where their message is at hand.

    Returns how many others there are.
    """
    store, model = spam_filter.require_journal("`refit`"), spam_filter.model
    if not model.lessons.own_count:
        return 0
    with store.journal.reading() as db:
        own = store.replayer.own_lessons(db, model)
        keys = set(map(signed, own.records["key"].tolist()))
        training = trainings.get(db, model.training_id)
        examples = [*trainings.examples(db, training and training.data), *more_examples]
        messages = verdicts.messages_by_key(db, list(keys))
    messages |= {example.key: example.message for example in examples if example.key in keys}
    if messages and not is_dry_run:
        with store.journal.writing() as db:
            take_in(db, model, messages, store.replayer)
    return own.count - len(messages)


def _what_would_be_lost(*, lessons: int) -> str:
    if lessons:
        return (
            f"it has {counted(lessons, 'lesson')} that the journal lacks; give those messages to "
            "`learn` again with the journal, or drop them with `refit --force`"
        )
    return (
        "the journal lacks the model that it started from; run `train --from` again with the "
        "journal, or do without that with `refit --force`"
    )


def _plan_after(db: Database, before: Training, *, settled_until: int) -> Training:
    """Returns the training that a refit would be, as yet without an id."""
    return Training(
        id="",
        time=times.now(),
        data=before.data,
        last_lesson=lessons.last_id(db),
        last_verdict=max(verdicts.last_before(db, settled_until), before.last_verdict),
        last_retraction=retractions.basis(db).last_retraction,
        replaced=before.id,
        start=before.start,
    )


def _joined(kept: list[Example], more: Sequence[Example]) -> list[Example]:
    if not more:
        return kept
    given = {example.key for example in more}
    both = [example for example in kept if example.key not in given] + list(more)
    sample = Sample()
    sample.extend(example.message for example in both)
    return [both[place] for place in sample.kept]


def _add_data(
    db: Database,
    kept: Sequence[Example],
    examples: Sequence[Example],
    validation: Validation,
    *,
    before: Training,
) -> str:
    """Leaves out whatever a purge has erased of `kept` while the refit was at work."""
    erased = {e.key for e in kept} - {e.key for e in trainings.examples(db, before.data)}
    data = trainings.add_data(db, [e for e in examples if e.key not in erased], validation)
    if erased:
        retractions.add(db, data=data)
    return data
