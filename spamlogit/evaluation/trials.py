"""From labelled data to a `Trial`, with its groups and times."""

from dataclasses import dataclass

import numpy as np

from spamlogit.base.errors import SpamlogitError, counted, listed, parameter, warn
from spamlogit.base.progress import Progress
from spamlogit.evaluation.scored import Trial
from spamlogit.sources.dataset import Dataset
from spamlogit.sources.dates import seconds_of

SOURCE_FILE, NO_GROUP = "file", "(blank)"
MOST_GROUPS = 10_000


@dataclass(frozen=True, kw_only=True)
class Dimensions:
    """The columns that the data is split and reported by."""

    group_by: str | None = None
    by_time: str | None = None

    @property
    def columns(self) -> list[str]:
        group_by = None if self.group_by == SOURCE_FILE else self.group_by
        return [name for name in (group_by, self.by_time) if name is not None]

    def trial(self, dataset: Dataset, *, jobs: int | None, progress: Progress) -> Trial:
        rows, seconds = np.arange(len(dataset.messages)), None
        if self.by_time is not None:
            seconds = seconds_of(dataset.column(self.by_time, "by_time"), self.by_time)
            if undated := [dataset.source(row) for row in rows[np.isnan(seconds)].tolist()]:
                warn(f"left out {counted(len(undated), 'row')} with no date: {listed(undated, 3)}")
            rows, seconds = rows[~np.isnan(seconds)], seconds[~np.isnan(seconds)]
        kept, groups = rows.tolist(), self._groups(dataset)
        return Trial(
            [dataset.messages[row] for row in kept],
            dataset.is_spam[rows],
            source=lambda index: dataset.source(kept[index]),
            groups=groups and [groups[row] for row in kept],
            seconds=seconds,
            skipped=dataset.skipped + len(dataset.messages) - len(kept),
            places=rows,
            jobs=jobs,
            progress=progress,
        )

    def _groups(self, dataset: Dataset) -> list[str] | None:
        if self.group_by is None:
            return None
        if self.group_by == SOURCE_FILE:
            return dataset.files()
        groups = [value or NO_GROUP for value in dataset.column(self.group_by, "group_by")]
        if (count := len(set(groups))) > MOST_GROUPS:
            raise SpamlogitError(
                f"{parameter('group_by')} gives {count:,} groups, and the limit is "
                f"{MOST_GROUPS:,}; choose a column with fewer values"
            )
        return groups
