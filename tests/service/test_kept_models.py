"""Which file holds a journal's model, and when it is written."""

import os
import shutil
from pathlib import Path

import pytest

import spamlogit
from spamlogit.journal import belongings
from spamlogit.journal.erasure import Target
from spamlogit.journal.journal import Journal
from spamlogit.service import purge
from spamlogit.service.kept_models import model_path_of
from tests.support import CHAT, SCAM, run_json

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


def use(path):
    with spamlogit.Filter(path, "site.db") as site:
        site.judge(CHAT, author="eve")


def model_path(*, named=None):
    with Journal("site.db") as journal:
        return model_path_of(journal, named=named, usual="spamlogit.joblib")


def test_a_journal_that_has_met_no_model_takes_the_named_or_the_usual_one(saved):
    with Journal("site.db") as journal, journal.writing():
        pass
    assert (model_path(named="other"), model_path()) == ("other", "spamlogit.joblib")


def test_its_model_is_the_file_that_it_was_last_used_with(saved):
    use(saved)
    use(shutil.copy(saved, "copy"))
    assert model_path() == "copy"
    with Journal("site.db") as journal, journal.reading() as db:
        known = belongings.paths(db, belongings.Kind.MODEL, folder=journal.folder)
    assert list(map(os.path.basename, known)) == ["copy", "spamlogit.joblib"]


def test_a_deleted_model_comes_back_though_it_has_no_lessons(saved):
    use(saved)
    before = saved.read_bytes()
    saved.unlink()
    use(saved)
    assert saved.read_bytes() == before


def test_a_starter_that_has_learnt_nothing_gets_no_file():
    use("spamlogit.joblib")
    assert not Path("spamlogit.joblib").exists()


def test_a_model_in_memory_has_the_id_that_its_file_would_have(model):
    taught = spamlogit.Filter(model)
    taught.teach(SCAM, "ham")
    id = taught.judge(CHAT).model
    taught.model.save("m")
    assert id == spamlogit.load("m").id


def test_a_purge_with_no_model_at_all_names_the_backup_that_is_left(journalled):
    use("spamlogit.joblib")
    run_json("backup", "nightly.db")
    with Journal("site.db") as journal:
        erased = purge.erase(journal, Target(author="eve"), store=None)
        assert "nightly.db" in "".join(purge.tidied_up(journal, erased, store=None).left)


def test_words_that_the_starter_was_trained_on_are_nothing_that_a_purge_has_left(
    journalled, sample
):
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        site.teach(sample[0][0], sample[1][0], author="eve")
    assert run_json("purge", "--author", "eve")["left"] == []
