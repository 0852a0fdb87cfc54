"""Where a command gets unlabelled messages, and hints where another option was meant."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spamlogit.base.errors import SpamlogitError, quoted, warn
from spamlogit.base.limits import LINE_CHARS, MAIL_BYTES
from spamlogit.base.messages import BareMessage
from spamlogit.cli import flags
from spamlogit.cli.common import Common, WithJournal
from spamlogit.cli.groups import OptionGroup
from spamlogit.mail.sections import Readable, Text
from spamlogit.sources.chat_exports import is_whatsapp_export, without_date_and_author
from spamlogit.sources.decoding import Encoding
from spamlogit.sources.lines import READ_BYTES, read_lines, without_line_end
from spamlogit.sources.records import Batch, Record, warn_of_unreadable
from spamlogit.sources.streams import STDIN, name_of, standard_input

if TYPE_CHECKING:
    from spamlogit.model.model import Model


@dataclass(frozen=True, kw_only=True)
class UnlabelledOptions(OptionGroup):
    arguments: flags.Texts = None
    path: flags.Input = None
    whole: flags.Whole = False
    mail: flags.Mail = False
    text_column: flags.TextColumn = None
    sheet: flags.Sheet = None
    encoding: flags.Encoding = "utf-8"


class UnlabelledInput:
    def __init__(self, options: UnlabelledOptions) -> None:
        self.texts, self.path = options.arguments, options.path
        self.encoding, self._whole, self._mail = (
            Encoding(options.encoding),
            options.whole,
            options.mail,
        )
        self._text_column, self._sheet = ",".join(options.text_column or []) or None, options.sheet
        if bool(self.texts) + (self.path is not None) + self._whole + self._mail > 1:
            raise SpamlogitError("give only one of TEXT, --input, --whole and --mail")
        if self._text_column is not None and self.path is None:
            raise SpamlogitError("--text-column needs --input; `-i -` reads a table from a pipe")
        if self._sheet is not None and self.path is None:
            raise SpamlogitError("--sheet needs --input, the workbook")

    @property
    def is_typed(self) -> bool:
        return not self.texts and self.path in (None, STDIN) and standard_input().isatty()

    def batches(self, common: Common, model_knows_mail: bool) -> Iterator[Batch]:
        if self.is_typed:
            common.notify("waiting for messages on standard input; Ctrl-D ends them")
        hints = _Hints(self, model_knows_mail)
        for batch in self._read():
            if batch.messages:
                hints.consider(batch)
            yield batch

    def all_texts(self, common: Common, model: "Model") -> list[Text]:
        """Returns each text as it came, and each mail as the model reads it."""
        return [
            text
            for some in self._usable(common, model)
            for text in model.format.with_mail_read(some)
        ]

    def to_teach(self, common: WithJournal, model: "Model") -> Sequence[Readable]:
        """A journal keeps a mail raw. With none, its attachments need not stay in memory."""
        if common.journal_path:
            return [message for some in self._usable(common, model) for message in some]
        return self.all_texts(common, model)

    @property
    def is_given(self) -> bool:
        return bool(self.texts or self.path is not None or self._whole or self._mail)

    def _usable(self, common: Common, model: "Model") -> Iterator[list[BareMessage]]:
        """Leaves out blank lines. A bad record is skipped with a warning."""
        unreadable = []
        for batch in self.batches(common, model.info["mail"]):
            records = list(map(batch.record, range(len(batch.messages))))
            unreadable += [f"{r.source} ({r.problem})" for r in records if r.problem]
            kept = [r.message for r in records if not r.problem]
            yield kept if self.texts else [m for m in kept if m.strip()]
            if not (batch.records or batch.first_line > 1) and _is_mail(batch.plain_texts):
                raise SpamlogitError("this is a raw mail, and not one message a line; add --mail")
        warn_of_unreadable(unreadable)

    def _read(self) -> Iterator[Batch]:
        if self.texts:
            yield Batch.of([Record("", _as_utf8(text)) for text in self.texts])
        elif self.path is not None:
            from spamlogit.sources.messages import read_messages
            from spamlogit.sources.options import ReadOptions

            options = ReadOptions(
                text_column=self._text_column, encoding=self.encoding, sheet=self._sheet
            )
            yield from read_messages(self.path, options)
        elif self._mail:
            yield Batch.of([Record("", _first_bytes(MAIL_BYTES))])
        elif self._whole:
            text = self.encoding.decode(_first_bytes(LINE_CHARS))
            yield Batch.of([Record("", without_line_end(text))])
        else:
            yield from self._lines()

    def _lines(self) -> Iterator[Batch]:
        is_a_chat = False
        for first, lines, overflow in read_lines(
            standard_input(), self.encoding, cr_ends_line=False
        ):
            is_a_chat = is_a_chat or (first == 1 and is_whatsapp_export(lines))
            batch = Batch(lines, first_line=first, overflow=overflow)
            if is_a_chat:  # a date and a name would hide spam
                messages = list(map(without_date_and_author, lines))
                batch = batch._replace(messages=messages, whole_lines=lines)
            yield batch


def _is_mail(lines: Sequence[str]) -> bool:
    from spamlogit.sources.mailboxes.headers import looks_like_mail

    return looks_like_mail("".join(lines[:200]).encode(errors="replace"))


def _as_utf8(argument: str) -> str:
    """In an ASCII locale, Python hands over other characters as raw bytes."""
    utf8 = Encoding()
    return utf8.decode(os.fsencode(argument)) if utf8.is_damaged(argument) else argument


def _first_bytes(limit: int) -> bytes:
    stream = standard_input()
    head = stream.read(limit)
    while len(head) == limit and stream.read(READ_BYTES):
        pass  # or the writer would die of a closed pipe
    return head


class _Hints:
    """Each is given once."""

    def __init__(self, source: UnlabelledInput, model_knows_mail: bool) -> None:
        self._source = source
        self._watch_mail, self._watch_bytes = model_knows_mail, True
        self._watch_json = not source.texts and source.path is None

    def consider(self, batch: Batch) -> None:
        source, texts = self._source, batch.plain_texts
        if file := next(filter(os.path.isfile, source.texts or ()), None):
            warn(f"{quoted(file, 60)} is scored as text; to read the file, use --input")
        if STDIN in (source.texts or ()):
            warn("'-' is scored as text; to read standard input, leave it out")
        if self._watch_mail and not (batch.record(0).is_mail or batch.record(0).problem):
            self._watch_mail = False
            warn("the model was trained on mail, and this is plain text; give raw mail with --mail")
        if self._watch_json and not batch.records and any(map(_is_object, texts[:20])):
            self._watch_json = False
            warn("these lines are JSON objects, scored as plain text; use --input - to read them")
        if (
            source.path is None
            and not batch.records
            and batch.first_line == 1
            and _is_header(texts[0])
        ):
            warn("this looks like a table, and each line is scored as it is; use `-i -` to read it")
        if self._watch_bytes and source.encoding.is_damaged("".join(texts)):
            self._watch_bytes = False
            name = "the arguments" if source.texts else name_of(source.path or STDIN)
            encoding = source.encoding.name
            warn(f"{name}: replaced bytes that are not {encoding}; name it with --encoding")


def _is_header(line: str) -> bool:
    names = [name.strip(' "\ufeff\r\n') for name in re.split("[,;\t|]", line[:2_000])]
    if len(names) < 2 or ", " in line or any(name.count(" ") > 2 for name in names):
        return False
    from spamlogit.sources.tables.columns import is_text_name

    return any(map(is_text_name, names))


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}") and '":' in line
