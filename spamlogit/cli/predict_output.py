"""Prints the answers of `predict`, batch by batch, and remembers which labels it gave."""

import codecs
import sys
from collections.abc import Callable, Sequence

from spamlogit.arrays import Floats
from spamlogit.loader.decoding import KEEP_BYTES
from spamlogit.loader.records import Batch
from spamlogit.model import Explanation
from spamlogit.progress import Progress
from spamlogit.report import predictions
from spamlogit.report.output import tell, write, writing
from spamlogit.verdicts import LABELS, Judge


class Printer:
    def __init__(
        self,
        judge: Judge,
        output_format: str | None,
        only: str | None,
        explain: Callable[[str], Explanation] | None,
        encoding: str,
        progress: Progress,
    ) -> None:
        self.labels_given: set[str] = set()
        self._judge, self._only, self._explain, self._progress = judge, only, explain, progress
        formats: dict[str, predictions.Format] = {
            "tsv": predictions.as_tsv,
            "json": predictions.as_json,
            "csv": predictions.CsvFormat(),
            "table": predictions.as_table,
        }
        self._format = formats[output_format or "tsv"]
        self._copies_lines = only is not None and output_format is None and explain is None
        self._encode = codecs.getincrementalencoder(encoding)(KEEP_BYTES).encode
        self._last_line_is_kept = False
        self._count = 0

    def print(self, batch: Batch, probabilities: Floats) -> None:
        labels = list(map(LABELS.__getitem__, self._judge(probabilities).tolist()))
        for index, record in enumerate(batch.records):
            if record.problem:
                labels[index] = "error"
                tell(f"{record.source}: cannot read the record: {record.problem}", "error")
        self.labels_given.update(labels)
        shown: Sequence[int] = range(len(labels))
        if self._only:
            shown = [index for index in shown if labels[index] == self._only]

        if self._copies_lines and not batch.records:
            self._copy_lines(batch, shown)
        else:
            answers = predictions.Answers(
                batch, labels, probabilities.tolist(), shown, self._explain
            )
            write(self._format(answers))
        self._count += len(labels)
        self._progress(f"Scored {self._count:,}", None)

    def _copy_lines(self, batch: Batch, shown: Sequence[int]) -> None:
        overflow = batch.overflow if self._last_line_is_kept else ""
        if text := overflow + "".join([batch.texts[index] for index in shown]):
            with writing():
                sys.stdout.buffer.write(self._encode(text))
        if batch.texts:
            self._last_line_is_kept = len(batch.texts) - 1 in shown[-1:]
