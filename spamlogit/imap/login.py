"""Connects and logs in. The password is never sent in the clear to another machine."""

import contextlib
import ipaddress
import re
import ssl

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from spamlogit import __version__
from spamlogit.base.errors import SpamlogitError
from spamlogit.imap.account import Account, Secret

TIMEOUT_SECONDS = 60.0  # of silence, in any command
# A refusal that says nothing of the password: by RFC 9051's codes, or in a provider's own words.
_PASSING_TROUBLE = re.compile(
    r"(?i)\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|OVERQUOTA|THROTTLED)\]"
    r"|too many (simultaneous )?connections|try again later|bandwidth limits"
)


class Refused(SpamlogitError):
    """The password or token is wrong. To send it again might lock the account."""


class Untrusted(SpamlogitError):
    """Somebody else might be listening, so nothing was sent."""


def logged_in(account: Account, secret: Secret) -> IMAPClient:
    first = secret.fetch(account)
    try:
        return _with_secret(account, first, is_token=secret.is_token)
    except Refused:
        # A token can expire between its command and the server.
        if (second := secret.fetch(account)) == first:
            raise
    return _with_secret(account, second, is_token=secret.is_token)


def hang_up(client: IMAPClient) -> None:
    with contextlib.suppress(OSError):
        client.shutdown()


def _with_secret(account: Account, secret: str, *, is_token: bool) -> IMAPClient:
    with contextlib.ExitStack() as on_failure:
        try:
            client = IMAPClient(
                account.host,
                account.port,
                ssl=account.begins_with_tls,
                ssl_context=ssl.create_default_context(),
                timeout=TIMEOUT_SECONDS,
            )
            on_failure.callback(hang_up, client)
            if not account.begins_with_tls:
                _start_tls(client, account)
        except ssl.SSLCertVerificationError as error:
            raise Untrusted(
                f"{account.host}: its certificate is not trusted: {error.verify_message}\n"
                "for an authority of your own, name its certificate in $SSL_CERT_FILE"
            ) from error
        client.normalise_times = False  # local time repeats an hour each autumn
        _say_who_we_are(client)
        _authenticate(client, account, secret, is_token=is_token)
        _say_who_we_are(client)
        on_failure.pop_all()
    return client


def _start_tls(client: IMAPClient, account: Account) -> None:
    if client.has_capability("STARTTLS"):
        client.starttls(ssl.create_default_context())
    elif not ipaddress.ip_address(client.socket().getpeername()[0]).is_loopback:
        raise Untrusted(f"{account.host}: it offers no TLS on port {account.port}; try imaps://")


def _say_who_we_are(client: IMAPClient) -> None:
    """Some servers, such as 163.com, open no folder without this (RFC 2971)."""
    if client.has_capability("ID"):
        try:
            client.id_({"name": "spamlogit", "version": __version__})
        except IMAPClientAbortError:
            raise
        except IMAPClientError:
            pass  # a server may take it only before the login, or only after


def _authenticate(client: IMAPClient, account: Account, secret: str, *, is_token: bool) -> None:
    is_plain_text = (both := account.user + secret).isascii() and both.isprintable()
    try:
        if is_token and client.has_capability("AUTH=OAUTHBEARER"):
            client.oauthbearer_login(account.user, secret)
        elif is_token:
            client.oauth2_login(account.user, secret)
        # LOGIN comes first, since some servers offer PLAIN and then refuse it.
        elif is_plain_text and not client.has_capability("LOGINDISABLED"):
            client.login(account.user, secret)
        elif client.has_capability("AUTH=PLAIN"):
            client.plain_login(account.user, secret)
        else:
            raise Refused(f"{account.host}: it takes only names and passwords in plain ASCII")
    except LoginError as error:
        answer = str(error).replace(secret, "***")
        answer = re.sub(r"""^b(['"])(.*)\1$""", r"\2", answer)  # imaplib shows bytes so
        if isinstance(error.__context__, IMAPClientAbortError) or _PASSING_TROUBLE.search(answer):
            raise IMAPClientAbortError(answer) from None
        noun = "access token" if is_token else "password"
        raise Refused(f"{account.name}: the {noun} was refused: {answer}") from None
