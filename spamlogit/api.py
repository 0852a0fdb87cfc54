"""The functions that `import spamlogit` offers, beside `load`."""

from collections.abc import Iterable

from spamlogit.base.labels import checked_labels
from spamlogit.base.messages import Message, checked_messages
from spamlogit.model.model import Model
from spamlogit.training.options import Options
from spamlogit.training.trainer import train_model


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
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Trains a model. A label is "spam" or "ham", 1 or 0, True or False. `bytes` are a raw mail.

    The options are those of `spamlogit train`. Bad input raises `SpamlogitError`, and a weak
    result gives a `SpamlogitWarning`.
    """
    options = Options(
        preset=preset,
        solver=solver,
        C=C,
        tol=tol,
        max_iter=max_iter,
        target_fpr=target_fpr,
        seed=seed,
    )
    messages = checked_messages(texts)
    is_spam = checked_labels(labels, len(messages))
    is_mail = 2 * sum(isinstance(message, bytes) for message in messages) > len(messages)
    return train_model(messages, is_spam, options, mail=is_mail, jobs=jobs).model
