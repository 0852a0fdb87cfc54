"""A server that is busy, or that lacks or wants something."""

from pathlib import Path

import pytest

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, SpamlogitWarning
from spamlogit.imap import watcher
from tests.forking import start
from tests.imap.mailbox import FILES, PASSWORD, fill, letter, spam
from tests.support import error_of, run_json, until, with_settings

UNAVAILABLE = b"NO [UNAVAILABLE] Temporary failure"


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(watcher, "FIRST_PAUSE_SECONDS", 0.001)


def watch_through(box, provider, trouble_ends, *options):
    """The trouble ends after two tries, and the spam must then be moved."""
    raw, log = box.put(spam()), Path("watch.log")
    env = PASSWORD | with_settings(watcher.__name__, FIRST_PAUSE_SECONDS=0.05)
    with log.open("w") as file:
        process = start("imap", box.url(provider.port), *FILES, *options, stderr=file, env=env)
    try:
        until(lambda: log.read_text().count("trying again") >= 2 or process.poll() is not None)
        trouble_ends()
        until(lambda: raw in box.mails("Junk") or process.poll() is not None)
        assert process.poll() is None, log.read_text()
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        (b" LOGIN ", b"NO [ALERT] Too many simultaneous connections. (Failure)"),
        (b" LOGIN ", b"NO [OVERQUOTA] Account exceeded command or bandwidth limits."),
        (b" FETCH ", UNAVAILABLE),
        (b" FETCH ", b"NO Request is throttled. Suggested Backoff Time: 900 milliseconds"),
    ],
)
def test_once_it_is_set_up_it_waits_for_a_busy_server(box, provider, command, answer):
    provider.refusals[command] = answer
    watch_through(box, provider, provider.refusals.clear)


def test_it_waits_for_a_password_command_that_fails_at_boot(box, provider):
    unlock = lambda: Path("key").write_text("pw\n")  # noqa: E731
    watch_through(box, provider, unlock, "--password-command", "cat key")


@pytest.mark.parametrize("answer", [UNAVAILABLE, b"NO Server error"])
def test_a_first_run_that_gets_no_mail_gives_up_soon_and_does_not_count(fresh, provider, answer):
    fill(fresh, spam_count=60, ham_count=0)
    provider.refusals[b" FETCH "] = answer
    env = PASSWORD | with_settings(watcher.__name__, FIRST_PAUSE_SECONDS=0.001)
    assert "cannot fetch" in error_of("imap", fresh.url(provider.port), "--once", *FILES, env=env)
    assert provider.sent.count(b" FETCH ") < 120
    assert run_json("imap", fresh.url(), "--once", *FILES, env=env)["first_run"]["spam"] == 60


def test_one_mail_that_stays_unavailable_holds_up_the_rest_for_an_hour(box, provider, days_ago):
    box.put(letter())
    box.sort()
    box.put(letter())
    raw = box.put(spam())
    provider.refusals[rb" FETCH 2\b"] = UNAVAILABLE
    with pytest.raises(SpamlogitError, match="UNAVAILABLE"):
        box.sort(port=provider.port)
    days_ago(-2 * times.HOUR / times.DAY)
    with pytest.warns(SpamlogitWarning, match="UID 2"):
        box.sort(port=provider.port)
    assert box.mails("Junk") == [raw]


@pytest.mark.filterwarnings("ignore:the server does not send")
@pytest.mark.parametrize("answer", [b"NO Server error", b"OK Done"])
@pytest.mark.parametrize("part", [rb"HEADER", rb"BODY.PEEK\[\]"])
@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_no_failed_fetch_loses_a_mail(box, provider, answer, part, folder):
    raw = box.put(spam(), folder)
    provider.refusals[rb" FETCH .*" + part] = answer
    assert [box.sort(port=provider.port) for _ in range(2)] == [(0, 0, 0)] * 2
    done = (1, 1, 0) if folder == "INBOX" else (0, 0, 1)
    assert (box.sort(), box.sort(), box.mails("Junk")) == (done, (0, 0, 0), [raw])


@pytest.mark.filterwarnings("ignore:the server does not send")
def test_no_failed_fetch_loses_a_keyword(box, provider):
    box.put(letter())
    box.sort()
    box.client.select_folder("INBOX")
    box.client.set_flags([1], ["$Junk"])
    provider.refusals[rb" FETCH "] = b"NO Server error"
    assert (box.sort(port=provider.port), box.sort()) == ((0, 0, 0), (0, 0, 1))


def test_without_uidnext_old_mail_is_never_taken_for_new(fresh, saved, provider):
    provider.edits = {rb"\[UIDNEXT \d+\]": b"", rb" ?UIDNEXT \d+ ?": b""}
    old, newest = fresh.put(spam()), fresh.put(letter())
    assert fresh.sort(port=provider.port) == (0, 0, 0)
    fresh.move(newest, "INBOX", None)
    assert [fresh.sort(port=provider.port) for _ in range(2)] == [(0, 0, 0)] * 2
    fresh.put(spam(1))
    assert (fresh.sort(port=provider.port), fresh.mails()) == ((1, 1, 0), [old])


def test_it_says_who_it_is_and_does_not_rely_on_plain(box, provider):
    provider.needs_first = b" ID "
    provider.refusals[b" AUTHENTICATE "] = b"NO [AUTHENTICATIONFAILED] Authentication failed"
    box.put(spam())
    assert box.sort(port=provider.port) == (1, 1, 0)
