import contextlib
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import spamlogit
from spamlogit.base import times
from tests.forking import name_for_coverage
from tests.shell import Shell
from tests.support import read_rows

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
SLOW = tuple(
    f"tests/{place}"
    for place in (
        *("page/", "deploy/", "imap/", "training/test_cluster", "mail/test_against_others"),
        *("journal/test_failing_writes", "journal/test_any_sequence", "mail/test_cost"),
    )
)
CORPORA = os.environ.get("SPAMLOGIT_CORPORA")
CORPORA = CORPORA and Path(CORPORA).resolve()


def pytest_collection_modifyitems(items):
    for test in items:
        if test.nodeid.startswith(SLOW) or {"corpus", "browser", "shell"} & set(test.fixturenames):
            test.add_marker("slow")


def pytest_sessionfinish():
    """For `make mutants`. A worker gets too little time to do this as it exits."""
    if "COVERAGE_PROCESS_START" in os.environ:
        sys.modules["coverage"].Coverage.current().save()


def pytest_runtest_logstart(nodeid):
    name_for_coverage(nodeid)


@pytest.fixture(autouse=True, scope="session")
def _signals_are_heard():
    """Under `nohup` or `&` these are ignored, and each command under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    own = {name for name in os.environ if name.startswith("SPAMLOGIT_")} - {"SPAMLOGIT_KERNEL"}
    for name in [*own, "FORCE_COLOR"]:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def corpus():
    """Gives the path of a file or folder in the corpora, or skips the test."""

    def find(name):
        if not CORPORA:
            pytest.skip("SPAMLOGIT_CORPORA is not set")
        if not (CORPORA / name).exists():
            pytest.skip(f"{name} is not in SPAMLOGIT_CORPORA")
        return CORPORA / name

    return find


@pytest.fixture(scope="session")
def sample():
    labels, texts = zip(*read_rows(), strict=True)
    return list(texts), list(labels)


@pytest.fixture(scope="session")
def model(sample):
    return spamlogit.train(*sample)


@pytest.fixture(scope="session")
def baseline(sample):
    return spamlogit.train(*sample, preset="baseline")


@pytest.fixture
def saved(model):
    """The sample's model, where the commands look by default."""
    model.save("spamlogit.joblib")
    return Path("spamlogit.joblib")


@pytest.fixture
def site(saved):
    """A filter on the saved model and `site.db`."""
    with contextlib.closing(spamlogit.Filter(saved, "site.db")) as spam_filter:
        yield spam_filter


@pytest.fixture
def shell():
    with contextlib.closing(Shell()) as opened:
        yield opened


@pytest.fixture
def journalled(monkeypatch):
    """The commands use `site.db`."""
    monkeypatch.setenv("SPAMLOGIT_JOURNAL", "site.db")


@pytest.fixture
def days_ago(monkeypatch):
    """Sets this process's clock back, for the journal."""
    now = times.now
    return lambda days: monkeypatch.setattr(times, "now", lambda: now() - int(days * times.DAY))
