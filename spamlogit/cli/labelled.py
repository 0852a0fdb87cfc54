"""The options of the commands that read labelled data, and what they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from spamlogit.base.progress import Progress
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.groups import OptionGroup

if TYPE_CHECKING:
    from spamlogit.model.formats import Format
    from spamlogit.sources.dataset import Dataset, MailKeeper, MessageStore, Sample
    from spamlogit.sources.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class LabelledData(OptionGroup):
    arguments: flags.Data = None  # the tables
    spam: flags.Spam = None
    ham: flags.Ham = None
    text_column: flags.TextColumn = None
    label_column: flags.LabelColumn = None
    spam_label: flags.SpamLabel = None
    ham_label: flags.HamLabel = None
    sheet: flags.Sheet = None
    encoding: flags.Encoding = "utf-8"

    @property
    def paths(self) -> list[str]:
        return [*(self.arguments or []), *(self.spam or []), *(self.ham or [])]

    def read_options(self, other_columns: Sequence[str] = ()) -> "ReadOptions":
        from spamlogit.base.labels import Labels
        from spamlogit.sources.decoding import Encoding
        from spamlogit.sources.options import ReadOptions

        return ReadOptions(
            text_column=",".join(self.text_column or []) or None,
            label_column=self.label_column,
            labels=Labels(self.spam_label or [], self.ham_label or []),
            encoding=Encoding(self.encoding),
            sheet=self.sheet,
            other_columns=tuple(other_columns),
        )

    def load(
        self,
        common: Common,
        progress: Progress,
        *,
        mail_format: "Format | None",
        jobs: int | None,
        other_columns: Sequence[str] = (),
        into: "MessageStore | None" = None,
        sample: "Sample | None" = None,
        keeps_rows: bool = False,
    ) -> "Dataset":
        """With no format, mail stays raw."""
        from spamlogit.sources.dataset import load_dataset

        progress("Reading", None)
        paths = self.arguments or [], self.spam or [], self.ham or []
        options = replace(self.read_options(other_columns), keeps_rows=keeps_rows)
        keep_mail: MailKeeper = (
            partial(mail_format.batches_with_mail_read, jobs=jobs) if mail_format else iter
        )
        dataset = load_dataset(
            *paths, options=options, keep_mail=keep_mail, into=into, sample=sample
        )
        for note in dataset.notes:
            common.notify(note)
        return dataset
