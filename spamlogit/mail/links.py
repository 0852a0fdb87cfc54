"""Where a link really leads."""

import binascii
import contextlib
import ipaddress
import re
import socket
from functools import lru_cache
from urllib.parse import unquote

from spamlogit.senders.domains import in_unicode

ADDRESS_CHARS = 4_000
# As browsers read it: any slashes will do, and what stands before an @ is no part of the host.
_SCHEME = r"(?i:(?:https?|ftp):[/\\]*+|^[/\\]{2,}+)"
_AUTHORITY = re.compile(rf"{_SCHEME}([^/\\?#&\s]++)")
_USER = re.compile(rf"^({_SCHEME})[^/\\?#]*@")
_CONTROLS = "".join(map(chr, range(33)))
# An AMP cache or viewer writes the address without its scheme: /amp/s/host, /c/s/host.
_AMP = re.compile(
    r"(?i)(?:/amp/s|^/amp|ampproject\.org/[cvi](?:/s)?)/(?=(?![\w-]++\.(?:html?|php|aspx?)\b)[\w-]++\.[\w.-]++(?:[/?#&]|$))"
)
_PLAIN_HOST = re.compile(r"(?:(?!xn--)[a-z0-9_-]++\.)*+[a-z]++")
# Most are like this: a plain host, and a path that carries no other. It is only for speed.
_USUAL_ADDRESS = re.compile(
    rf"https?://(?![\w.-]*ampproject)({_PLAIN_HOST.pattern})"
    r"(?:/(?:[b-z0-9A-Z_./?=&#~+,]++|a(?!HR0c|mp)|-(?!3A__))*+)?"
)
_NUMBERS = re.compile(r"(?:(?:0x[0-9a-f]++|[0-9]++)(?:\.|$)){1,4}")
_PROOFPOINT = re.compile(r"[?&]u=(https?-3A__[^&]*)")
_BASE64_ADDRESS = re.compile(r"aHR0c[\w+-]{7,}", re.ASCII)  # "http"
_MAY_CARRY = re.compile(r"[:%]|-3A__|aHR0c|/amp/|ampproject")


def hosts_of(address: str) -> list[str]:
    """The host of any address that this one carries, as a redirector does, and then its own.

    Its own stays, or a spammer could hide it by appending a harmless one.
    """
    if len(address) <= ADDRESS_CHARS and (usual := _USUAL_ADDRESS.fullmatch(address)):
        return [usual[1]]
    address = address.replace("\t", "").replace("\n", "").replace("\r", "").strip()
    address = address.lstrip(_CONTROLS)
    address = (_USER.sub(r"\1", address) if "@" in address else address)[:ADDRESS_CHARS]
    return list(_hosts_of_start(address))


@lru_cache(maxsize=512)  # both views of a page have most of its links
def _hosts_of_start(address: str) -> list[str]:
    if address[:7].lower() == "mailto:":
        return [unquote(address[7:]).partition("?")[0].rpartition("@")[2].lower()]
    if not (own := _AUTHORITY.match(address)):
        return [address.partition("/")[0].lower()] if address[:4].lower() == "www." else []
    rest = address[own.end() :]
    if own[1].lower().endswith(".ampproject.org"):
        rest = f"ampproject.org{rest}"
    carried = _AUTHORITY.findall(f" {_unpacked(rest)}") if _MAY_CARRY.search(rest) else []
    return [_host(authority) for authority in (*reversed(carried), own[1])]


def _unpacked(rest: str) -> str:
    """The path and query, with the ways in which redirectors write an address undone."""
    for _ in range(3):  # each redirector in a chain escapes it again
        rest = _PROOFPOINT.sub(lambda m: " " + m[1].replace("-", "%").replace("_", "/"), rest)
        rest = unquote(rest)
    rest = _AMP.sub(" https://", rest)
    return _BASE64_ADDRESS.sub(lambda m: f" {_from_base64(m[0])} ", rest)


def _from_base64(text: str) -> str:
    text = (text[:-1] if len(text) % 4 == 1 else text).replace("-", "+").replace("_", "/")
    return binascii.a2b_base64(text + "=" * (-len(text) % 4)).decode(errors="replace")


@lru_cache(maxsize=1024)
def _host(authority: str) -> str:
    host = re.sub(r":\d*$", "", unquote(authority.rpartition("@")[2])).lower().rstrip("._;")
    if _PLAIN_HOST.fullmatch(host):
        return host
    with contextlib.suppress(ValueError, OSError):
        if host.startswith("["):
            return f"[{ipaddress.IPv6Address(host[1:].removesuffix(']'))}]"
        host = in_unicode(host).rstrip(".")  # it may have full-width letters
        if _NUMBERS.fullmatch(host):  # an IP address in octal, in hexadecimal, or as one number
            return socket.inet_ntoa(socket.inet_aton(host))
    return host
