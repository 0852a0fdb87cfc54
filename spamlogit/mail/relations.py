"""Finds the relations that `senders/relations.py` lists. It needs no network."""

import re
from itertools import compress

from spamlogit.mail.links import hosts_of
from spamlogit.mail.mime import Part
from spamlogit.mail.sections import View
from spamlogit.mail.spacing import run_together
from spamlogit.senders.relations import Relation
from spamlogit.senders.sites import domain_of, is_mail_provider

TEXT_CHARS, FIELD_BYTES, MOST_LINKS = 20_000, 4_000, 100
SHORT_TEXT, MANY_SITES, LONG_NAME = 500, 4, 15
NOTE_CHARS = 100  # a few words that lead nowhere need not name their sender
USUAL_ENDINGS = "com", "org", "net", "edu", "gov"
_HOST = re.compile(rb"(?:@|://)([\w-]++(?:\.[\w-]++)++)")
_SIGNER = re.compile(rb"(?:^|;)\s*+d\s*+=\s*+([\w.-]++)")
_LINK = re.compile(r"https?://[^\s<>\"]++")
_NAMING_THE_SENDER = (
    *(b"from", b"sender", b"return-path", b"reply-to", b"message-id"),
    *(b"list-unsubscribe", b"list-post", b"mailing-list"),
)
_WORD = re.compile(r"[^\W_]{3,}")


def relations_of(mail: Part, shown: View, *, host: str, name: str, has_files: bool) -> int:
    """`host` and `name` are those in From."""
    domain, name, text = domain_of(host), name.lower(), "".join(shown.texts)[:TEXT_CHARS].lower()
    written = _LINK.findall(text)
    links = [link for link in [*shown.links, *written] if link[:7].lower() != "mailto:"]
    links, words = links[:MOST_LINKS], _LINK.sub("", text) if written else text
    hosts = {link: hosts_of(link) for link in dict.fromkeys(links)}
    linked = [domain_of(hosts[link][0]) for link in links if hosts[link]]
    by_field = {field: _domains_in(mail, field, _HOST) for field in _NAMING_THE_SENDER}
    by_field[b"dkim-signature"] = _domains_in(mail, b"dkim-signature", _SIGNER)
    found = {
        Relation.HAS_A_SENDER: True,
        **_of_the_header(by_field, domain),
        **_of_the_links(links, linked, domain),
        **_of_the_words(domain, name=name, text=words),
        **_of_the_domain(host, domain),
    }
    is_a_note = len(text) < NOTE_CHARS and not (linked or shown.pictures or has_files)
    found[Relation.TEXT_IS_UNRELATED] = not (
        is_a_note
        or found[Relation.TEXT_NAMES_DOMAIN]
        or set(linked) & set().union(*by_field.values())
        or _is_signed_with(name, words)
    )
    return sum(compress(found, found.values()))


def _domains_in(mail: Part, field: bytes, pattern: re.Pattern[bytes]) -> set[str]:
    if field not in mail.headers:
        return set()
    values = b";".join(mail.headers[field])[:FIELD_BYTES].lower()
    return {domain_of(host.decode()) for host in pattern.findall(values)}


def _of_the_header(by_field: dict[bytes, set[str]], domain: str) -> dict[Relation, bool]:
    def has_only_others(field: bytes) -> bool:
        return bool(by_field[field]) and domain not in by_field[field]

    return {
        Relation.SIGNED_BY_OWN: domain in by_field[b"dkim-signature"],
        Relation.SIGNED_BY_OTHER: has_only_others(b"dkim-signature"),
        Relation.BOUNCES_TO_OTHER: has_only_others(b"return-path"),
        Relation.ID_OF_OTHER: domain not in by_field[b"message-id"],
        Relation.REPLIES_TO_OTHER: has_only_others(b"reply-to"),
        Relation.UNSUBSCRIBES_AT_OWN: domain in by_field[b"list-unsubscribe"],
        Relation.UNSUBSCRIBES_AT_OTHER: has_only_others(b"list-unsubscribe"),
    }


def _of_the_links(links: list[str], linked: list[str], domain: str) -> dict[Relation, bool]:
    """`linked` has their domains. Most decide, since a forgery may link to the real site once."""
    unencrypted = sum(link[:5].lower() == "http:" for link in links)
    are_own = 2 * linked.count(domain) > len(linked)
    return {
        Relation.LINKS_TO_OWN: are_own,
        Relation.LINKS_TO_OTHER: bool(linked) and not are_own,
        Relation.LINKS_TO_MANY: len(set(linked)) >= MANY_SITES,
        Relation.LINKS_UNENCRYPTED: 2 * unencrypted > len(linked),
    }


def _of_the_words(domain: str, *, name: str, text: str) -> dict[Relation, bool]:
    owner = domain.partition(".")[0].replace("-", "")  # `firstbank`, of `first-bank.example`
    is_its_name = len(owner) > 3 and owner in run_together(name)
    is_named = is_its_name or owner in name or any(word in owner for word in _WORD.findall(name))
    letters = run_together(text)
    return {
        Relation.NAME_IS_DOMAIN: is_its_name,
        Relation.NAME_IN_DOMAIN: is_named,
        Relation.NAME_NOT_IN_DOMAIN: bool(name) and not is_named,
        # A short one would turn up inside other words.
        Relation.TEXT_NAMES_DOMAIN: owner in letters if len(owner) > 3 else _has_word(text, owner),
        Relation.TEXT_IS_SHORT: len(letters) < SHORT_TEXT,
    }


def _is_signed_with(name: str, text: str) -> bool:
    first = _WORD.search(name.removeprefix("the "))
    return first is not None and _has_word(text, first[0])


def _has_word(text: str, word: str) -> bool:
    at = text.find(word) if word else -1
    while at >= 0 and (
        text[at - 1 : at].isalnum() or text[at + len(word) : at + len(word) + 1].isalnum()
    ):
        at = text.find(word, at + len(word))
    return at >= 0


def _of_the_domain(host: str, domain: str) -> dict[Relation, bool]:
    owner, ending = domain.partition(".")[0], domain.rpartition(".")[2]
    return {
        Relation.FROM_A_PROVIDER: is_mail_provider(domain),
        Relation.FROM_A_SUBDOMAIN: host != domain,
        Relation.FROM_A_COUNTRY: len(ending) == 2,
        Relation.FROM_A_RARE_ENDING: len(ending) > 2 and ending not in USUAL_ENDINGS,
        Relation.FROM_AN_ODD_NAME: len(owner) >= LONG_NAME or not owner.isalpha(),
    }
