"""`evaluate`: from a subject and labelled messages to a typed report."""

from dataclasses import asdict, dataclass
from typing import Any

from spamlogit.base.errors import warn
from spamlogit.evaluation.breakdown import Period, figures_by_group, figures_by_period
from spamlogit.evaluation.comparison import Comparison, compare
from spamlogit.evaluation.gates import Gate, Requirements
from spamlogit.evaluation.pairs import Pair
from spamlogit.evaluation.scored import Mistake, Scored, Trial
from spamlogit.evaluation.subjects import SavedModel, Subject
from spamlogit.stats.metrics import Figures

LISTED_AGAINST = 5  # of the messages that are newly wrong, unless more mistakes are asked for
REVERSED_BELOW = 0.3  # of the AUC; a model that knows nothing gets 0.5


@dataclass(frozen=True, kw_only=True)
class Report(Figures):
    skipped: int
    overlap: int
    errors: list[Mistake]
    gates: list[Gate]
    against: Comparison | None
    groups: dict[str, Figures]
    periods: list[Period]

    def to_json(self) -> dict[str, Any]:
        periods = [period.to_json() for period in self.periods]
        groups = {name: figures.to_json() for name, figures in self.groups.items()}
        for gate in self.gates:
            if gate.group is not None:
                groups[gate.group]["gates"].append(gate.to_json())
        return super().to_json() | {
            **({"folds": periods} if periods and self.folds else {}),
            "skipped": self.skipped,
            "overlap": self.overlap,
            "errors": [asdict(mistake) for mistake in self.errors],
            "gates": [gate.to_json() for gate in self.gates],
            "against": self.against and self.against.to_json(),
            "groups": groups,
            "periods": periods,
        }


def report_on(
    trial: Trial,
    subject: Subject,
    scored: Scored,
    *,
    pair: Pair | None = None,
    requirements: Requirements | None = None,
    most_errors: int = 0,
) -> Report:
    figures = scored.figures()
    warn_if_reversed(subject, figures.auc)
    met = scored.overlap if isinstance(subject, SavedModel) and not subject.skip_trained else 0
    comparison = pair and compare(trial, pair, most_listed=max(most_errors, LISTED_AGAINST))
    groups = figures_by_group(scored, trial.groups) if trial.groups else {}
    gates = (requirements or Requirements()).check(
        figures, against=comparison, groups=groups, skipped=trial.skipped, met=met
    )
    return Report(
        **vars(figures),
        skipped=trial.skipped,
        overlap=scored.overlap,
        errors=scored.mistakes(trial, most_errors),
        gates=gates,
        against=comparison,
        groups=groups,
        periods=[] if trial.seconds is None else figures_by_period(scored, trial.seconds),
    )


def warn_if_reversed(subject: Subject, auc: float | None) -> None:
    """Fresh models cannot tell: they learn reversed labels as well as any."""
    if isinstance(subject, SavedModel) and auc is not None and auc < REVERSED_BELOW:
        warn(
            "the labels seem reversed: the model ranks this ham above this spam; check which value "
            "means spam, here and in its training data"
        )
