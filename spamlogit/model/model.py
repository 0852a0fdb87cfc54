"""A trained filter: it scores, explains and learns messages, and goes to and from a file."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.base.errors import SpamlogitError, counted, warn
from spamlogit.base.labels import checked_labels
from spamlogit.base.messages import Message, checked_messages
from spamlogit.base.parallel import ordered_map
from spamlogit.base.safe_write import PathLike, keep_beside
from spamlogit.features.cleaning import split_by_size
from spamlogit.features.fingerprints import BLANK
from spamlogit.mail.reading import MailReader, read_mail
from spamlogit.mail.sections import Text, key_of
from spamlogit.model import file
from spamlogit.model.cutoffs import HAM, SPAM, Cutoffs, labels_of
from spamlogit.model.enough_mail import Counts
from spamlogit.model.explanation import Explanation, explain
from spamlogit.model.formats import FORMATS, Format
from spamlogit.model.lesson import Aim, Lesson
from spamlogit.model.lessons import OF_SENDER, Forgotten, Learned, Lessons, Shift
from spamlogit.model.lock import ModelLock
from spamlogit.model.score import Calibration, Scores
from spamlogit.model.scorer import Scorer
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.stats.probabilities import sigmoid

STARTER = "starter"
STARTER_PATH = os.path.join(os.path.dirname(os.path.dirname(__file__)), "starter.joblib")
INFO_KEYS = {
    *("version", "options", "messages", "spam", "ham", "mail", "features"),
    *("calibrated", "converged", "threshold", "validation"),
}

# From this many lessons on, a class with less than this share of them gets a warning.
ONE_SIDED_FROM, ONE_SIDED_SHARE = 10, 0.1


class Model:
    """Made by `spamlogit.train` or `spamlogit.load`. `info` holds the facts of its training.

    Wherever a method takes a text, `bytes` are a raw mail.
    """

    def __init__(
        self,
        format: Format,
        trained: Scorer,
        info: dict[str, Any],
        fingerprints: Fingerprints,
        lessons: Lessons | None = None,
    ) -> None:
        self.format, self.info, self.lessons = format, info, lessons or Lessons()
        if isinstance(trained, WindowScorer):
            edge = Aim.past(self.threshold, is_spam=True).edge
            trained = replace(trained, edge=edge, is_starter=self.is_starter)
        self._trained, self._fingerprints = trained, fingerprints
        self.scorer = trained
        if self.lessons.count:
            self.scorer = self.lessons.applied_to(self.teachable(), threshold=self.threshold)
        self.id: str | None = None  # of the file that it was read from or saved to
        self._given_up = np.zeros(0, np.uint64)  # the marks of lessons forgotten or relabelled

    @property
    def threshold(self) -> float:
        return float(self.info["threshold"])

    def cutoffs(self, *, threshold: float | None, review: float | None) -> Cutoffs:
        """A new model's own threshold may lie below the review band, which is then empty."""
        threshold = self.threshold if threshold is None else threshold
        return Cutoffs(threshold, None if review is None else min(review, threshold))

    @cached_property
    def training_id(self) -> str:
        """The same for every model that has this one's training, whatever its lessons."""
        facts = json.dumps([self.info, self.format.number, self._trained.bias])
        return file.id_of(facts.encode() + self._fingerprints.tobytes())

    @property
    def is_starter(self) -> bool:
        """Taught or not. Only the starter has figures by source."""
        return "sources" in self.info

    @property
    def follows_traffic(self) -> bool:
        """Whether a journal fits it to the short messages that it judges."""
        is_young = self.is_starter or self.info["options"].get("start") == STARTER
        return is_young and self.can_learn and not self.info["mail"]

    @property
    def can_learn(self) -> bool:
        return isinstance(self._trained, WindowScorer)

    @property
    def wary_scorer(self) -> Scorer:
        """For verdicts with no journal behind them. With one, a rule holds the starter back."""
        is_spam = self.lessons.senders["is_spam"]
        met = Counts(spam=int(is_spam.sum()), ham=int((~is_spam).sum()))
        if self.is_starter and not met.are_enough and isinstance(self.scorer, WindowScorer):
            return replace(self.scorer, passes_mail=True)
        return self.scorer

    def predict_proba(self, texts: Iterable[Message], jobs: int | None = None) -> Floats:
        """The probability of spam for each text."""
        return sigmoid(self.scores(texts, jobs).log_odds)

    def scores(self, texts: Iterable[Message], jobs: int | None = None) -> Scores:
        return self.scores_of(self.format.texts(checked_messages(texts)), jobs)

    def scores_of(self, texts: Sequence[Text], jobs: int | None = None) -> Scores:
        """Of messages that its format has read."""
        return Scores.joined(ordered_map(self.wary_scorer.score, split_by_size(texts), jobs))

    def predict(self, texts: Iterable[Message], jobs: int | None = None) -> list[str]:
        """The label of each text: "spam" or "ham"."""
        return labels_of(Cutoffs(self.threshold).codes(self.predict_proba(texts, jobs)))

    def explain(self, text: Message) -> Explanation:
        (read,) = self.format.texts(checked_messages([text]))
        return explain(self.wary_scorer, read)

    def learn(self, texts: Iterable[Message], labels: Iterable[object]) -> Learned:
        """Corrects the model in memory, one message after another."""
        messages = checked_messages(texts)
        is_spam = checked_labels(labels, len(messages)).tolist()
        taught, outcome = self.after_learning(self.read(list(map(Lesson, messages, is_spam))))
        self._become(taught)
        warn_of_weak_lessons(taught.lessons, is_spam, outcome)
        return outcome

    def forget(self, texts: Iterable[Message]) -> Forgotten:
        """Takes back the lessons about those messages."""
        taught, outcome = self.after_forgetting(self.format.texts(checked_messages(texts)))
        self._become(taught)
        return outcome

    def read(self, given: Sequence[Lesson], read: MailReader = read_mail) -> list[Lesson]:
        """Returns them with their texts."""
        texts = self.format.texts([lesson.message for lesson in given], read)
        return [lesson._replace(text=text) for lesson, text in zip(given, texts, strict=True)]

    def after_learning(self, given: Sequence[Lesson]) -> "tuple[Model, Learned]":
        """Takes lessons that it has `read`. Returns another model; this one stays as it is."""
        from spamlogit.model.teaching import learn

        lessons, outcome = learn(self.teachable(), self.lessons, given, threshold=self.threshold)
        taught = self._corrected(lessons.within_limits(), [lesson.text for lesson in given])
        return taught, outcome._replace(still_wrong=taught.count_wrong(given))

    def count_wrong(self, given: Sequence[Lesson]) -> int:
        """Takes lessons that it has `read`, all given under the same cut-offs."""
        last = list({key_of(lesson.text): lesson for lesson in given}.values())
        if not last:
            return 0
        cutoffs = self.cutoffs(threshold=last[0].threshold, review=last[0].review)
        log_odds = self.scores_of([lesson.text for lesson in last], jobs=1).log_odds
        right = [SPAM if lesson.is_spam else HAM for lesson in last]
        return int((cutoffs.codes(sigmoid(log_odds)) != right).sum())

    def after_forgetting(self, texts: Sequence[Text]) -> "tuple[Model, Forgotten]":
        from spamlogit.model import forgetting

        lessons, outcome = forgetting.forget(self.teachable(), self.lessons, texts)
        return self._corrected(lessons, texts), outcome

    def _corrected(self, lessons: Lessons, texts: Sequence[Text]) -> "Model":
        """Returns the model with those lessons, which no journal has been told of."""
        if self.lessons.journal is None:
            return self.with_lessons(lessons)
        warn(
            "this model takes its lessons from a journal, so teach it through a `Filter`; a refit "
            "waits until the journal has every message that the model was taught"
        )
        taught = lessons.in_place_of(self.lessons, changed=list(map(key_of, texts)))
        # A fit to the traffic would hide the new steps, and keep what is forgotten.
        return self.with_lessons(replace(taught, fit=None) if taught.unjournalled else taught)

    def with_lessons(self, lessons: Lessons | None) -> "Model":
        """Returns a model with those lessons in the place of its own."""
        return Model(self.format, self._trained, self.info, self._fingerprints, lessons)

    def with_threshold(self, threshold: float) -> "Model":
        """Returns the model as if `train` had been given that threshold."""
        asked = {"threshold": threshold, "target_fpr": None, "for_service": False}
        info = self.info | {"threshold": threshold, "options": self.info["options"] | asked}
        handicap = self._trained.handicap if isinstance(self._trained, WindowScorer) else 0.0
        trained = self._trained.calibrated(Calibration(handicap=handicap, threshold=threshold))
        return Model(self.format, trained, info, self._fingerprints, self.lessons)

    def without_its_journal(self) -> "Model":
        """Returns a model with the same lessons, as its own. Any fit becomes its training."""
        lessons = replace(self.lessons, stamp=None, unjournalled=None)
        if lessons.fit is None:
            return self.with_lessons(lessons)
        of_senders = lessons.steps[lessons.steps["window"] == OF_SENDER]
        lessons = replace(lessons, fit=None, steps=of_senders, text_shift=Shift.none())
        return Model(self.format, self.before_any_step(), self.info, self._fingerprints, lessons)

    def before_any_step(self) -> WindowScorer:
        """The scorer as it was trained, or as it was last fitted to the traffic."""
        fit = self.lessons.fit
        return fit.applied_to(self.teachable()) if fit else self.teachable()

    @property
    def weights_id(self) -> str:
        """Names what `before_any_step` gives."""
        source = self.lessons.fit_source
        return (
            f"{self.training_id} {source.digest} {source.last_retraction}"
            if source
            else self.training_id
        )

    def teachable(self) -> WindowScorer:
        """The trained scorer, if it is of a kind that takes lessons."""
        if isinstance(self._trained, WindowScorer):
            return self._trained
        is_baseline = self.info["options"]["preset"] == "baseline"
        raise SpamlogitError(
            f"a {'baseline' if is_baseline else 'format 1'} model cannot learn; make one that can "
            "with `spamlogit train DATA` and the default preset"
        )

    def _become(self, taught: "Model") -> None:
        if not taught.lessons.is_same_as(self.lessons):
            gone = np.setdiff1d(self.lessons.marks, taught.lessons.marks, assume_unique=True)
            self._given_up = np.append(self._given_up, gone)
            self.scorer, self.lessons, self.id = taught.scorer, taught.lessons, None

    def lessons_lacking(self, other: "Model") -> int:
        """How many of the other's lessons would be lost if this one took its place."""
        marks, stamp, own = other.lessons.marks, other.lessons.stamp, self.lessons.stamp
        if stamp and own and stamp.journal == own.journal:  # that has the rest
            marks = marks[: stamp.inherited]
        is_kept = np.isin(marks, np.append(self.lessons.marks, self._given_up))
        return int((~is_kept).sum()) + max(other.lessons.frozen - self.lessons.frozen, 0)

    def has_met(self, fingerprints: Fingerprints) -> Flags:
        return np.isin(fingerprints, self.fingerprints)

    @property
    def fingerprints(self) -> Fingerprints:
        """Those of the messages that it is known to have met, in training or as lessons."""
        met = np.concatenate([self._fingerprints, self.lessons.records["fingerprint"]])
        return np.asarray(met[met != BLANK])

    def describe(self, path: str) -> dict[str, Any]:
        """The JSON of `inspect`."""
        own = {"model": path, "format": self.format.number, **self.info}
        return own | {"id": self.id, "lessons": self.lessons.count}

    def save(self, path: PathLike) -> None:
        """Any model at `path` stays whole until the new one is. One with other lessons is kept."""
        with self.saving(path):
            pass

    @contextmanager
    def saving(self, path: PathLike) -> Iterator[None]:
        """Writes the file now, and puts it at `path` only if the block ends well."""
        with ExitStack() as until_replaced, self.drafting(path):
            yield
            if os.path.exists(path):  # so that no lesson arrives between the count and the rename
                until_replaced.enter_context(ModelLock(path).held())
            keep_the_model_at(path, unless_it_lives_on_in=self)

    @contextmanager
    def drafting(self, path: PathLike) -> Iterator[None]:
        """`saving`, for a caller that holds the lock."""
        with file.writing(path, self.to_bytes()) as self.id:
            yield

    def to_bytes(self) -> bytes:
        content = {
            "format": self.format.number,
            # Pickle shares equal strings only if they are one object; JSON makes that uniform.
            "info": json.loads(json.dumps(self.info)),
            "scorer": self._trained.to_plain(),
            "fingerprints": self._fingerprints.astype("<u8").tobytes(),
        }
        if self.lessons.count or self.lessons.journal:
            content["lessons"] = self.lessons.to_plain()
        return file.encoded(content)


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file, or the bundled model for "starter". It never runs code."""
    return from_bytes(file.read(STARTER_PATH if path == STARTER else path), path)


def from_bytes(data: bytes, path: PathLike) -> Model:
    """`path` is for errors."""
    content = file.decoded(data, path)
    if (format := FORMATS.get(content["format"])) is None:
        raise SpamlogitError(
            f"{path}: the model has format {content['format']}, and this release reads up to "
            f"format {max(FORMATS)}; upgrade to a newer spamlogit"
        )
    try:
        info = content["info"]
        if not (info.keys() >= INFO_KEYS and 0 <= info["threshold"] <= 1):
            raise ValueError("its description is incomplete")
        scorer = format.scorer_readers[info["options"]["preset"]](content["scorer"])
        lessons = Lessons.from_plain(content["lessons"]) if "lessons" in content else None
        model = Model(format, scorer, info, np.frombuffer(content["fingerprints"], "<u8"), lessons)
        model.id = content["id"]
        return model
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SpamlogitError(f"{path}: not a valid spamlogit model: {error}") from error


def model_at(path: PathLike) -> Model | None:
    """Returns None if there is none, or a damaged one. Here "starter" is a name like any other."""
    try:
        return load(os.path.abspath(path))
    except SpamlogitError:
        return None


def keep_the_model_at(path: PathLike, *, unless_it_lives_on_in: Model) -> None:
    if old := model_at(path):
        keep_for_its_lessons(old, path, lost=unless_it_lives_on_in.lessons_lacking(old))


def keep_for_its_lessons(old: Model, path: PathLike, *, lost: int) -> None:
    """Saves it beside `path`, if the model that takes its place there lacks any of its lessons."""
    if not lost:
        return
    kept = keep_beside(path, old.to_bytes())
    way_back = (
        "give those messages to `spamlogit learn` again"
        if old.lessons.own_count
        else "use the new model with the old one's journal"
    )
    warn(
        f"{path}: the new model lacks {counted(lost, 'lesson')} of the old one, which is kept as "
        f"{kept}\nto get them back, {way_back}, or move that file back"
    )


def warn_of_weak_lessons(lessons: Lessons, just_taught: Sequence[bool], outcome: Learned) -> None:
    if outcome.still_wrong:
        warn(
            f"{counted(outcome.still_wrong, 'lesson')} had no effect; a blank message is "
            "always ham, and no message passes a cut-off of 0 or 1"
        )
    is_mostly_spam = lessons.spam_share > 0.5
    is_one_sided = min(lessons.spam_share, 1 - lessons.spam_share) < ONE_SIDED_SHARE
    if is_one_sided and len(lessons.records) >= ONE_SIDED_FROM and is_mostly_spam in just_taught:
        many, few, harm = ("spam", "ham", "blocks") if is_mostly_spam else ("ham", "spam", "passes")
        warn(
            f"nearly all the model's lessons are {many}: with lessons of only one class, it "
            f"{harm} more and more {few}; teach it some typical {few} too"
        )
