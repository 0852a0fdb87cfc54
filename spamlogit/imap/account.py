"""Which account to use, where its files are kept, and how to get its password."""

import getpass
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from spamlogit.base import accounts
from spamlogit.base.errors import SpamlogitError, parameter

PORTS = {"imaps": 993, "imap": 143}
PASSWORD_VARIABLE = "SPAMLOGIT_IMAP_PASSWORD"
COMMAND_SECONDS = 120  # enough to unlock a key ring


class NoSecret(SpamlogitError):
    """The command that gives it has failed."""


@dataclass(frozen=True)
class Account:
    user: str
    host: str
    port: int
    begins_with_tls: bool  # or else it takes STARTTLS

    @classmethod
    def from_url(cls, url: str) -> Self:
        """No error quotes the URL, since someone may have put a password in it."""
        wrong_form = SpamlogitError("give the account as imaps://USER@HOST, or with HOST:PORT")
        try:
            parts = urlsplit(url)
            port = parts.port
            (parts.hostname or "").encode("idna")
        except ValueError:
            raise wrong_form from None
        if parts.password is not None:
            raise SpamlogitError(
                "other users can read a password in the URL; set "
                f"${PASSWORD_VARIABLE}, or give {parameter('password_command')}"
            )
        if parts.scheme not in PORTS or not (parts.username and parts.hostname):
            raise wrong_form
        if parts.path.strip("/") or parts.query or parts.fragment or port == 0:
            raise wrong_form
        if not (user := unquote(parts.username)).isprintable():
            raise wrong_form
        return cls(user, parts.hostname, port or PORTS[parts.scheme], parts.scheme == "imaps")

    @property
    def name(self) -> str:
        return f"{self.user}@{self.host}".lower()

    @property
    def data_folder(self) -> Path:
        """An unusual port is often a tunnel, and then it alone tells two servers apart."""
        port = "" if self.port in PORTS.values() else f"_{self.port}"
        return accounts.folder_of(self.name + port)


class Secret:
    """A password, which is fetched once, or an access token, which is fetched each time."""

    def __init__(self, *, command: str | None, given: str | None, is_token: bool) -> None:
        self.is_token, self._command = is_token, command
        self._kept = None if command else given

    @property
    def is_renewable(self) -> bool:
        return self.is_token and bool(self._command)

    def fetch(self, account: Account) -> str:
        if not self._kept or self.is_renewable:
            self._kept = _first_line_of(self._command) if self._command else self._ask(account)
        return self._kept

    def _ask(self, account: Account) -> str:
        noun = "access token" if self.is_token else "password"
        try:
            is_terminal = sys.stdin is not None and sys.stdin.isatty()
            typed = getpass.getpass(f"The {noun} of {account.name}: ") if is_terminal else ""
        except EOFError:
            typed = ""
        if not typed:
            raise SpamlogitError(
                f"there is no {noun}; set ${PASSWORD_VARIABLE}, or give "
                f"{parameter('password_command')}"
            )
        return typed


def _first_line_of(command: str) -> str:
    """No error quotes the command or its output, since either may hold the secret."""
    option = parameter("password_command")
    try:
        done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, timeout=COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        raise NoSecret(f"{option} took more than {COMMAND_SECONDS} s") from None
    if done.returncode:
        raise NoSecret(f"{option} failed, with exit code {done.returncode}")
    if not (line := next(iter(done.stdout.splitlines()), b"")):
        raise NoSecret(f"{option} printed nothing")
    return line.decode(errors="replace")
