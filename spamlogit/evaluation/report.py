"""`evaluate`: from a subject and labelled messages to a typed report."""

from dataclasses import asdict, dataclass
from typing import Any

from spamlogit.evaluation.comparison import Comparison, compare
from spamlogit.evaluation.gates import Gate, Requirements
from spamlogit.evaluation.scored import Scored, Trial
from spamlogit.evaluation.subjects import SavedModel, Subject
from spamlogit.model.model import Model
from spamlogit.stats.metrics import Figures


@dataclass(frozen=True)
class Mistake:
    source: str
    text: str
    label: str  # the true one
    probability: float


@dataclass(frozen=True, kw_only=True)
class Report(Figures):
    errors: list[Mistake]
    gates: list[Gate]
    against: Comparison | None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "errors": [asdict(mistake) for mistake in self.errors],
            "gates": [gate.to_json() for gate in self.gates],
            "against": self.against and asdict(self.against),
        }


def evaluate(
    subject: Subject,
    trial: Trial,
    *,
    against: Model | None = None,
    requirements: Requirements | None = None,
    most_errors: int = 0,
) -> Report:
    scored = subject.score(trial)
    figures, comparison = scored.figures(), None
    if against is not None and isinstance(subject, SavedModel):
        comparison = compare(trial, scored, new=subject.model, old=against)
    return Report(
        **vars(figures),
        errors=_mistakes(trial, scored, most_errors),
        gates=requirements.check(figures, comparison) if requirements else [],
        against=comparison,
    )


def _mistakes(trial: Trial, scored: Scored, most: int) -> list[Mistake]:
    texts = trial.texts(scored.format)
    return [
        Mistake(trial.source(row), texts[row], "spam" if trial.is_spam[row] else "ham", probability)
        for row, probability in scored.mistakes(most)
    ]
