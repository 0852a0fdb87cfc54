"""Reads and checks a rules file."""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import unquote

import tomli  # the standard library's parser, but compiled: a list may have 100,000 entries

from spamlogit.base.errors import SpamlogitError, listed, quoted, warn
from spamlogit.base.names import name_key
from spamlogit.base.safe_write import PathLike
from spamlogit.mail.links import hosts_of
from spamlogit.rules.addresses import (
    Addresses,
    AllowedAuthors,
    BlockedAuthors,
    network_of,
    split_entry,
)
from spamlogit.rules.links import Links
from spamlogit.rules.phrases import Phrases
from spamlogit.senders.sites import is_top_level

GUEST = "guest:"  # begins the name of an author who has no account
MOST_BYTES, PHRASE_CHARS, MOST_COPIES = 50_000_000, 200, 100
KEYS = {
    "allow": ("senders", "unverified_senders", "authors"),
    "block": ("senders", "authors", "links", "phrases"),
    "trust": ("authserv_id", "authors_after"),
    "flood": ("copies", "minutes"),
}
LISTS = [f"{table}.{key}" for table in ("allow", "block") for key in KEYS[table]]
KEY_PARTS = 100  # a line of a phrase, which may look like a key, has room for no more
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?m)(?:^[ \t\[]*+|[{{,])(?:{_KEY_PART}\.){{{KEY_PARTS}}}")
_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_LINK = re.compile(rf"(?:https?://)?(?:\*\.)?({_DOMAIN.pattern})(/[^\s*]{{0,200}})?")


@dataclass(frozen=True, kw_only=True)
class Rules:
    allowed_senders: Addresses = field(default_factory=Addresses)
    unverified_senders: Addresses = field(default_factory=Addresses)
    allowed_authors: AllowedAuthors = field(default_factory=AllowedAuthors)
    blocked_senders: Addresses = field(default_factory=Addresses)
    blocked_authors: BlockedAuthors = field(default_factory=BlockedAuthors)
    blocked_links: Links = field(default_factory=Links)
    blocked_phrases: Phrases = field(default_factory=Phrases)
    authserv_id: str | None = None
    trust_after: int | None = None
    flood_copies: int | None = None
    flood_minutes: float = 10
    entries: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of LISTS, as written


class RulesMistake(SpamlogitError):
    """`line` is the number and the text of the one that has it, if that is known."""

    def __init__(self, message: str, line: tuple[int, str] | None = None) -> None:
        super().__init__(message)
        self.line = line


def load_rules(path: PathLike) -> Rules:
    tables = _Tables(path)
    rules = Rules(
        allowed_senders=Addresses(tables.senders("allow", "senders")),
        unverified_senders=Addresses(tables.senders("allow", "unverified_senders")),
        allowed_authors=AllowedAuthors(tables.strings("allow", "authors")),
        blocked_senders=Addresses(tables.senders("block", "senders")),
        blocked_authors=BlockedAuthors(tables.strings("block", "authors")),
        blocked_links=Links(links := tables.links("block", "links")),
        blocked_phrases=Phrases(tables.phrases("block", "phrases")),
        authserv_id=tables.value("trust", "authserv_id", "a name in quotes", _is_name, None),
        trust_after=tables.value(
            "trust", "authors_after", "a whole number from 1", _is_count(1, 10**9), None
        ),
        flood_copies=tables.value(
            "flood",
            "copies",
            f"a whole number from 2 to {MOST_COPIES}",
            _is_count(2, MOST_COPIES),
            5 if tables.has("flood") else None,
        ),
        flood_minutes=tables.value("flood", "minutes", "a number above 0", _is_minutes, 10),
        entries={name: tables.strings(*name.split(".")) for name in LISTS},
    )
    if rules.allowed_senders and rules.authserv_id is None:
        warn(
            f"{path}: allow.senders allows nobody without trust.authserv_id, which names the "
            "server whose Authentication-Results prove a sender"
        )
    for (name, cause), entries in _dead_entries(rules, links).items():
        if entries:
            named = listed([quoted(entry, 60) for entry in dict.fromkeys(entries)], 3)
            warn(f"{path}: {name}: {named} can never match, since {cause}")
    return rules


def _dead_entries(
    rules: Rules, links: list[tuple[str, str, str]]
) -> dict[tuple[str, str], list[str]]:
    """Returns them by their list and the cause."""
    senders = {
        "allow.senders": rules.allowed_senders,
        "allow.unverified_senders": rules.unverified_senders,
        "block.senders": rules.blocked_senders,
    }
    allowed, blocked = rules.allowed_authors, rules.blocked_authors.names.values()
    no_domain = "no such domain exists"
    return {
        **{
            (name, no_domain): [e for key, e in of_list.entries.items() if _is_no_domain(key)]
            for name, of_list in senders.items()
        },
        ("block.senders", "allow.unverified_senders covers it, and comes first"): [
            entry
            for key, entry in rules.blocked_senders.entries.items()
            if rules.unverified_senders.entry_for(key)
        ],
        ("block.authors", "allow.authors covers it, and comes first"): [
            entry for entry in blocked if allowed.entry_for(entry)
        ],
        ("block.authors", "the only wildcard is *@domain"): [
            entry for entry in blocked if "*" in entry.removeprefix("*@")
        ],
        ("allow.authors", "a guest is never allowed"): [
            entry for entry in allowed.names if name_key(entry).startswith(GUEST)
        ],
        ("allow.authors", "an IP range can only be blocked"): [
            entry for entry in allowed.names if "/" in entry and network_of(entry)
        ],
        ("block.links", no_domain): [entry for host, _, entry in links if _is_no_domain(host)],
        ("block.phrases", "it has no visible character"): rules.blocked_phrases.blank,
    }


def _is_no_domain(key: str) -> bool:
    """An address, or a name with a dot, may be of a local network."""
    return "." not in key and "@" not in key and not is_top_level(key)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) == 1


def _is_count(least: int, most: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and least <= value <= most


def _is_minutes(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 10**7


class _Tables:
    """The file's values. A mistake is an error that names its line or its key."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._text = path, ""
        try:
            with open(path, "rb") as file:
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                self._refuse(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
            self._text = data.decode("utf-8-sig")
            self._tables = tomli.loads(self._without_long_keys(self._text))
        except OSError as error:
            self._refuse(f"cannot read the rules: {error.strerror}")
        except UnicodeDecodeError:
            self._refuse("it is not UTF-8, as TOML has to be")
        except (tomli.TOMLDecodeError, RecursionError) as error:
            self._refuse(f"it is not valid TOML: {error}", place=getattr(error, "pos", None))
        for name, table in self._tables.items():
            self._check_known(name, "", list(KEYS))
            if not isinstance(table, dict):
                self._refuse(
                    f"{name} must be a table, written [{name}]", place=self._place_of_key(name)
                )
            for key in table:
                self._check_known(key, f"{name}.", KEYS[name])

    def has(self, table: str) -> bool:
        return table in self._tables

    def value(
        self, table: str, key: str, wanted: str, is_valid: Callable[[Any], bool], default: Any
    ) -> Any:
        if (value := self._tables.get(table, {}).get(key)) is None:
            return default
        if not is_valid(value):
            self._refuse(f"{table}.{key} must be {wanted}", place=self._place_of_key(key, table))
        return value.strip().lower() if isinstance(value, str) else value

    def strings(self, table: str, key: str) -> list[str]:
        def is_valid(value: object) -> bool:
            return isinstance(value, list) and all(isinstance(v, str) and v.strip() for v in value)

        values = self.value(table, key, 'a list of texts in quotes, as ["a", "b"]', is_valid, [])
        return [value.strip() for value in values]

    def senders(self, table: str, key: str) -> list[str]:
        entries = self.strings(table, key)
        for entry in entries:
            mailbox, domain = split_entry(entry)
            if not _DOMAIN.fullmatch(domain) or re.search(r"[\s<>*]", mailbox):
                self._refuse(
                    f"{table}.{key}: {quoted(entry, 60)} is neither an address nor a domain",
                    place=self._place_of(entry, table, key),
                )
        return entries

    def links(self, table: str, key: str) -> list[tuple[str, str, str]]:
        """Returns the host and the path of each, and the entry."""
        found = []
        for entry in self.strings(table, key):
            if not (parts := _LINK.fullmatch(entry.lower())):
                self._refuse(
                    f"{table}.{key}: {quoted(entry, 60)} is not a host or a page, such as "
                    "casino.example or t.me/name",
                    place=self._place_of(entry, table, key),
                )
            host, path = parts[1], unquote(parts[2]).strip("/") if parts[2] else ""
            is_plain = host.isascii() and "xn--" not in host
            found += [
                (h, path, entry) for h in ([host] if is_plain else hosts_of(f"http://{host}"))
            ]
        return found

    def phrases(self, table: str, key: str) -> list[str]:
        phrases = self.strings(table, key)
        if len(longest := max(phrases, key=len, default="")) > PHRASE_CHARS:
            self._refuse(
                f"{table}.{key}: {quoted(longest)} has more than {PHRASE_CHARS} characters",
                place=self._place_of(longest, table, key),
            )
        return phrases

    def _without_long_keys(self, text: str) -> str:
        """Refuses a key of many parts, for which tomllib needs memory of its length squared."""
        if found := _LONG_KEY.search(text):
            line = text.count("\n", 0, found.start()) + 1
            self._refuse(f"line {line}: a key has more than {KEY_PARTS} parts; none needs over two")
        return text

    def _check_known(self, key: str, within: str, known: "list[str] | tuple[str, ...]") -> None:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, 1)
            hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
            self._refuse(
                f"unknown key {quoted(within + key, 60)}; {hint}",
                place=self._place_of_key(key, within.rstrip(".")),
            )

    def _place_of_key(self, key: str, table: str = "") -> int | None:
        """The parser keeps no places, so this is a search, which misses unusual spellings."""
        start = self._place_of_key(table) or 0 if table else 0
        written = re.compile(rf"(?m)^[ \t\[]*+{re.escape(key)}[ \t]*+[]=.]")
        return found.start() if (found := written.search(self._text, start)) else None

    def _place_of(self, entry: str, table: str, key: str) -> int | None:
        written = re.compile(rf"""["'][ \t]*+{re.escape(entry)}[ \t]*+["']""")
        found = written.search(self._text, self._place_of_key(key, table) or 0)
        return found.start() if found else None

    def _refuse(self, cause: str, *, place: int | None = None) -> NoReturn:
        line = None
        if place is not None:
            before = self._text[:place].split("\n")
            line = len(before), before[-1] + self._text[place:].partition("\n")[0]
        raise RulesMistake(f"{self._path}: {cause}", line) from None
