"""Finds the links that a text spells out, and those of them that are blocked."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from urllib.parse import unquote

from spamlogit.base.unspaced import UNSPACED_CLASS
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.folding import CODE_MASK
from spamlogit.mail.links import ADDRESS_CHARS, hosts_of
from spamlogit.rules.addresses import parents_of
from spamlogit.rules.tokens import FoldedTexts
from spamlogit.senders.sites import is_top_level

_LINK = re.compile(
    r"""(?:https?|ftp):[^\s<>"]++|(?<![\w.-])(?:[\w-]++\.(?=\w))++[\w-]++[^\s<>",;]*+"""
)
_HOST = re.compile(r"[\w.-]*")
_IPV4 = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}")
_UNSPACED = re.compile(f"[{UNSPACED_CLASS}]+")
# After a dot, the start of a host's last label. Or else a sign that a host may be encoded.
_HINT = re.compile(r"[.。]([a-z0-9]+|\w)|%[0-9a-f]|:[/\\]")
_PATH_END = re.compile(r"[^\w-]|$")


def links_in(text: str, *, endings: Container[str] = ()) -> Iterator[str]:
    """With no scheme, it takes a real top-level domain or one of `endings`: `e.g` is no link."""
    text = text.lower()
    # In Chinese a host stands right between other words, but a host may be Chinese too.
    for variant in dict.fromkeys([text.replace("。", "."), _UNSPACED.sub(" ", text)]):
        for link in _LINK.findall(variant) if "." in variant or ":" in variant else ():
            if re.match("(https?|ftp):", link):
                yield link
            elif _is_a_host(_host_in(link), endings):
                yield f"http://{link}"


def hosts_in(text: str) -> Iterator[str]:
    return (_host_in(host) for link in links_in(text) for host in hosts_of(link))


def _is_a_host(host: str, endings: Container[str]) -> bool:
    if (ending := host.rpartition(".")[2]).isdigit():  # or else a price would be an IP address
        return bool(_IPV4.fullmatch(host))
    return ending in endings or is_top_level(ending)


def _host_in(text: str) -> str:
    return _HOST.match(text)[0].rstrip(".")  # type: ignore[index]


class Links:
    """Hosts, each of which covers its subdomains, and pages, which cover those below them."""

    def __init__(self, entries: Iterable[tuple[str, str, str]] = ()) -> None:
        """Takes the host, the path and the entry as it was written."""
        self._hosts: dict[str, str] = {}
        self._pages = defaultdict[str, dict[str, str]](dict)  # by host and path
        for host, path, entry in entries:
            if path:
                self._pages[host][path] = entry
            else:
                self._hosts[host] = entry
        self._endings = {host.rpartition(".")[2] for host in [*self._hosts, *self._pages]}
        plain = FoldedTexts([f".{ending}" for ending in self._endings] or [""]).plain
        self._hints = {"", "xn", *_HINT.findall(plain)}

    def __bool__(self) -> bool:
        return bool(self._endings)

    def found_in(self, texts: FoldedTexts) -> dict[int, str]:
        """Returns an entry for each row that spells out a blocked link."""
        hints = (found for found in _HINT.finditer(texts.plain) if (found[1] or "") in self._hints)
        spaced = set(texts.rows_with_spaced_letters)
        by_row = {}
        for row in {*texts.rows_at([found.start() for found in hints]), *spaced}:
            spellings = {texts.texts[row].lower(), texts.plain_row(row)}
            if row in spaced:
                spellings.add(_rejoined(texts.texts[row]))
            links = (link for text in spellings for link in links_in(text, endings=self._endings))
            if entry := self.entry_among(sorted(set(links))):
                by_row[row] = entry
        return by_row

    def entry_among(self, links: Iterable[str]) -> str | None:
        for link in links:
            for host in map(_host_in, hosts_of(link)):
                for domain in parents_of(host):
                    if entry := self._hosts.get(domain) or self._page_in(link, domain):
                        return entry
        return None

    def _page_in(self, link: str, domain: str) -> str | None:
        """A redirector carries its target's path too, but escaped."""
        if not (pages := self._pages.get(domain)):
            return None
        plain = unquote(unquote(link[:ADDRESS_CHARS])).lower()
        for path in re.findall(rf"{re.escape(domain)}\.?(?::\d+)?/+(?=(.{{1,200}}))", plain):
            for end in _PATH_END.finditer(path):
                if entry := pages.get(path[: end.start()]):
                    return entry
        return None


def _rejoined(text: str) -> str:
    entries = CleanedTexts([text], most_chars=len(text)).entries
    return (entries & CODE_MASK).tobytes().decode("utf-32-le", "surrogatepass")
