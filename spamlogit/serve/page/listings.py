"""The rules that can be made of a message."""

from typing import NamedTuple

from spamlogit.journal.verdicts import Entry
from spamlogit.mail.links import hosts_of
from spamlogit.mail.sections import Text, sections_of
from spamlogit.rules.file import Rules
from spamlogit.rules.links import hosts_in
from spamlogit.rules.listed import is_guest
from spamlogit.senders.sites import site_of


class Listing(NamedTuple):
    words: str
    name: str  # of the list
    entry: str


def listings_of_people(entry: Entry, rules: Rules) -> list[Listing]:
    found = []
    if entry.sender and rules.authserv_id:
        found.append(Listing("Allow, when proven, the sender", "allow.senders", entry.sender))
    elif entry.sender:
        words = "Allow anyone who claims to be"
        found.append(Listing(words, "allow.unverified_senders", entry.sender))
    if entry.sender:
        found.append(Listing("Block the sender", "block.senders", entry.sender))
    if entry.author and not is_guest(entry.author):
        found.append(Listing("Allow the author", "allow.authors", entry.author))
    if entry.author:
        found.append(Listing("Block the author", "block.authors", entry.author))
    return found


def hosts_to_block(entry: Entry, text: Text) -> list[str]:
    """Returns every host that it links to, each after the domain that its owner has registered."""
    written = " ".join([entry.website or "", *(section.body for section in sections_of(text))])
    linked = [host for link in getattr(text, "links", ()) for host in hosts_of(link)]
    hosts = dict.fromkeys([*linked, *hosts_in(written)])
    return list(dict.fromkeys(name for host in hosts for name in (site_of(host, ""), host) if name))
