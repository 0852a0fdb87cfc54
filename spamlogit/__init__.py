"""A spam classifier: `train` makes a model, `load` reads one.

Names are imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spamlogit.api import evaluate, train
    from spamlogit.base.errors import SpamlogitError, SpamlogitWarning
    from spamlogit.estimator import SpamClassifier
    from spamlogit.model.explanation import Explanation
    from spamlogit.model.model import Model, load
    from spamlogit.report.notebook import Report
    from spamlogit.service.filter import Filter
    from spamlogit.service.verdicts import Verdict

__version__ = "5.0.0"
__all__ = [
    "Explanation",
    "Filter",
    "Model",
    "Report",
    "SpamClassifier",
    "SpamlogitError",
    "SpamlogitWarning",
    "Verdict",
    "evaluate",
    "load",
    "train",
]

_MODULES = {
    "Explanation": "model.explanation",
    "Filter": "service.filter",
    "Model": "model.model",
    "Verdict": "service.verdicts",
    "Report": "report.notebook",
    "SpamClassifier": "estimator",
    "SpamlogitError": "base.errors",
    "SpamlogitWarning": "base.errors",
    "evaluate": "api",
    "load": "model.model",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spamlogit' has no attribute {name!r}")
    return getattr(import_module(f"spamlogit.{_MODULES[name]}"), name)
