"""The figures of each group, or of each period."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.evaluation.scored import Scored
from spamlogit.evaluation.splits import period_starts
from spamlogit.stats.metrics import Figures

PERIODS_IN_A_HOLD_OUT = 5


class Period(NamedTuple):
    first: datetime
    last: datetime
    figures: Figures

    def to_json(self) -> dict[str, object]:
        return self.figures.to_json() | {
            "from": self.first.isoformat(),
            "to": self.last.isoformat(),
        }


def figures_by_group(scored: Scored, groups: Sequence[str]) -> dict[str, Figures]:
    places = defaultdict(list)
    for place, row in enumerate(scored.rows.tolist()):
        places[groups[row]].append(place)
    names = sorted(places)
    return dict(zip(names, scored.figures_at(np.array(places[n]) for n in names), strict=True))


def figures_by_period(scored: Scored, seconds: Floats) -> list[Period]:
    """Each model's period; or, where there is one model, a few parts of it."""
    times = seconds[scored.rows]
    starts = [float(seconds[part.rows].min()) for part in scored.parts[1:]] or period_starts(
        times, [at / PERIODS_IN_A_HOLD_OUT for at in range(1, PERIODS_IN_A_HOLD_OUT)]
    )
    period_of = np.searchsorted(starts, times, "right")
    places = [(period_of == period).nonzero()[0] for period in range(len(starts) + 1)]
    return [
        Period(_moment(times[at].min()), _moment(times[at].max()), figures)
        for at, figures in zip(places, scored.figures_at(places), strict=True)
    ]


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds), UTC)
