"""Which part of a web or mail address belongs to one owner, and which is shared by many."""

import contextlib
import os
from functools import cache, lru_cache

from spamlogit.senders.domains import in_punycode, in_unicode

# People's own addresses at these say nothing of each other. Most are in many countries' domains.
MAIL_PROVIDERS = {
    *("126", "163", "abv", "aol", "att", "bk", "bol", "btinternet", "comcast", "daum", "duck"),
    *("fastmail", "free", "freenet", "gmail", "gmx", "googlemail", "hanmail", "hey", "hotmail"),
    *("icloud", "inbox", "interia", "laposte", "libero", "list", "live", "mac", "mail", "mailbox"),
    *("me", "msn", "naver", "o2", "onet", "orange", "outlook", "pm", "posteo", "proton"),
    *("protonmail", "qq", "rambler", "rediffmail", "rocketmail", "sbcglobal", "seznam", "sina"),
    *("t-online", "tuta", "tutanota", "ukr", "uol", "verizon", "wanadoo", "web", "wp", "ya"),
    *("yahoo", "yandex", "ymail", "zoho"),
}
# Hosts that give each member a subdomain, or a page. The Public Suffix List has only some.
GIVING_SUBDOMAINS = {
    *("bandcamp.com", "ghost.io", "hashnode.dev", "jimdofree.com", "livejournal.com"),
    *("medium.com", "micro.blog", "neocities.org", "over-blog.com", "squarespace.com"),
    *("substack.com", "tistory.com", "tumblr.com", "typepad.com", "webnode.page", "weebly.com"),
    *("wix.com", "wordpress.com"),
}
GIVING_PAGES = {
    *("about.me", "ameblo.jp", "beacons.ai", "behance.net", "bit.ly", "bitbucket.org"),
    *("blogger.com", "bsky.app", "codeberg.org", "cutt.ly", "dev.to", "deviantart.com"),
    *("discord.com", "discord.gg", "dribbble.com", "dzen.ru", "etsy.com", "facebook.com"),
    *("fb.com", "fb.me", "flickr.com", "github.com", "gitlab.com", "goo.gl", "goodreads.com"),
    *("google.com", "gravatar.com", "imgur.com", "instagram.com", "is.gd", "ko-fi.com", "line.me"),
    *("linkedin.com", "linktr.ee", "mastodon.social", "naver.com", "note.com", "ok.ru"),
    *("orcid.org", "ow.ly", "patreon.com", "pinterest.com", "quora.com", "rb.gy", "rebrand.ly"),
    *("reddit.com", "soundcloud.com", "spotify.com", "stackoverflow.com", "t.co", "t.me"),
    *("telegra.ph", "telegram.me", "threads.com", "threads.net", "tiktok.com", "tinyurl.com"),
    *("twitch.tv", "twitter.com", "vimeo.com", "vk.com", "wa.me", "weibo.com", "whatsapp.com"),
    *("wikipedia.org", "wordpress.org", "x.com", "youtu.be", "youtube.com"),
}
MOST_LABELS = 10


@cache
def _public_suffixes() -> frozenset[str]:
    """A copy that never changes, since a newer list would change a saved model's scores."""
    path = os.path.join(os.path.dirname(__file__), "public_suffixes.txt")
    with open(path, encoding="utf-8") as file:
        return frozenset(line for line in file.read().splitlines() if not line.startswith("//"))


@lru_cache(maxsize=4096)
def domain_of(host: str) -> str:
    """Returns what its owner has registered: `shop.co.uk` for `www.shop.co.uk`."""
    labels, suffixes = host.split(".")[-MOST_LABELS:], _public_suffixes()
    if labels[-1].isdigit():  # an IP address
        return host
    endings = [".".join(labels[start:]) for start in range(len(labels))]  # longest first
    for place, ending in enumerate(endings):
        if f"!{ending}" in suffixes:
            return ending
        if ending in suffixes or f"*.{ending.partition('.')[2]}" in suffixes:
            return endings[max(place - 1, 0)]
    return ".".join(labels[-2:])


def spellings_of(domain: str) -> set[str]:
    """A mail's header has an international domain in Punycode."""
    if domain.isascii() and "xn--" not in domain:
        return {domain}
    with contextlib.suppress(ValueError):
        readable = in_unicode(domain)
        return {domain, readable, in_punycode(readable)} - {""}
    return {domain}


def site_of(host: str, path: str) -> str | None:
    """Returns the part of a link that has one owner, or None where that may be many people."""
    host = host.removeprefix("www.")
    last_two = ".".join(host.split(".")[-2:])
    if last_two in GIVING_SUBDOMAINS and host != last_two:
        return host
    if is_shared(host) or host in _public_suffixes():
        # No rule says where the owner's name ends in a path, so all of it counts.
        page = path.lower().strip("/")
        return f"{host}/{page}" if page else None
    return domain_of(host) if "." in host else None


def gives_subdomains(host: str) -> bool:
    return ".".join(host.split(".")[-2:]) in GIVING_SUBDOMAINS


def is_shared(host: str) -> bool:
    last_two = ".".join(host.split(".")[-2:])
    return last_two in GIVING_SUBDOMAINS or last_two in GIVING_PAGES


def own_words_in(site: str) -> str:
    """Returns what its owner has chosen of a site: `anna-lee` of `anna-lee.wordpress.com`."""
    host, _, page = site.partition("/")
    return page or host.partition(".")[0]


def is_mail_provider(domain: str) -> bool:
    return domain_of(domain).partition(".")[0] in MAIL_PROVIDERS


def is_top_level(label: str) -> bool:
    """Those that RFC 2606 and RFC 7686 reserve count too, and so does any in Punycode."""
    suffixes = _top_levels()
    return label in suffixes or label in ("example", "test", "onion") or label.startswith("xn--")


@cache
def _top_levels() -> frozenset[str]:
    return frozenset(suffix.rpartition(".")[2] for suffix in _public_suffixes())
