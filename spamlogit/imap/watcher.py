"""Makes pass after pass, comes through lost connections, and refits when that is due."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from filelock import FileLock, Timeout
from imapclient.exceptions import IMAPClientError

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, parameter, warn
from spamlogit.imap import first_run
from spamlogit.imap.account import Account, NoSecret, Secret
from spamlogit.imap.connection import Connection, Declined, Unavailable
from spamlogit.imap.cursors import FIRST_RUN, JUNK_FOLDER
from spamlogit.imap.folders import Choices, Folders, sort_out
from spamlogit.imap.login import Refused, Untrusted, hang_up, logged_in
from spamlogit.imap.refusals import Refusals
from spamlogit.imap.sorter import Sorter
from spamlogit.journal import mailbox
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import fact, set_fact
from spamlogit.journal.verdicts import SETTLED
from spamlogit.model.lock import Busy
from spamlogit.refit import warming_up
from spamlogit.refit.schedule import RefitSchedule
from spamlogit.report.mailbox import Reporter, Tally
from spamlogit.report.output import tell
from spamlogit.report.progress_bar import progress_bar
from spamlogit.service.filter import Filter
from spamlogit.service.refit import refit
from spamlogit.training.vectoriser import Resources

# IDLE tells only of the inbox, and may fall silent, so there is a pass at least this often.
POLL_SECONDS = 30.0
SETTLE_SECONDS = 1.0  # after news, so that a copy and its delete are seen together
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 300.0
RETRIES_FOR_ONE_PASS, RETRIES_OF_A_TOKEN = 3, 8
REFIT_EVERY = times.DAY
ACCOUNT = "mailbox_account"  # a fact in the journal
UNAVAILABLE_SINCE = "mailbox_unavailable"  # another
PATIENCE = times.HOUR  # with one mail that the server says is unavailable, which holds up the rest

_LOST = OSError, IMAPClientError, Unavailable
_MAY_PASS = *_LOST, Declined, JournalError, Busy, NoSecret, Untrusted, Refused


@dataclass(kw_only=True)
class Watcher:
    account: Account
    secret: Secret
    spam_filter: Filter
    choices: Choices
    is_once: bool
    is_dry_run: bool
    jobs: int | None
    reporter: Reporter
    notify: Callable[[str], None]

    def __post_init__(self) -> None:
        self._journal = self.spam_filter.require_journal("`imap`").journal
        self._schedule = RefitSchedule(self._journal, period=REFIT_EVERY)
        self._tally, self._failures, self._has_logged_in = Tally(), 0, False
        self._last_said: dict[str, str] = {}  # by topic
        self._unavailable_since: int | None = None

    def run(self) -> None:
        with self._alone():
            self._check_the_account()
            while True:
                try:
                    return self._on_one_connection()
                except _MAY_PASS as error:
                    cause = self._cause_of(error)
                    if not self._is_worth_retrying(error):
                        raise SpamlogitError(cause) from None
                pause = min(
                    FIRST_PAUSE_SECONDS * 2 ** min(self._failures, 20), LONGEST_PAUSE_SECONDS
                )
                tell(f"{cause}; trying again in {pause:g} s", "warning")
                self._failures += 1
                time.sleep(pause)

    def _on_one_connection(self) -> None:
        client = logged_in(self.account, self.secret)
        self._has_logged_in = True
        try:
            with self._journal.reading() as db:
                self._unavailable_since = since = fact(db, UNAVAILABLE_SINCE)
            is_patient = since is None or times.now() - since < PATIENCE
            self._make_passes(
                connection := Connection(client, Refusals(self._journal), is_patient=is_patient)
            )
            connection.log_out()
        except Unavailable:
            self._note_unavailable(self._unavailable_since or times.now())
            raise
        finally:
            hang_up(client)

    def _note_unavailable(self, since: int | None) -> None:
        if since != self._unavailable_since:
            self._unavailable_since = since
            with self._journal.writing(is_durable=False) as db:
                set_fact(db, UNAVAILABLE_SINCE, since)

    def _make_passes(self, connection: Connection) -> None:
        self._others_prefixes = connection.others_prefixes()
        folders = self._folders(connection)
        if not self._is_set_up():
            with progress_bar(self.reporter.shows_progress) as progress:
                resources = Resources(self.jobs, progress)
                outcome = first_run.begin(connection, self.spam_filter, folders, resources)
            self.reporter.first_run(outcome)
        sorter = Sorter(
            connection=connection,
            spam_filter=self.spam_filter,
            is_dry_run=self.is_dry_run,
            tally=self._tally,
            tell=self.reporter.event,
        )
        while True:
            self.spam_filter.follow()
            read_until = sorter.sort(folders)
            connection.refusals.end_pass()
            self._note_unavailable(None)
            connection.is_patient = True
            self._refit_if_due()
            self._say_how_warm()
            self.reporter.end_of_pass(self._tally, is_last=self.is_once)
            self._tally.clear()
            if self.is_once:
                return
            self._say("watching", f"watching {self.account.name}; Ctrl-C stops it")
            connection.wait(POLL_SECONDS, unless_past=read_until)
            time.sleep(SETTLE_SECONDS)
            folders, self._failures = self._folders(connection), 0

    def _is_worth_retrying(self, error: Exception) -> bool:
        """A mistake in setting up is told at once. A service outlasts a network that is down."""
        if isinstance(error, Refused):
            may_renew = self.secret.is_renewable and self._has_logged_in and not self.is_once
            return may_renew and self._failures < RETRIES_OF_A_TOKEN
        if self.is_once or not self._is_set_up():
            is_lost = self._has_logged_in and isinstance(error, _LOST)
            return is_lost and self._failures < RETRIES_FOR_ONE_PASS
        # At boot, the key ring that the password command asks may still be locked.
        return self._has_logged_in or isinstance(error, (*_LOST, NoSecret))

    def _cause_of(self, error: Exception) -> str:
        if isinstance(error, SpamlogitError):
            return str(error)
        cause = getattr(error, "strerror", None) or str(error)
        return f"{self.account.host}:{self.account.port}: {cause[:300]}"

    def _is_set_up(self) -> bool:
        with contextlib.suppress(JournalError), self._journal.reading() as db:
            return fact(db, FIRST_RUN) is not None
        return True  # so that the first run never starts over for a journal in trouble

    def _folders(self, connection: Connection) -> Folders:
        with self._journal.reading() as db:
            last_junk = fact(db, JUNK_FOLDER)
        folders = sort_out(
            connection.folders(),
            self.choices,
            last_junk=last_junk,
            others_prefixes=self._others_prefixes,
        )
        if not folders.trash:
            self._say(
                "trash",
                f"no folder looks like the trash; until you name it with {parameter('trash')}, "
                "only the inbox and the archive teach ham",
            )
        return folders

    def _refit_if_due(self) -> None:
        if not self._schedule.take_turn(self.spam_filter.model):
            return
        with self._journal.writing() as db:
            mailbox.forget_oldest(db)
        try:
            outcome = refit(
                self.spam_filter,
                settled_until=times.now() - SETTLED,
                resources=Resources(self.jobs),
            )
        except SpamlogitError as error:
            warn(f"there was no refit: {error}")
        else:
            if outcome.replaced:
                self.notify("it has trained again on your latest mail")

    def _say_how_warm(self) -> None:
        if (model := self.spam_filter.model).is_starter:
            so_far = warming_up.counts_so_far(self._journal, model)
            self._say("warming up", warming_up.notice_of(so_far))

    def _say(self, topic: str, notice: str) -> None:
        """Unless it was said last time."""
        if self._last_said.get(topic) != notice:
            self._last_said[topic] = notice
            self.notify(notice)

    def _check_the_account(self) -> None:
        with self._journal.writing(is_durable=False) as db:
            if fact(db, FIRST_RUN) is None:
                set_fact(db, ACCOUNT, self.account.name)
            elif (owner := fact(db, ACCOUNT)) != self.account.name:
                raise SpamlogitError(
                    f"{self._journal.path}: this is the journal of {owner}; give each account its "
                    f"own {parameter('journal')} and {parameter('model')}"
                )

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Two at once would each take the other's moves for the user's."""
        lock = FileLock(f"{os.path.realpath(self._journal.path)}.imap-lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise SpamlogitError(
                f"{self._journal.path}: another `spamlogit imap` is running on this account"
            ) from None
        try:
            yield
        finally:
            lock.release()
