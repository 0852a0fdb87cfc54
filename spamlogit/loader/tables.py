"""Opens a table: reads enough of it to know its layout, and keeps the rest as a stream."""

import io
import itertools
import re
from collections.abc import Iterator
from functools import cached_property

from spamlogit.errors import SpamlogitError
from spamlogit.limits import LINE_CHARS
from spamlogit.loader import json_lines
from spamlogit.loader.columns import ReadOptions
from spamlogit.loader.decoding import is_mostly_damaged, refuse_wide_text, wrong_encoding
from spamlogit.loader.layout import SAMPLE_LINES, Layout, Shape, find_shape
from spamlogit.loader.lines import READ_BYTES, Lines, read_lines
from spamlogit.loader.rows import TOO_LONG, Row, split_rows, tsv_is_quoted
from spamlogit.loader.streams import name_of, refuse_other_formats, suffix_of

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")


class Table:
    def __init__(self, stream: io.BufferedReader, path: str, options: ReadOptions) -> None:
        refuse_other_formats(stream, path)
        self.name, self.suffix, self._options = name_of(path), suffix_of(path), options
        # Where lines end in LF, a lone CR is part of a text.
        ends = re.findall(rb"\r\n?|\n", stream.peek(READ_BYTES))
        cr_ends_line = ends[:1] == [b"\r"] and 2 * ends.count(b"\r") > len(ends)
        self._batches = read_lines(stream, options.encoding, cr_ends_line)
        self.head: list[str] = []
        self.is_complete = False

    def read_more(self) -> bool:
        """Adds what has arrived to `head`. False at the end."""
        batch = next(self._batches, None)
        if batch is None:
            self.is_complete = True
            return False
        is_first = not self.head
        self.head += batch.lines
        if is_first:
            self.head[0] = self.head[0].lstrip("\ufeff")
            refuse_wide_text(self.head, self.name, self._options.encoding)
        self.__dict__.pop("shape", None)
        return True

    def read_all(self) -> None:
        self.read_sample()
        if len(self.head) >= SAMPLE_LINES:  # no need to read the rest of a binary file
            self._refuse_damaged()
        while len(self.head[-1] if self.head else "") <= LINE_CHARS:
            if not self.read_more():
                return
        raise SpamlogitError(f"{self.name}:{len(self.head)}: {TOO_LONG}")

    def _refuse_damaged(self) -> None:
        if is_mostly_damaged(self.head[:SAMPLE_LINES]):
            raise wrong_encoding(self.name, self._options.encoding)

    def read_sample(self) -> None:
        while len(self.head) < SAMPLE_LINES and sum(map(len, self.head)) < LINE_CHARS:
            if not self.read_more():
                break

    @property
    def is_empty(self) -> bool:
        return not any(line.strip(" \t\r\n,;") for line in self.head)

    @property
    def is_json(self) -> bool:
        if self.suffix in json_lines.SUFFIXES or self.suffix == ".json":
            return True
        if not json_lines.looks_like_json_lines(self.head):
            return False
        # Or it is a table whose texts begin like JSON, with a label after each.
        parses = any(isinstance(json_lines.parse_object(line), dict) for line in self.head[:100])
        return parses or self.shape.labelled_share < 0.9

    def refuse_json_array(self) -> None:
        if re.match(r'\s*\[\s*\{\s*"', "".join(line[:100] for line in self.head[:5])):
            raise SpamlogitError(
                f"{self.name}: this is a JSON array; give one object a line, as `jq -c '.[]'` does"
            )

    @cached_property
    def shape(self) -> Shape:
        return find_shape(self.head, self.suffix, self._options)

    def layout(self, labelled: bool) -> Layout:
        dialect = self.shape.dialect
        if dialect.delimiter == "\t":
            quoted = tsv_is_quoted(self.head, self._options.labels, self.is_complete)
            dialect = dialect._replace(quoted=quoted)
        try:
            return self.shape.layout(self.name, dialect, labelled)
        except SpamlogitError:
            self._refuse_damaged()  # the likelier cause
            raise

    def batches(self) -> Iterator[Lines]:
        head, step = self.head, SAMPLE_LINES
        first = (Lines(at + 1, head[at : at + step]) for at in range(0, len(head), step))
        return itertools.chain(first, self._batches)

    def rows(self, layout: Layout) -> Iterator[list[Row]]:
        """The rows under the header."""
        for rows in split_rows(self.batches(), layout.dialect, self._options.labels):
            if rows and rows[0][0] < layout.first_line:
                rows = [row for row in rows if row[0] >= layout.first_line]
            yield rows
