"""The file of `label`. Each answer is on disk before the next question."""

import os
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import check_writable
from spamlogit.sources.dataset import load_dataset
from spamlogit.sources.decoding import repaired
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.own_csv import PICKED_COLUMN, csv_text, guarded
from spamlogit.sources.tables.labelled import open_labelled_table
from spamlogit.sources.tables.rows import NoLabelledRows

HEADER = ["text", "label", PICKED_COLUMN]


class Answer(NamedTuple):
    text: str
    is_spam: bool
    picked: str  # why it was asked about; blank where someone else labelled it


def read_answers(path: str) -> list[Answer]:
    if not os.path.lexists(path):
        return []
    try:
        found = load_dataset([path])
    except NoLabelledRows:
        return []
    rows = enumerate(zip(found.messages, found.is_spam.tolist(), strict=True))
    return [Answer(str(text), is_spam, found.picked.get(row, "")) for row, (text, is_spam) in rows]


class AnswerFile:
    """It only appends, in the columns that the file has, so other people's rows stay untouched."""

    def __init__(self, path: str, *, is_exact: bool = False) -> None:
        check_writable(path)
        self._is_exact = is_exact
        self._path, self.answers = path, read_answers(path)
        self._columns, self._delimiter = self._find_columns()
        self._sizes_before: list[int] = []  # this run's answers

    def add(self, answer: Answer) -> None:
        text = repaired(answer.text if self._is_exact else guarded(answer.text))
        cells = text, "spam" if answer.is_spam else "ham", answer.picked
        by_name = dict(zip(HEADER, cells, strict=True))
        rows = [[by_name.get(column, "") for column in self._columns]]
        with open(self._path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            is_open = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            data = (
                ("\n" if is_open else "")
                + csv_text(rows if size else [HEADER, *rows], self._delimiter)
            ).encode()
            if file.write(data) != len(data):
                file.truncate(size)
                raise SpamlogitError(f"{self._path}: cannot write there: the disk is full")
            os.fsync(file.fileno())
        self._sizes_before.append(size)
        self.answers.append(answer)

    def take_back(self) -> None:
        os.truncate(self._path, self._sizes_before.pop())
        self.answers.pop()

    def _find_columns(self) -> tuple[list[str], str]:
        if not (os.path.exists(self._path) and os.path.getsize(self._path)):
            return HEADER, ","
        with open(self._path, "rb") as file:
            if (start := file.read(100)).strip() == ",".join(HEADER).encode():
                return HEADER, ","
        with open_labelled_table(self._path, ReadOptions()) as table:
            layout = table.layout
        if not (layout and layout.dialect.delimiter in (",", ";")) or start.startswith(b"\x1f\x8b"):
            raise SpamlogitError(f"{self._path}: answers are added as CSV; save it as that first")
        columns = [
            name if name == PICKED_COLUMN else "" for name in layout.header or [""] * layout.width
        ]
        columns[layout.text], columns[layout.label or 0] = "text", "label"
        return columns, layout.dialect.delimiter
