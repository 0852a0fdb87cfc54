"""The functions that `import spamlogit` offers, beside `load`."""

from collections.abc import Iterable

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.labels import checked_labels
from spamlogit.base.messages import Message, checked_messages
from spamlogit.evaluation import report
from spamlogit.evaluation.scored import Trial
from spamlogit.evaluation.subjects import SavedModel
from spamlogit.model.model import Model
from spamlogit.report.notebook import Report
from spamlogit.training.options import Options
from spamlogit.training.trainer import train_model, training_texts
from spamlogit.training.vectoriser import Resources


def train(
    texts: Iterable[Message],
    labels: Iterable[object],
    *,
    preset: str = "default",
    solver: str = "newton",
    C: float | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    target_fpr: float | None = None,
    threshold: float | None = None,
    start: Model | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Trains a model. A label is "spam" or "ham", 1 or 0, True or False. `bytes` are a raw mail.

    The options are those of `spamlogit train`, where `start` is `--from`. Bad input raises
    `SpamlogitError`, and a weak result gives a `SpamlogitWarning`.
    """
    options = Options(
        preset=preset,
        solver=solver,
        C=C,
        tol=tol,
        max_iter=max_iter,
        target_fpr=target_fpr,
        threshold=threshold,
        start=start,
        seed=seed,
    )
    messages = checked_messages(texts)
    is_spam = checked_labels(labels, len(messages))
    is_mail = 2 * sum(isinstance(message, bytes) for message in messages) > len(messages)
    return train_model(
        training_texts(messages), is_spam, options, Resources(jobs), mail=is_mail
    ).model


def evaluate(
    model: Model,
    texts: Iterable[Message],
    labels: Iterable[object],
    *,
    threshold: float | None = None,
    errors: int = 0,
    skip_trained: bool = False,
    jobs: int | None = None,
) -> Report:
    """The figures of `spamlogit evaluate --format json`, as attributes.

    `errors` is how many of the most confident mistakes to list; the source of each is its index.
    """
    messages = checked_messages(texts)
    if not messages:
        raise SpamlogitError("there are no messages to evaluate on")
    if threshold is not None and not 0 <= threshold <= 1:
        raise SpamlogitError(f"threshold must be from 0 to 1, not {threshold!r}")
    trial = Trial(messages, checked_labels(labels, len(messages)), jobs=jobs)
    subject = SavedModel(model, skip_trained=skip_trained, threshold=threshold)
    found = report.report_on(trial, subject, subject.score(trial), most_errors=errors)
    return Report(**vars(found))
