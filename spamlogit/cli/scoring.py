"""What `evaluate` and `roc` share: from their options to the scores of one model, or of two."""

import os
from typing import NamedTuple

from spamlogit.base.errors import listed
from spamlogit.cli.common import Common
from spamlogit.cli.fitting import Splitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.evaluation.pairs import Pair, paired
from spamlogit.evaluation.scored import Scored, Trial
from spamlogit.evaluation.subjects import FreshModels, Subject
from spamlogit.report.canvas import Caption
from spamlogit.report.progress_bar import progress_bar
from spamlogit.sources.dataset import Dataset
from spamlogit.sources.streams import name_of


class Scoring(NamedTuple):
    dataset: Dataset
    trial: Trial
    scored: Scored
    pair: Pair | None
    caption: Caption


def score(
    subject: Subject,
    opponent: Subject | None,
    *,
    labelled: LabelledData,
    splitting: Splitting,
    common: Common,
    keeps_rows: bool = False,
) -> Scoring:
    dimensions = splitting.dimensions
    has_two_formats = opponent is not None and opponent.format != subject.format
    with progress_bar(not common.quiet) as progress:
        dataset = labelled.load(
            common,
            progress,
            mail_format=None if has_two_formats else subject.format,
            jobs=common.jobs,
            other_columns=dimensions.columns,
            keeps_rows=keeps_rows,
        )
        trial = dimensions.trial(dataset, jobs=common.jobs, progress=progress)
        scored = subject.score(trial)
        pair = None if opponent is None else paired(trial, subject, scored, opponent)
    data = listed([os.path.basename(name_of(p).rstrip(os.sep)) for p in labelled.paths], 3)
    how = f", {subject.title.lower()}" if isinstance(subject, FreshModels) else ""
    return Scoring(dataset, trial, scored, pair, Caption(subject.name, data + how))
