"""After any sequence of steps, the scores are those of a filter given only what still stands.

That twin is given no undo, purge, rollback, restore or kill: it begins again without what they
have taken back.
"""

import contextlib
import itertools
import os
import shutil
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import spamlogit
from spamlogit.base import times
from spamlogit.journal.erasure import Target
from spamlogit.journal.lessons import Choice
from spamlogit.refit.retraining import MOST_REDONE
from spamlogit.service import backup, purge, refit, restore
from tests.support import EVERYDAY, read_rows, run, write_rows

MESSAGES = read_rows(EVERYDAY)
PROBES = [text for _, text in MESSAGES[::4]]
PEOPLE = st.sampled_from(["ann", "bob"])
INSTALLING = "spamlogit.service.reconcile.Reconciler.install"
RETRAINING = "spamlogit.refit.retraining._Redoing.run"
HANDING_OVER = "spamlogit.service.journal_store.JournalStore.hand_over"


class Killed(BaseException):
    pass


class Judged(NamedTuple):
    text: str
    author: str


class Lesson(NamedTuple):
    text: str
    label: str
    by: str


REFIT = "refit"


def give(site, step):
    """Returns whether it had an effect."""
    if step == REFIT:
        return refit.refit(site, settled_until=times.now()).replaced
    if isinstance(step, Judged):
        site.judge(step.text, author=step.author)
    else:
        site.teach(step.text, step.label, by=step.by)
    return True


def without(steps, author):
    erased = {step.text for step in steps if getattr(step, "author", None) == author}
    return [step for step in steps if getattr(step, "text", None) not in erased]


def opened(folder):
    return spamlogit.Filter(folder / "model.joblib", folder / "site.db")


class Site(RuleBasedStateMachine):
    folders = itertools.count()

    def __init__(self):
        super().__init__()
        self.folder, self.twin = self.new_folder(), opened(self.new_folder())
        self.real = opened(self.folder)
        self.files = str(self.folder / "site.db"), str(self.folder / "model.joblib")
        self.unused = iter(MESSAGES)
        self.standing, self.at_backup = [], None

    def new_folder(self):
        return Path(shutil.copytree("trained", f"folder-{next(self.folders)}"))

    def teardown(self):
        self.real.close()
        self.twin.close()

    def add(self, step):
        if give(self.twin, step):
            self.standing.append(step)

    def keep_only(self, steps):
        self.twin.close()
        self.twin, self.standing = opened(self.new_folder()), []
        for step in steps:
            self.add(step)

    def judged(self):
        return [step for step in self.standing if isinstance(step, Judged)]

    @contextlib.contextmanager
    def perhaps_killed(self, target):
        """Nothing is tidied up after the kill, and another process takes over."""
        if target is None:
            yield
            return
        with mock.patch(target, side_effect=Killed), contextlib.suppress(Killed):
            yield
        self.restart()

    @rule(author=PEOPLE)
    def judge(self, author):
        for _, text in itertools.islice(self.unused, 3):
            give(self.real, Judged(text, author))
            self.add(Judged(text, author))

    @rule(
        data=st.data(),
        label=st.sampled_from(["spam", "ham"]),
        by=PEOPLE,
        kill=st.sampled_from([None, None, INSTALLING]),
    )
    def teach(self, data, label, by, kill):
        text = data.draw(st.sampled_from([next(self.unused)[1], *(j.text for j in self.judged())]))
        if Lesson(text, label, by) in self.standing:  # the journal does not record it again
            return
        with self.perhaps_killed(kill):
            give(self.real, Lesson(text, label, by))
        self.add(Lesson(text, label, by))

    @precondition(lambda self: any(isinstance(step, Lesson) for step in self.standing))
    @rule(by=PEOPLE, kill=st.sampled_from([None, INSTALLING, RETRAINING]))
    def undo(self, by, kill):
        with self.perhaps_killed(kill):
            self.real.undo(Choice(by=by))
        self.keep_only([step for step in self.standing if getattr(step, "by", None) != by])

    @precondition(judged)
    @rule(author=PEOPLE, kill=st.sampled_from([None, RETRAINING]))
    def purge(self, author, kill):
        store = self.real.journal_store
        with self.perhaps_killed(kill):
            purge.erase(store.journal, Target(author=author), store)
            store.finish_change()
        self.keep_only(without(self.standing, author))
        self.at_backup = self.at_backup and without(self.at_backup, author)

    @precondition(lambda self: self.standing and self.standing.count(REFIT) < MOST_REDONE)
    @rule(kill=st.sampled_from([None, None, None, INSTALLING, HANDING_OVER]))
    def refit(self, kill):
        with self.perhaps_killed(kill):
            give(self.real, REFIT)
        if kill != HANDING_OVER:
            self.add(REFIT)

    def last_refit_gave_no_verdict(self):
        """A rollback leaves the verdicts of the model that it takes out of use as they are."""
        since = itertools.takewhile(lambda step: step != REFIT, reversed(self.standing))
        return REFIT in self.standing and not any(isinstance(step, Judged) for step in since)

    @precondition(last_refit_gave_no_verdict)
    @rule()
    def roll_back(self):
        assert refit.roll_back(self.real).replaced
        newest_first = self.standing[::-1]
        newest_first.remove(REFIT)
        self.keep_only(newest_first[::-1])

    @precondition(lambda self: self.standing)
    @rule()
    def back_up(self):
        journal = self.real.journal_store.journal
        backup.back_up(journal, to=str(self.folder / "backup.db"), model_path=self.files[1])
        self.at_backup = self.standing.copy()

    @precondition(lambda self: self.at_backup not in (None, self.standing))
    @rule()
    def restore(self):
        path = str(self.folder / "backup.db")
        restore.restore(self.files[0], backup=path, model_path=None, usual_model_path="")
        self.keep_only(self.at_backup)

    @precondition(lambda self: self.standing)
    @rule()
    def restart(self):
        self.real.close()
        self.real = opened(self.folder)

    @invariant()
    def scores_as_the_twin_does(self):
        self.real.follow()
        wanted = pytest.approx(self.twin.model.predict_proba(PROBES), abs=1e-3)
        assert self.real.model.predict_proba(PROBES) == wanted
        assert spamlogit.load(self.files[1]).predict_proba(PROBES) == wanted


@pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
def test_any_sequence_of_steps_leaves_only_what_stands():
    Path("trained").mkdir()
    data = write_rows(Path("data.tsv"), read_rows()[:50])
    run("train", data, "-m", "trained/model.joblib", "--journal", "trained/site.db")
    examples = int(os.environ.get("SEQUENCES", 8))
    # Shrinking a failure would take many minutes.
    quick = settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(Site, settings=quick)
