"""The filter under the feedback that people really give: partial, late and sometimes wrong."""

import csv
import re
import shutil
import subprocess
import tarfile
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from joblib import Parallel, delayed

import spamlogit
from benchmarks import corpora, learning
from spamlogit.base.messages import Message
from spamlogit.mail.reading import read_mail
from spamlogit.model.lesson import Lesson
from spamlogit.model.model import Model
from spamlogit.service import refit
from spamlogit.service.wiring import Wiring
from spamlogit.sources.dataset import Sample
from spamlogit.training.options import Options
from spamlogit.training.thresholds import HAM_COST
from spamlogit.training.trainer import train_model, training_texts
from spamlogit.training.vectoriser import Resources

SEEDS = range(3)
ENRON, TEXT_CORPORA = ("enron1", "enron4"), ("youtube", "telegram", "indonesian", "chinese")
FIRST_MAILS, MOST_TEXTS = 300, 2_000
REVIEWED, REVIEW_EVERY = 5, 250
_WIRING = Wiring(read_mail=lru_cache(10_000)(read_mail))  # each refit reads the mails again


class Stream(NamedTuple):
    messages: Sequence[Message]
    is_spam: Sequence[bool]

    def part(self, rows: slice) -> "Stream":
        return Stream(self.messages[rows], self.is_spam[rows])


class People(NamedTuple):
    missed_spam: float  # the share that they report
    blocked_ham: float
    delay: int  # in messages
    refit_every: int
    has_reviewer: bool = False
    wrong: float = 0.0  # the share of reports that say the opposite of a right verdict


MAIL_USERS = People(0.5, 0.2, delay=200, refit_every=500)
ONLY_SPAM, BOTH_WAYS = (
    People(1, 0, delay=20, refit_every=200),
    People(0.8, 0.2, delay=20, refit_every=200),
)


class Learner(Protocol):
    def judge(self, messages: Sequence[Message]) -> list[float]:
        """Each one's distance past the threshold."""

    def teach(self, lessons: Sequence[Lesson]) -> None: ...

    def is_unsure(self, row: int) -> bool: ...

    def refit(self, settled: int) -> None:
        """The first so many verdicts have had their time to be corrected."""


def for_service(data: Stream, start: Model | None = None) -> Model:
    """Trains as `train --journal` does, on messages in their order of arrival."""
    return train_model(
        training_texts(data.messages),
        np.array(data.is_spam),
        Options(start=start, is_for_service=True),
        Resources(jobs=1),
        mail=isinstance(data.messages[0], bytes),
    ).model


class Ours:
    """A model's file and a journal, as `serve` has them. With no data, it begins as the starter."""

    def __init__(self, folder: Path, data: Stream | None, **cutoffs: float) -> None:
        model = for_service(data) if data else spamlogit.load("starter")
        model.save(folder / "model")
        self.filter = spamlogit.Filter(
            folder / "model", folder / "journal", wiring=_WIRING, **cutoffs
        )
        if data:
            sample = Sample()
            sample.extend(data.messages)
            refit.keep_data(
                self.filter.require_journal("this").journal,
                model,
                refit.examples_of(sample, data.is_spam),
            )
        self._moments: list[int] = []
        self.labels: list[str] = []

    def judge(self, messages: Sequence[Message]) -> list[float]:
        verdicts = list(self.filter.judge_all(messages))
        self._moments += (verdict.moment for verdict in verdicts)
        self.labels += ("ham" if v.rule == "WARMING_UP" else v.label for v in verdicts)
        return [verdict.points - 4.95 for verdict in verdicts]

    def teach(self, lessons: Sequence[Lesson]) -> None:
        if lessons:
            self.filter.teach_all(lessons)

    def is_unsure(self, row: int) -> bool:
        return self.labels[row] == "unsure"

    def refit(self, settled: int) -> None:
        refit.refit(
            self.filter, settled_until=self._moments[settled] - 1, resources=Resources(jobs=1)
        )


class Bogofilter:
    def __init__(self, folder: Path, data: Stream) -> None:
        self._folder, self._command = folder, ["bogofilter", "-C", "-d", str(folder)]
        self.teach(list(map(Lesson, *data)))

    def judge(self, messages: Sequence[Message]) -> list[float]:
        paths = [self._folder / f"{number}.eml" for number in range(len(messages))]
        for path, message in zip(paths, messages, strict=True):
            path.write_bytes(_as_mail(message))
        done = subprocess.run([*self._command, "-TT", "-B", *paths], capture_output=True, text=True)
        return [float(line.split()[-1]) - 0.5 for line in done.stdout.splitlines()]

    def teach(self, lessons: Sequence[Lesson]) -> None:
        for message, is_spam, *_ in lessons:
            assert isinstance(message, str | bytes)
            command = [*self._command, "-s" if is_spam else "-n"]
            subprocess.run(command, input=_as_mail(message), check=True)

    def is_unsure(self, row: int) -> bool:
        return False

    def refit(self, settled: int) -> None:
        pass


def _as_mail(message: Message) -> bytes:
    if isinstance(message, str):
        return message.replace("\n", "\n\n", 1).encode()
    return message.partition(b"\n")[2] if message.startswith(b"From ") else message


def replay(learner: Learner, stream: Stream, people: People, seed: int) -> tuple[int, int]:
    return mistakes_in(distances_in(learner, stream, people, seed), stream)


def mistakes_in(distances: Sequence[float], stream: Stream) -> tuple[int, int]:
    """Returns the ham blocked and the spam missed."""
    blocked, is_spam = np.array(distances) >= 0, np.array(stream.is_spam)
    return int((blocked & ~is_spam).sum()), int((~blocked & is_spam).sum())


def distances_in(learner: Learner, stream: Stream, people: People, seed: int) -> list[float]:
    """Returns each message's distance past the threshold. It is judged before it is taught."""
    dice, count = Random(seed), len(stream.messages)
    # The same people for every filter: who would report which message is drawn in advance.
    draws = [dice.random() for _ in range(count)]
    due: defaultdict[int, list[tuple[int, bool]]] = defaultdict(list)
    distances: list[float] = []
    step = min(people.delay, 10)  # reports arrive between batches of this many
    for start in range(0, count, step):
        learner.teach([Lesson(stream.messages[row], label) for row, label in due.pop(start, [])])
        if start and start % people.refit_every == 0:
            learner.refit(start - people.delay)
        distances += learner.judge(stream.messages[start : start + step])
        end = len(distances)
        for row in range(start, end):
            truth = stream.is_spam[row]
            if learner.is_unsure(row):
                due[end + people.delay - step].append((row, truth))
            elif (distances[row] >= 0) != truth and draws[row] < (
                people.missed_spam if truth else people.blocked_ham
            ):
                due[end + people.delay - step].append((row, truth))
                if dice.random() < people.wrong / (1 - people.wrong):
                    right = [
                        r
                        for r in range(max(end - 50, 0), end)
                        if (distances[r] >= 0) == stream.is_spam[r]
                    ]
                    other = dice.choice(right)
                    due[end + people.delay - step].append((other, not stream.is_spam[other]))
        if people.has_reviewer and end % REVIEW_EVERY == 0:
            doubtful = sorted(range(end - REVIEW_EVERY, end), key=lambda row: abs(distances[row]))
            due[end] += ((row, stream.is_spam[row]) for row in doubtful[:REVIEWED])
    return distances


def enron(root: Path, name: str) -> Stream:
    """A file's number is its place in the stream."""
    with tarfile.open(root / "mail" / f"{name}.tar.xz") as archive:
        files = [
            (Path(m.name).name, f.read())
            for m in archive
            if re.search(r"/\d", m.name) and (f := archive.extractfile(m))
        ]
    files.sort()
    return Stream(
        [data.decode("latin-1") for _, data in files], [".spam." in name for name, _ in files]
    )


def raw_mail(root: Path) -> Stream:
    """In order of arrival, from where both classes have begun to come."""
    mails, is_spam = learning.in_order_of_date(corpora.read_mail(root))
    start = max(int((~is_spam).cumsum().searchsorted(100)) - FIRST_MAILS, 0)
    return Stream(mails[start:], is_spam[start:].tolist())


def texts(root: Path, name: str, seed: int) -> Stream:
    if name == "youtube":
        rows = [
            row
            for path in sorted((root / name).glob("*.csv"))
            for row in csv.DictReader(path.read_text().splitlines(True))
        ]
        rows.sort(key=lambda row: row["DATE"])
        return Stream([row["CONTENT"] for row in rows], [row["CLASS"] == "1" for row in rows])
    corpus = corpora.with_fixed_folds(corpora.read(root, name))
    order = np.random.default_rng(seed).permutation(len(corpus.texts))[:MOST_TEXTS]
    return Stream([corpus.texts[row] for row in order], corpus.is_spam[order].tolist())


def run(
    make: Callable[[Path], Learner], stream: Stream, people: People, seed: int
) -> tuple[int, int]:
    quietly = warnings.catch_warnings(action="ignore", category=spamlogit.SpamlogitWarning)
    with tempfile.TemporaryDirectory() as folder, quietly:
        return replay(make(Path(folder)), stream, people, seed)


def on_mail(
    kind: Callable[[Path, Stream], Learner], stream: Stream, people: People, seed: int
) -> tuple[int, int]:
    first, rest = stream.part(slice(FIRST_MAILS)), stream.part(slice(FIRST_MAILS, None))
    return run(lambda folder: kind(folder, first), rest, people, seed)


def _first_data(root: Path, name: str) -> Stream | None:
    """The starter has met the YouTube comments, so they begin from an SMS model."""
    sms = corpora.read(root, "sms") if name == "youtube" else None
    return sms and Stream(list(sms.messages), sms.is_spam.tolist())


def on_texts(root: Path, name: str, people: People, seed: int) -> tuple[int, int]:
    data = _first_data(root, name)
    return run(lambda folder: Ours(folder, data), texts(root, name, seed), people, seed)


def _cells(replays: Sequence[Callable[..., tuple[int, int]]]) -> list[str]:
    """Returns each one's mean errors and cost over the seeds, and then their sum."""
    results = Parallel(n_jobs=-1)(delayed(each)(seed=seed) for each in replays for seed in SEEDS)
    means = np.reshape(results, (len(replays), len(SEEDS), 2)).mean(axis=1)
    return [
        f"{blocked:.0f} / {missed:.0f} = {HAM_COST * blocked + missed:,.0f}"
        for blocked, missed in (*means, means.sum(axis=0))
    ]


def mail_streams(root: Path) -> dict[str, Stream]:
    return {name: enron(root, name) for name in ENRON} | {"raw mail": raw_mail(root)}


def mail_rows(streams: dict[str, Stream]) -> Iterator[list[str]]:
    learners = {"spamlogit": Ours} | (
        {"bogofilter": Bogofilter} if shutil.which("bogofilter") else {}
    )
    habits = {
        "Reports": MAIL_USERS,
        "With a reviewer": MAIL_USERS._replace(has_reviewer=True),
        "5% wrong": MAIL_USERS._replace(wrong=0.05),
    }
    for habit, people in habits.items():
        for name, kind in learners.items():
            replays = [partial(on_mail, kind, stream, people) for stream in streams.values()]
            yield [f"{habit}: {name}", *_cells(replays)[:-1]]


def text_rows(root: Path) -> Iterator[list[str]]:
    habits = {
        "All the missed spam is reported, and nothing else": ONLY_SPAM,
        "80% of missed spam, and 20% of blocked ham": BOTH_WAYS,
        "The same, with 5% of the reports wrong": BOTH_WAYS._replace(wrong=0.05),
    }
    for habit, people in habits.items():
        yield [habit, *_cells([partial(on_texts, root, name, people) for name in TEXT_CORPORA])]


def band_rows(root: Path) -> Iterator[list[str]]:
    """On the YouTube comments. Every `unsure` one is published, and then labelled."""
    data, stream = _first_data(root, "youtube"), texts(root, "youtube", seed=0)
    for name, cutoffs in ("None", {}), ("From 0.3", {"review": 0.3}):
        with tempfile.TemporaryDirectory() as folder:
            ours = Ours(Path(folder), data, **cutoffs)
            counts = *replay(ours, stream, ONLY_SPAM, seed=0), ours.labels.count("unsure")
        yield [name, *map(str, counts)]
