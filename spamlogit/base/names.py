"""When two names of a user, an author or a teacher are the same. Only this file decides that."""

import unicodedata

IPV6_SUBSCRIBER_BITS = 64  # a subscriber may use any address that begins with these


def exact_name(name: str) -> str:
    """For a rule that lets a message through, since `Kim` may be another account than `kim`.

    It ignores only what nobody can see: the spaces around a name, and how an accent is encoded.
    """
    return unicodedata.normalize("NFC", name.strip())


def name_key(name: str) -> str:
    """For everything else. It ignores letter case too, and the slash that ends a web address."""
    key = exact_name(unicodedata.normalize("NFD", name).casefold())
    return key.rstrip("/") if "://" in key else key


def optional_key(name: str | None) -> str | None:
    return None if name is None else name_key(name)


def ip_key(address: str | None) -> str | None:
    """Returns None unless it is an IP address that can tell one visitor from another.

    A loopback address cannot: it is that of the site's own proxy.
    """
    if not address:
        return None
    import ipaddress  # most runs meet no address

    try:
        ip = ipaddress.ip_address(address.strip().strip("[]").partition("%")[0])
    except ValueError:
        return None
    ip = getattr(ip, "ipv4_mapped", None) or ip
    if ip.is_loopback or ip.is_unspecified:
        return None
    return str(ip if ip.version == 4 else ipaddress.ip_network((ip, IPV6_SUBSCRIBER_BITS), False))
