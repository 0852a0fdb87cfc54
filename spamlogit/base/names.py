"""When two names of a user, an author or a teacher are the same. Only this file decides that."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

IPV6_SUBSCRIBER_BITS = 64  # a subscriber may use any address that begins with these
SHARED_NETWORKS = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),  # private, as a proxy's is
    *("169.254.0.0/16", "fe80::/10"),  # link-local
    *("100.64.0.0/10", "192.0.0.0/29"),  # a carrier's NAT
    *("64:ff9b::/96", "64:ff9b:1::/48", "2001::/32"),  # NAT64 and Teredo
)
_ADDRESS, _TAG = re.compile(r"[^\s@+:/][^\s@:/]*+@[^\s@/]++"), re.compile(r"\+[^@]*(?=@)")
_GMAIL = "@gmail.com", "@googlemail.com"


def exact_name(name: str) -> str:
    """For a rule that lets a message through, since `Kim` may be another account than `kim`.

    It ignores only what nobody can see: the spaces around a name, and how an accent is encoded.
    """
    return unicodedata.normalize("NFC", name.strip())


def name_key(name: str) -> str:
    """For everything else. It ignores letter case too, and the slash that ends a web address.

    Of a mail address it ignores what leads to the same mailbox: a `+tag`, and Gmail's dots.
    """
    key = tagged_key(name)
    return _TAG.sub("", key) if "+" in key and _ADDRESS.fullmatch(key) else key


def tagged_key(name: str) -> str:
    """Like `name_key`, but it keeps a `+tag`: a rule that names one means only that one."""
    key = exact_name(unicodedata.normalize("NFD", name).casefold())
    if key.endswith(_GMAIL) and _ADDRESS.fullmatch(key):
        return key.partition("@")[0].replace(".", "") + _GMAIL[0]
    return key.rstrip("/") if "://" in key else key


def optional_key(name: str | None) -> str | None:
    return None if name is None else name_key(name)


def ip_key(address: str | None) -> str | None:
    """Returns None unless it is an IP address that can tell one visitor from another.

    A loopback address cannot: it is that of the site's own proxy.
    """
    if (ip := _ip(address)) is None:
        return None
    import ipaddress

    if ip.is_loopback or ip.is_unspecified:
        return None
    return str(ip if ip.version == 4 else ipaddress.ip_network((ip, IPV6_SUBSCRIBER_BITS), False))


def is_of_many(address: str | None) -> bool:
    """Whether it is an IP address of a kind that many visitors share."""
    if (ip := _ip(address)) is None:
        return False
    return any(ip in network for network in _shared_networks())


@cache
def _shared_networks() -> "list[IPv4Network | IPv6Network]":
    import ipaddress

    return list(map(ipaddress.ip_network, SHARED_NETWORKS))


def _ip(address: str | None) -> "IPv4Address | IPv6Address | None":
    if not address:
        return None
    import ipaddress  # most runs meet no address

    try:
        ip = ipaddress.ip_address(address.strip().strip("[]").partition("%")[0])
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip
