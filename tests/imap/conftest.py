import contextlib

import pytest

from tests.dovecot import dovecot
from tests.imap.mailbox import FOLDERS, Mailbox
from tests.imap.provider import Provider
from tests.imap.relay import Relay


@pytest.fixture(scope="session")
def dovecots():
    """Gives the port of a Dovecot with that configuration. Each is started once."""
    ports = {}
    with contextlib.ExitStack() as stack:

        def port_of(config=""):
            if config not in ports:
                ports[config] = stack.enter_context(dovecot(FOLDERS + config))
            return ports[config]

        yield port_of


@pytest.fixture(autouse=True)
def _own_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def fresh(dovecots):
    """An account that `imap` has not met."""
    return Mailbox(dovecots())


@pytest.fixture
def box(fresh, saved):
    """After its first run, with the sample's model."""
    fresh.sort()
    return fresh


@pytest.fixture
def relay(fresh):
    with contextlib.closing(Relay(fresh.port)) as running:
        yield running


@pytest.fixture
def provider(fresh):
    with contextlib.closing(Provider(fresh.port)) as running:
        yield running
