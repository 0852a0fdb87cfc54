"""What each folder is for: by the server's marks (RFC 6154), or else by its name."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, listed, parameter, quoted

INBOX = "INBOX"

# The names that mail programs and providers give each kind, in lower case. A server marks only one
# folder of a kind, while each program may have made its own.
NAMES = {
    "junk": """junk, spam, junk e-mail, junk email, junk mail, junk-e-mail, bulk, bulk mail,
        spamverdacht, unerwünscht, courrier indésirable, indésirables, pourriel, correo no deseado,
        no deseado, posta indesiderata, indesiderata, lixo eletrônico, lixo eletrónico,
        ongewenste e-mail, ongewenst, skräppost, søppelpost, uønsket e-post, uønsket mail,
        roskaposti, wiadomości-śmieci, nevyžádaná pošta, levélszemét, önemsiz, gereksiz, спам,
        нежелательная почта, ανεπιθύμητα, דואר זבל, البريد غير الهام, 迷惑メール, 垃圾邮件,
        垃圾郵件, 스팸, 스팸함, 정크 메일""",
    "trash": """trash, bin, deleted, deleted items, deleted messages, deleted mail, recycle bin,
        wastebasket, rubbish, papierkorb, gelöscht, gelöschte elemente, gelöschte objekte,
        mülleimer, corbeille, éléments supprimés, papelera, elementos eliminados, cestino,
        posta eliminata, lixeira, lixo, itens excluídos, itens eliminados, prullenbak, prullenmand,
        verwijderde items, papperskorg, papperskorgen, borttaget, papirkurv, slettet post,
        slettede elementer, roskakori, poistetut, kosz, elementy usunięte, koš, odstraněná pošta,
        kuka, törölt elemek, coș de gunoi, çöp, çöp kutusu, silinmiş öğeler, корзина, удаленные,
        удалённые, кошик, видалені, кошче, κάδος, διαγραμμένα, אשפה, פריטים שנמחקו, المهملات,
        سلة المهملات, العناصر المحذوفة, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件,
        垃圾箱, 垃圾桶, 废纸篓, 刪除的郵件, 휴지통, 지운 편지함, thùng rác, ถังขยะ, sampah""",
    "sent": """sent, sent items, sent mail, sent messages, gesendet, gesendete elemente,
        gesendete objekte, envoyés, éléments envoyés, messages envoyés, enviados, enviadas,
        elementos enviados, itens enviados, posta inviata, inviata, verzonden, verzonden items,
        skickat, sendt, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta,
        gönderilmiş öğeler, отправленные, надіслані, 送信済み, 送信済みアイテム, 已发送, 已发送邮件,
        寄件備份, 보낸 편지함""",
    "archive": """archive, archives, archived, archiv, archivo, archivio, arquivo, archief, arkiv,
        arkisto, archiwum, arşiv, архив, архів, アーカイブ, 存档, 归档, 封存""",
    "drafts": "drafts, draft, outbox, entwürfe, brouillons, borradores, bozze, черновики",
    # Gmail's All Mail, Starred and Important only show mail that is somewhere else too.
    "all": "all, all mail, virtual, starred, flagged, important",
}
_KIND_OF_NAME = {name.strip(): kind for kind, names in NAMES.items() for name in names.split(",")}
_KIND_OF_MARK = {f"\\{kind}": kind for kind in NAMES} | {"\\flagged": "all", "\\important": "all"}
_HOLDS_NO_MAIL = {"\\noselect", "\\nonexistent"}
# Words in the name of a folder whose mail is not wanted: `learn_spam`, `Junk_old`, `.EXPUNGED`.
_UNWANTED = re.compile(
    r"(?<!not )(?<!no )(?<!non )(?<!not)(?<!non)(?<!no)(?:spam|junk)|quarant|expunge|phish|virus"
    r"|\b(?:recoverable|deleted|trash|blocked|unwanted)\b"
)


class Listed(NamedTuple):
    name: str
    separator: str
    marks: set[str]  # in lower case

    @property
    def path(self) -> list[str]:
        return self.name.split(self.separator) if self.separator else [self.name]

    @property
    def marked_kind(self) -> str | None:
        return next((kind for mark, kind in _KIND_OF_MARK.items() if mark in self.marks), None)

    @property
    def kind(self) -> str | None:
        return self.marked_kind or _KIND_OF_NAME.get(_folded(self.path[-1]))


class Folders(NamedTuple):
    junk: str  # into which spam is moved
    other_junk: list[str]  # which teach as that one does
    trash: list[str]
    sent: list[str]
    archives: list[str]
    ordinary: list[str]  # besides the watched ones: those in which a mail from Junk is rescued
    watched: list[str]  # whose new mail is judged; the inbox is first
    ham: list[str]  # that the first run trains on


class Choices(NamedTuple):
    """The folders as the user has named them."""

    junk: str | None = None
    trash: Sequence[str] = ()
    ham: Sequence[str] = ()
    watch: Sequence[str] = ()


def sort_out(
    everything: Sequence[Listed],
    choices: Choices,
    *,
    last_junk: str | None = None,
    others_prefixes: Sequence[str] = (),
) -> Folders:
    """`last_junk` has taken the spam so far. The prefixes are those of other people's folders."""
    with_mail = [f for f in everything if not f.marks & _HOLDS_NO_MAIL]
    real = [f for f in with_mail if f.name.upper() != INBOX]
    own = [f for f in real if not f.name.startswith(tuple(others_prefixes))]
    junks = _usual_junks(own)
    chosen = _junk_for_moves(real, junks, named=choices.junk, last=last_junk)
    named_trash = [_named(real, name, "trash") for name in choices.trash]
    own_kinds = {tuple(folder.path): folder.kind for folder in everything}
    own_kinds |= {tuple(folder.path): "trash" for folder in named_trash}
    own_kinds[tuple(chosen.path)] = "junk"

    def kinds_of(folder: Listed) -> set[str]:
        """A folder within the trash is trash too."""
        paths = (tuple(folder.path[: depth + 1]) for depth in range(len(folder.path)))
        # A server need not list a folder that holds only other folders.
        kinds = (own_kinds.get(path) or _KIND_OF_NAME.get(_folded(path[-1])) for path in paths)
        found = set(filter(None, kinds))
        is_unwanted = _UNWANTED.search(re.sub(r"[\W_]+", " ", _folded(folder.name)))
        return found | {"junk"} if is_unwanted else found

    def of_kinds(*wanted: str) -> list[str]:
        return [folder.name for folder in own if kinds_of(folder) == set(wanted)]

    def of_option(option: str, names: Sequence[str]) -> list[str]:
        found = [INBOX if n.upper() == INBOX else _named(real, n, option).name for n in names]
        if wrong := {chosen.name, *(folder.name for folder in junks)}.intersection(found):
            raise SpamlogitError(f"{parameter(option)}: {quoted(min(wrong), 100)} is a junk folder")
        return list(dict.fromkeys(found))

    trash = [folder.name for folder in own if own_kinds[tuple(folder.path)] == "trash"]
    # Until the trash is known, any folder might be it.
    ordinary = of_kinds("archive") + (of_kinds() if trash else [])
    watched = of_option("watch", [INBOX, *choices.watch])
    return Folders(
        junk=chosen.name,
        other_junk=[f.name for f in junks if f != chosen and f.name not in trash],
        trash=trash,
        sent=of_kinds("sent"),
        archives=of_kinds("archive"),
        ordinary=[name for name in ordinary if name not in watched],
        watched=watched,
        ham=of_option("ham", choices.ham) or [INBOX, *ordinary],
    )


def _usual_junks(folders: Sequence[Listed]) -> list[Listed]:
    """Returns the marked ones first."""
    marked = [folder for folder in folders if folder.marked_kind == "junk"]
    # Some servers keep every folder within the inbox.
    named = [f for f in folders if f.kind == "junk" and f.path[:-1] in ([], [INBOX])]
    return marked + sorted((f for f in named if f not in marked), key=lambda folder: folder.name)


def _junk_for_moves(
    folders: Sequence[Listed], junks: Sequence[Listed], *, named: str | None, last: str | None
) -> Listed:
    if named is not None:
        return _named(folders, named, "junk")
    if junks:  # a server may list them in another order each time
        return next((folder for folder in junks if folder.name == last), junks[0])
    choices = listed([folder.name for folder in folders]) or "none but the inbox"
    raise SpamlogitError(
        f"the server marks no folder as junk; name one with {parameter('junk')}. It has: {choices}"
    )


def _named(folders: Sequence[Listed], name: str, option: str) -> Listed:
    """By its whole name, or else by the last part of it, in any case."""
    for found in (
        [folder for folder in folders if folder.name == name],
        [folder for folder in folders if _folded(folder.name) == _folded(name)],
        [folder for folder in folders if _folded(folder.path[-1]) == _folded(name)],
    ):
        if len(found) == 1:
            return found[0]
    choices = listed([folder.name for folder in found or folders], 30) or "none but the inbox"
    raise SpamlogitError(f"{parameter(option)}: {quoted(name, 100)} is not one of: {choices}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
