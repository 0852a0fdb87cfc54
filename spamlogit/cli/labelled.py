"""What the options of the commands that read labelled data come to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.base.progress import Progress
from spamlogit.cli.common import Common

if TYPE_CHECKING:
    from spamlogit.evaluation.subjects import Subject
    from spamlogit.sources.dataset import Dataset, MailKeeper
    from spamlogit.training.options import Options


@dataclass(frozen=True, kw_only=True)
class LabelledData:
    tables: list[str] | None
    spam: list[str] | None
    ham: list[str] | None
    text_column: str | None
    label_column: str | None
    spam_labels: list[str] | None
    encoding: str

    @property
    def paths(self) -> list[str]:
        return [*(self.tables or []), *(self.spam or []), *(self.ham or [])]

    def load(self, common: Common, progress: Progress, keep_mail: "MailKeeper") -> "Dataset":
        from spamlogit.base.labels import Labels
        from spamlogit.sources.dataset import load_dataset
        from spamlogit.sources.decoding import Encoding
        from spamlogit.sources.options import ReadOptions

        options = ReadOptions(
            text_column=self.text_column,
            label_column=self.label_column,
            labels=Labels(self.spam_labels or []),
            encoding=Encoding(self.encoding),
        )
        progress("Reading", None)
        paths = self.tables or [], self.spam or [], self.ham or []
        dataset = load_dataset(*paths, options=options, keep_mail=keep_mail)
        for note in dataset.notes:
            common.notify(note)
        return dataset


def chosen_subject(
    common: Common, options: "Options", *, cv: int | None, test_size: float | None, verbose: bool
) -> "Subject":
    """The saved model, or fresh ones. It checks the options before any data is read."""
    from spamlogit.evaluation.subjects import CrossValidation, HoldOut, SavedModel
    from spamlogit.training.options import Options

    if cv is None and test_size is None:
        if verbose or options != Options(seed=options.seed):
            raise SpamlogitError("training options need --cv or --test-size, to train a model")
        return SavedModel(common.load_model())
    if cv is not None and test_size is not None:
        raise SpamlogitError("give --cv or --test-size, not both")
    if common.model:
        warn("--model is not used: --cv and --test-size train fresh models")
    on_fit = common.show_history if verbose else None
    if cv is not None:
        return CrossValidation(folds=cv, options=options, on_fit=on_fit)
    return HoldOut(share=test_size or 0, options=options, on_fit=on_fit)
