"""The clues in the fields that come with a comment.

It is no clue that a field is filled in: honest visitors give a web site too.
"""

import re
import unicodedata

from spamlogit.base.messages import Sender
from spamlogit.base.names import ip_key, is_of_many, name_key
from spamlogit.senders import sites
from spamlogit.senders.clues import Clues, Field, Identities, Identity, Weight

PIECE_CHARS = 5  # a spammer's domain runs words together, as in `bestcasinobonus`
_WORD = re.compile(r"[^\W_]+")
_EMAIL = re.compile(r"([^\s@+][^\s@]*@[^\s@]+?)\.?")
_USUAL_ENDINGS = {"com", "net", "org"}


def comment_clues(sender: Sender, *, host: str, path: str) -> Clues | None:
    """`host` and `path` are those of the sender's `url`, as a browser reads it."""
    name, address = name_key(sender.name or ""), _address(sender.email or "")
    site, ip = sites.site_of(host, path), ip_key(sender.ip)
    found = {
        "name": (sender.name, name and [name, *_words(name)]),
        "email": (address, address and _of_address(address)),
        "url": (site, site and _of_site(site)),
        "ip": (ip, ip and _networks(ip)),
    }
    fields = [
        Field.of(field, shown, [token.encode(errors="replace") for token in tokens])
        for field, (shown, tokens) in found.items()
        if shown and tokens
    ]
    identities = Identities(
        address=Identity("email", address, weight=Weight.RAISES),
        site=Identity("url", site, weight=Weight.RAISES),
        ip=Identity("ip", ip, weight=Weight.RAISES if is_of_many(sender.ip) else Weight.DECIDES),
    )
    return Clues.of(fields, identities, is_of_mail=False) if fields else None


def _address(email: str) -> str | None:
    """Returns it without the spellings that reach the same mailbox."""
    if not (found := _EMAIL.fullmatch(name_key(email))):
        return None
    return name_key(found[1])


def _words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"\d", "0", unicodedata.normalize("NFKC", text)))


def _of_address(address: str) -> list[str]:
    mailbox, _, domain = address.partition("@")
    tokens = [address, *_words(mailbox)]
    return tokens if sites.is_mail_provider(domain) else [*tokens, f"@{sites.domain_of(domain)}"]


def _of_site(site: str) -> list[str]:
    words = _words(sites.own_words_in(site))
    pieces = [w[at : at + PIECE_CHARS] for w in words for at in range(len(w) - PIECE_CHARS + 1)]
    ending = site.rpartition(".")[2]
    is_telling = "/" not in site and ending not in _USUAL_ENDINGS
    return [site, *words, *pieces, *([f".{ending}"] if is_telling else [])]


def _networks(ip: str) -> list[str]:
    """Returns it with the two networks around it: /24 and /16, or /48 and /32 for IPv6."""
    separator = ":" if ":" in ip else "."
    groups = ip.split(separator)
    return [ip, separator.join(groups[:3]), separator.join(groups[:2])]
