"""Where `predict` gets its messages, and its hints when another option was probably meant."""

import os
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from spamlogit.cli.shared import Common, Encoding, TextColumn
from spamlogit.errors import SpamlogitError, quoted, warn
from spamlogit.limits import LINE_CHARS, MAIL_BYTES
from spamlogit.loader import decoding
from spamlogit.loader.lines import READ_BYTES, read_lines, without_line_end
from spamlogit.loader.records import Batch, Record
from spamlogit.loader.streams import STDIN, name_of, standard_input


class Input(NamedTuple):
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Each is one message.")
    ] = None
    path: Annotated[
        str | None,
        typer.Option(
            "-i",
            "--input",
            metavar="PATH",
            help="A file, table, mbox, Maildir or folder; - is a table or JSON Lines in a pipe.",
        ),
    ] = None
    whole: Annotated[bool, typer.Option("--whole", help="Standard input is one message.")] = False
    mail: Annotated[bool, typer.Option("--mail", help="Standard input is one raw mail.")] = False
    text_column: TextColumn = None
    encoding: Encoding = "utf-8"

    @property
    def is_typed(self) -> bool:
        return not self.texts and self.path in (None, STDIN) and standard_input().isatty()

    def check(self) -> None:
        decoding.check_encoding(self.encoding)
        if bool(self.texts) + (self.path is not None) + self.whole + self.mail > 1:
            raise SpamlogitError("give only one of TEXT, --input, --whole and --mail")
        if self.text_column is not None and self.path is None:
            raise SpamlogitError("--text-column needs --input; `-i -` reads a table from a pipe")

    def batches(self, common: Common, model_knows_mail: bool) -> Iterator[Batch]:
        if self.is_typed:
            common.notify("waiting for messages on standard input; Ctrl-D ends them")
        hints = _Hints(self, model_knows_mail)
        for batch in self._read():
            if batch.texts:
                hints.consider(batch)
            yield batch

    def _read(self) -> Iterator[Batch]:
        if self.texts:
            yield Batch.of([Record("", _as_utf8(text)) for text in self.texts])
        elif self.path is not None:
            from spamlogit.loader.columns import ReadOptions
            from spamlogit.loader.messages import read_messages

            yield from read_messages(
                self.path, ReadOptions(self.text_column, encoding=self.encoding)
            )
        elif self.mail:
            from spamlogit.loader.mailboxes import mail_record

            yield Batch.of([mail_record("", _first_bytes(MAIL_BYTES))])
        elif self.whole:
            text = _first_bytes(LINE_CHARS).decode(self.encoding, decoding.KEEP_BYTES)
            yield Batch.of([Record("", without_line_end(text))])
        else:
            for first, lines, overflow in read_lines(standard_input(), self.encoding, False):
                yield Batch(lines, first_line=first, overflow=overflow)


def _as_utf8(argument: str) -> str:
    """In an ASCII locale, Python hands over other characters as raw bytes."""
    if decoding.is_damaged(argument):
        return os.fsencode(argument).decode("utf-8", decoding.KEEP_BYTES)
    return argument


def _first_bytes(limit: int) -> bytes:
    stream = standard_input()
    head = stream.read(limit)
    while len(head) == limit and stream.read(READ_BYTES):
        pass  # or the writer would die of a closed pipe
    return head


class _Hints:
    """Each is given once."""

    def __init__(self, source: Input, model_knows_mail: bool) -> None:
        self._source = source
        self._is_first = True
        self._watch_mail, self._watch_bytes = model_knows_mail, True
        self._watch_json = not source.texts and source.path is None

    def consider(self, batch: Batch) -> None:
        source = self._source
        if file := next(filter(os.path.isfile, source.texts or ()), None):
            warn(f"{quoted(file, 60)} is scored as text; to read the file, use --input")
        if self._watch_mail and not (batch.record(0).is_mail or batch.record(0).problem):
            self._watch_mail = False
            warn("the model was trained on mail, and this is plain text; give raw mail with --mail")
        if self._watch_json and not batch.records and any(map(_is_object, batch.texts[:20])):
            self._watch_json = False
            warn("these lines are JSON objects, scored as plain text; use --input - to read them")
        if self._watch_bytes and decoding.is_damaged("".join(batch.texts)):
            self._watch_bytes = False
            name = "the arguments" if source.texts else name_of(source.path or STDIN)
            is_file = source.path is not None and os.path.exists(source.path)
            if is_file and self._is_first and decoding.is_mostly_damaged(batch.texts):
                raise decoding.wrong_encoding(name, source.encoding)
            warn(f"{name}: replaced bytes that are not {source.encoding}; name it with --encoding")
        self._is_first = False


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}") and '":' in line
