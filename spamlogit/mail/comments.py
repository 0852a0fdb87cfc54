"""The texts that stand for a short message: as a site shows it, and who sent it.

A chat shows `a < b` or `<kim@example.org>` as they are typed. So only a text that surely holds HTML
is read as HTML, and even there a `<` that begins no tag stays text.
"""

import hashlib
import html
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from spamlogit.base.limits import READ_CHARS
from spamlogit.base.messages import NOBODY, Comment, Sender
from spamlogit.base.names import ip_key, optional_key
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.direction import OVERRIDE, in_shown_order
from spamlogit.mail.display import as_displayed
from spamlogit.mail.links import hosts_of
from spamlogit.mail.sections import (
    AUTHOR,
    EVERYTHING,
    TYPED,
    CommentText,
    Section,
    Text,
    View,
    plain_bytes,
)
from spamlogit.senders.clues import Clues

MOST_LINKS, LINK_CHARS = 20, 200  # that are scored; the rules get all

# With none of its attributes given a value, `<b and c>` is more likely a comparison.
_ATTRIBUTES = r"""(?:\s*+/?|[\s/][^<>="']*+=(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+)"""
_TAG = rf"</?[a-zA-Z][a-zA-Z0-9-]*+{_ATTRIBUTES}>"
_USUAL_TAGS = "a|b|bdo|blockquote|br|code|div|em|font|h[1-6]|hr|i|iframe|img|li|p|span|strong|u|ul"
_SURELY_HTML = re.compile(rf"(?i)</[a-z][a-z0-9-]*+\s*+>|<(?:{_USUAL_TAGS}){_ATTRIBUTES}>|<!--")
_TAG_OR_STRAY = re.compile(rf"({_TAG}|<!--)|<")
_ENTITY = re.compile(r"&(?:#[0-9]{1,9}|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z][a-zA-Z0-9]{1,30});")
_LINK_TO_A_NAME = re.compile(
    r"(?is)<a\s([^<>]*+)>((?:\s*+<span[^<>]*+>)?\s*+[@#](?:<span>)?([^<>/\s]{1,64}+).{0,30}?)</a>"
)
_CHAT_MARKUP = re.compile(r"<(?:([@#])[!&]?\d{5,20}|a?(:\w{1,40}:)\d{5,20})>")  # as Discord has it
# A site that does not read HTML shows all of these, so words could hide in them from us alone.
_MAY_HIDE_WORDS = re.compile(
    r"""(?ix) <!-- | <(?:script|style|title)\b | &\#(?:x0*+202[de]|0*+823[78])
    | (?<!style)=\s*+["'](?:[^\s"'<>]++\s++){4}"""
)
_URL = re.compile(r"(?i)(?:https?://)?(?:www\.)?(?P<host>[^/?#]*)(?P<rest>.*)")


def read_short_messages(messages: Sequence[Text | Comment]) -> Sequence[Text]:
    """Leaves alone those that have been read, and the many that have nothing to undo."""
    texts: list[Text] = []
    for message in messages:
        if isinstance(message, str):
            if "&" in message or "<" in message:
                message = _read(message, NOBODY)
            elif "%" in message or not message.isascii():
                message = _displayed(message)
        elif isinstance(message, Comment):
            message = _read(message.content, message.sender)
        texts.append(message)
    return texts


def known_by(words: str, text: Text) -> Text:
    """Returns the text, with those words as what lessons know it by."""
    if text == words:
        return text
    if isinstance(text, str):
        text = CommentText((Section("", text),), b"")
    return replace(text, identity=hashlib.sha256(plain_bytes(words)).digest(), captions=(words,))


def byline(name: str | None, url: str | None) -> str:
    """No `http://` or `.com`: to a model any link is spam, but honest visitors give one too."""
    parts = _URL.match(url or "")
    assert parts  # every part is optional
    words = re.findall(r"[^\W_]+", unquote(f"{parts['host'].rsplit('.', 1)[0]} {parts['rest']}"))
    return " ".join(filter(None, [name, *words]))


def _read(typed: str, sender: Sender) -> Text:
    plain = _displayed(typed := typed[:READ_CHARS])
    shown, others, links = _views(typed) if "<" in typed or "&" in typed else (typed, {}, [])
    if shown == typed and not (others or links) and sender == NOBODY:
        return plain
    clues, line = _of_sender(sender)
    shown = plain if shown == typed else _displayed(shown)
    if not shown.strip():  # a blank text is always ham, whoever sent it
        shown, line = line, ""
    views = [
        Section("", _displayed(text), view=view, sender=clues) for view, text in others.items()
    ]
    views += [Section("", line, view=AUTHOR, sender=clues)] if line else []
    return CommentText(
        (Section("", shown, sender=clues),),
        identity=hashlib.sha256(plain_bytes(plain) + _signature(sender)).digest(),
        other_views=tuple(views),
        links=tuple(dict.fromkeys(links)) if links else (),
        captions=(plain,),
    )


def _displayed(text: str) -> str:
    if "%" not in text:
        return text if text.isascii() else as_displayed(in_shown_order(text))
    # Any override that is left came from an escape in a link, and turned nothing round.
    return OVERRIDE.sub("", as_displayed(in_shown_order(text)))


def _views(typed: str) -> tuple[str, dict[str, str], list[str]]:
    """Returns the text as it is shown, its other views by name, and its links."""
    may_hide_words = ((has_tags := "<" in typed) or "&#" in typed) and _MAY_HIDE_WORDS.search(typed)
    others = {TYPED: typed} if may_hide_words else {}
    text = _CHAT_MARKUP.sub(r"\1\2", typed) if has_tags else typed
    if not (has_tags and _SURELY_HTML.search(text)):
        shown = _unescaped(text)
        return shown, others if shown != typed else {}, []
    page = _TAG_OR_STRAY.sub(lambda found: found[1] or "&lt;", text)
    shown_view, everything = _read_page(page)
    links = list(filter(hosts_of, everything.links + everything.pictures))
    if (without_mentions := _LINK_TO_A_NAME.sub(_unlinked_if_a_mention, page)) != page:
        shown_view, everything = _read_page(without_mentions)
    shown = _with_links(shown_view)
    if (all_text := _with_links(everything)) != shown:
        others[EVERYTHING] = all_text
    return shown, others, links


def _unescaped(text: str) -> str:
    usual = text.replace("&lt;", "<").replace("&gt;", ">")  # only for speed
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in usual else usual


def _read_page(page: str) -> tuple[View, View]:
    from spamlogit.mail.html import read_html  # slow to import

    views = View(), View()
    read_html(page, Allowance.for_size(len(page)), *views)
    return views


def _unlinked_if_a_mention(link: re.Match[str]) -> str:
    """The site has made this link, of `@kim` or `#tag`, so it says nothing of the writer."""
    attributes, content, name = link[1].lower(), link[2], link[3].lower()
    is_mention = any(sign in attributes for sign in (f"/{name}", f"@{name}", "mention", "hashtag"))
    return content if is_mention else link[0]


def _with_links(view: View) -> str:
    """Returns its words, and then the links that they do not spell out.

    Most pictures are emoji, so they count only where there is nothing else.
    """
    words = " ".join("".join(view.texts).split())
    addresses = view.links if words or view.links else view.pictures
    outward = [link for link in dict.fromkeys(addresses) if hosts_of(link)][:MOST_LINKS]
    unseen = [link.strip()[:LINK_CHARS] for link in outward if hosts_of(link)[-1] not in words]
    return " ".join([words, *unseen]).strip()


def _of_sender(sender: Sender) -> tuple[Clues | None, str]:
    """Returns the clues, and a line of the words in the sender's name and site."""
    if sender == NOBODY:
        return None, ""
    from spamlogit.senders import sites
    from spamlogit.senders.of_comments import comment_clues

    parts = _URL.match(url := sender.url or "")
    assert parts  # every part is optional
    # A redirector's target comes first. The path is then the redirector's, and names no owner.
    host, *redirectors = hosts_of(url if "//" in url else f"http://{url}") or [""]
    path = "" if redirectors else parts["rest"].partition("#")[0]
    # A link to a channel or a profile reads like comment spam, whoever gives it.
    own_link = None if sites.is_shared(host) else host + path.partition("?")[0]
    line = _displayed(byline(sender.name, own_link))
    return comment_clues(sender, host=host, path=path), line


def _signature(sender: Sender) -> bytes:
    """Tells two people's same words apart. With a report, some sites send the moderator's IP."""
    if sender == NOBODY:
        return b""
    address = optional_key(sender.email) or ip_key(sender.ip)
    fields = optional_key(sender.name), optional_key(sender.url), address
    return "".join(f"\0{field or ''}" for field in fields).encode(errors="replace")
