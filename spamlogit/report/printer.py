"""Prints the answers of `predict`, batch by batch, and remembers which labels it gave."""

import codecs
import sys
from collections.abc import Callable, Sequence

from spamlogit.base.errors import warn
from spamlogit.base.progress import Progress
from spamlogit.mail.sections import Text
from spamlogit.model.cutoffs import labels_of
from spamlogit.model.explanation import Explanation
from spamlogit.model.score import Reason
from spamlogit.report import predictions
from spamlogit.report.output import tell, write, writing
from spamlogit.service.verdicts import Verdicts
from spamlogit.sources.decoding import Encoding
from spamlogit.sources.records import Batch

UNFAMILIAR = (
    "a message is in a script that the model does not know, so it passes as ham; "
    "teach the model some messages in that script"
)


class Printer:
    def __init__(
        self,
        *,
        output_format: str | None,
        only: str | None,
        shows_rules: bool,
        explain: Callable[[Text, Sequence[Reason]], Explanation] | None,
        encoding: Encoding,
        progress: Progress,
        is_starter: bool,
        is_exact: bool,
    ) -> None:
        self.labels_given: set[str] = set()
        self._only, self._explain = only, explain
        self.shows_texts = output_format not in (None, "tsv") or explain is not None
        self._shows_rules, self._progress = shows_rules, progress
        formats: dict[str, predictions.Format] = {
            "tsv": predictions.as_tsv,
            "json": predictions.as_json,
            "csv": predictions.CsvFormat(is_exact=is_exact),
            "table": predictions.as_table,
        }
        self._format = formats[output_format or "tsv"]
        self._copies_lines = only is not None and output_format is None and explain is None
        self._encode = codecs.getincrementalencoder(encoding.name)(encoding.errors).encode
        self._is_starter = is_starter
        self._last_line_is_kept = self._has_met_unfamiliar = False
        self._count = 0

    def print(self, batch: Batch, verdicts: Verdicts) -> None:
        labels = labels_of(verdicts.codes)
        problems = {}
        for index, record in enumerate(batch.records):
            if record.problem:
                labels[index], problems[index] = "error", record.problem
                tell(f"{record.source}: cannot read the record: {problems[index]}", "error")
        self.labels_given.update(labels)
        if not self._has_met_unfamiliar and self._has_a_new_script(batch, verdicts):
            self._has_met_unfamiliar = True
            warn(UNFAMILIAR)
        shown: Sequence[int] = range(len(labels))
        if self._only:
            shown = [index for index in shown if labels[index] == self._only]

        if self._copies_lines and not batch.records:
            self._copy_lines(batch, shown)
        else:
            answers = predictions.Answers(
                batch=batch,
                texts=verdicts.texts,
                labels=labels,
                probabilities=verdicts.probabilities.tolist(),
                is_unfamiliar=verdicts.is_unfamiliar,
                problems=problems,
                shown=shown,
                explain=self._explain,
                user_reasons=verdicts.user_reasons,
                rules=verdicts.rules,
                entries=verdicts.entries,
                notes=verdicts.notes,
                shows_rules=self._shows_rules,
                ids=verdicts.ids,
            )
            write(self._format(answers))
        self._count += len(labels)
        self._progress(f"Scored {self._count:,}", None)

    def _copy_lines(self, batch: Batch, shown: Sequence[int]) -> None:
        lines = batch.whole_lines or batch.plain_texts
        overflow = batch.overflow if self._last_line_is_kept else ""
        if text := overflow + "".join([lines[index] for index in shown]):
            with writing():
                sys.stdout.buffer.write(self._encode(text))
        if lines:
            self._last_line_is_kept = len(lines) - 1 in shown[-1:]

    def _has_a_new_script(self, batch: Batch, verdicts: Verdicts) -> bool:
        """All mail is unfamiliar to the starter, and the filter says so itself."""
        rows = verdicts.is_unfamiliar.nonzero()[0].tolist()
        return any(
            not (self._is_starter and isinstance(batch.messages[row], bytes)) for row in rows
        )
