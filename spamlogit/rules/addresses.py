"""Lists of senders and of authors. A look-up costs the same however long a list is."""

import ipaddress
from collections.abc import Iterable, Iterator

from spamlogit.base.names import exact_name, name_key, tagged_key
from spamlogit.senders.sites import spellings_of

MOST_LABELS = 20


def parents_of(host: str) -> Iterator[str]:
    """Yields it, and then each domain that it lies in."""
    labels = host.rstrip(".").split(".")[-MOST_LABELS:]
    return (".".join(labels[start:]) for start in range(len(labels)))


def split_entry(entry: str) -> tuple[str, str]:
    """Returns its mailbox and its domain. `*@domain` and `@domain` have no mailbox."""
    mailbox, _, domain = entry.lower().removeprefix("@").rpartition("@")
    return "" if mailbox == "*" else mailbox, domain


class Addresses:
    """Domains, each of which covers its subdomains, and addresses, which cover their tags."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries: dict[str, str] = {}  # as written, by key
        for entry in entries:
            mailbox, domain = split_entry(entry)
            for spelling in spellings_of(domain):
                self.entries[tagged_key(f"{mailbox}@{spelling}" if mailbox else spelling)] = entry

    def __bool__(self) -> bool:
        return bool(self.entries)

    def entry_for(self, address: str) -> str | None:
        if not self.entries:
            return None
        tagged = tagged_key(address.rstrip("."))
        keys = tagged, name_key(tagged), *parents_of(tagged.rpartition("@")[2])
        return next(filter(None, map(self.entries.get, keys)), None)


def is_domain_entry(entry: str) -> bool:
    """`@kim` is a name in a chat."""
    return entry.startswith(("@", "*@")) and "." in entry and entry.count("@") == 1


def network_of(entry: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return (
            ipaddress.ip_network(entry, strict=False)
            if entry[-1].isdigit() or ":" in entry
            else None
        )
    except ValueError:
        return None


class AllowedAuthors:
    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.names = {exact_name(entry): entry for entry in entries}
        self._by_key = {name_key(name): entry for name, entry in self.names.items()}
        self._domains = Addresses(filter(is_domain_entry, self.names))

    def entry_for(self, author: str) -> str | None:
        name = exact_name(author)
        return self.names.get(name) or _by_domain(self._domains, name)

    def entry_like(self, author: str) -> str | None:
        """Returns one that is the same name to every other rule."""
        return self._by_key.get(name_key(author))


class BlockedAuthors:
    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.names = {tagged_key(entry): entry for entry in entries}
        self._domains = Addresses(filter(is_domain_entry, self.names.values()))
        self._networks = {found: e for e in self.names.values() if (found := network_of(e))}
        self._prefixes = sorted({(net.version, net.prefixlen) for net in self._networks})

    def entry_for(self, name: str) -> str | None:
        if not self.names:
            return None
        as_named = self.names.get(tagged_key(name)) or self.names.get(name_key(name))
        return as_named or _by_domain(self._domains, name) or self._by_network(name)

    def _by_network(self, name: str) -> str | None:
        try:
            ip = ipaddress.ip_address(name.strip().strip("[]")) if self._prefixes else None
        except ValueError:
            return None
        ip = getattr(ip, "ipv4_mapped", None) or ip
        networks = (
            ipaddress.ip_network((ip, length), strict=False)
            for version, length in self._prefixes
            if ip and version == ip.version
        )
        return next(filter(None, map(self._networks.get, networks)), None)


def _by_domain(domains: Addresses, name: str) -> str | None:
    return domains.entry_for(name) if "@" in name[1:] else None
