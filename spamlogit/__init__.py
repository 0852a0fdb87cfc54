"""A spam classifier: `train` makes a model, `load` reads one.

Names are imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spamlogit.api import train
    from spamlogit.base.errors import SpamlogitError, SpamlogitWarning
    from spamlogit.model.model import Explanation, Model, load

__version__ = "1.0.0"
__all__ = ["Explanation", "Model", "SpamlogitError", "SpamlogitWarning", "load", "train"]

_MODULES = {
    "Explanation": "model.model",
    "Model": "model.model",
    "SpamlogitError": "base.errors",
    "SpamlogitWarning": "base.errors",
    "load": "model.model",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spamlogit' has no attribute {name!r}")
    return getattr(import_module(f"spamlogit.{_MODULES[name]}"), name)
