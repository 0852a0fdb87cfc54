"""Chooses C, the calibration, the handicap and the threshold from held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Parts
from spamlogit.model.score import Calibration
from spamlogit.stats.metrics import Predictions, log_losses
from spamlogit.stats.probabilities import sigmoid
from spamlogit.training.calibration import fit_platt, threshold_for
from spamlogit.training.fits import HeldOut
from spamlogit.training.options import Settings
from spamlogit.training.passages import UNTESTED_HANDICAP, choose_handicap
from spamlogit.training.relation_fits import RelationFits
from spamlogit.training.start import faded

# Mistakes as a share of the smaller class. Fewer mean clean labels, which a lower C cannot help.
FEW_MISTAKES = 0.1


class Tuning(NamedTuple):
    C: float
    calibration: Calibration = Calibration(handicap=UNTESTED_HANDICAP)
    is_calibrated: bool = False
    leave_out: int = -1  # the part that had no say in it

    def at(self, threshold: float) -> "Tuning":
        return self._replace(calibration=self.calibration._replace(threshold=threshold))


@dataclass(frozen=True)
class Tuner:
    held_out_at: Callable[[float], HeldOut]  # for a C
    is_spam: Flags
    part_of: Parts
    settings: Settings
    calibrates: bool
    # What each message's sender adds, under the calibration that leaves out a part.
    senders_without: Callable[[int], Floats] | None = None
    relations: RelationFits | None = None
    start_is_right: Flags | None = None
    threshold: float = 0.5  # unless a false-positive rate is asked for
    campaigns: Fingerprints | None = None

    def tune(self, leave_out: int = -1) -> Tuning:
        rows = self.part_of != leave_out
        first, *lower = self.settings.C
        best = self._calibrated(first, leave_out)
        for C in lower if self.calibrates else ():
            if self._makes_few_mistakes(best, rows):
                break
            trial = self._calibrated(C, leave_out)
            if self._loss(trial, rows) >= self._loss(best, rows):
                break
            best = trial
        return best.at(self._threshold(best, rows))

    def _threshold(self, tuning: Tuning, rows: Flags) -> float:
        if (rate := self.settings.target_fpr) is not None:
            return threshold_for(self._probabilities(tuning)[rows & ~self.is_spam], rate)
        return self.threshold

    def predictions(self) -> list[Predictions]:
        """By part. Each is judged under the tuning that the other parts give."""
        found = []
        for part in np.bincount(self.part_of).nonzero()[0].tolist():
            tuning, rows = self.tune(leave_out=part), self.part_of == part
            probabilities, threshold = self._probabilities(tuning), tuning.calibration.threshold
            found.append(
                Predictions(self.is_spam, probabilities, threshold, self.campaigns).pick(rows)
            )
        return found

    def _calibrated(self, C: float, leave_out: int) -> Tuning:
        if not self.calibrates:
            return Tuning(C, leave_out=leave_out)
        scores, long_ham, long_ham_parts = self.held_out_at(C)
        rows = self.part_of != leave_out
        scored = rows & ~(scores.is_blank | scores.is_foreign)  # the others' margins are never used
        if (platt := fit_platt(scores.margins[scored], self.is_spam[scored])) is None:
            return Tuning(C, leave_out=leave_out)
        calibration = Calibration(*platt)
        if self.start_is_right is not None:
            # The start is calibrated already, and a few labels may be only its mistakes.
            own = 1 - faded(int(self.start_is_right[rows].sum()))
            calibration = Calibration(own * platt[0] + 1 - own, own * platt[1])
        handicap = choose_handicap(
            scores.pick(rows & ~self.is_spam).calibrated(calibration),
            long_ham.pick(long_ham_parts != leave_out).calibrated(calibration),
        )
        calibration = calibration._replace(handicap=handicap)
        return Tuning(C, calibration, is_calibrated=True, leave_out=leave_out)

    def text_and_senders(self, tuning: Tuning) -> tuple[Floats, Floats]:
        """Returns those two terms of each held-out message."""
        scores = self.held_out_at(tuning.C).scores.calibrated(tuning.calibration)
        senders = self.senders_without(tuning.leave_out) if self.senders_without else scores.senders
        return scores.terms.text, senders

    def _probabilities(self, tuning: Tuning) -> Floats:
        text, senders = self.text_and_senders(tuning)
        log_odds = text + senders
        if self.relations:
            log_odds += self.relations.held_out_log_odds(text, senders, tuning.leave_out)
        return sigmoid(log_odds)

    def _loss(self, tuning: Tuning, rows: Flags) -> float:
        return float(log_losses(self.is_spam, self._probabilities(tuning))[rows].mean())

    def _makes_few_mistakes(self, tuning: Tuning, rows: Flags) -> bool:
        is_spam, blocked = self.is_spam[rows], self._probabilities(tuning)[rows] >= 0.5
        return bool(
            (is_spam != blocked).sum() < FEW_MISTAKES * min(is_spam.sum(), (~is_spam).sum())
        )
