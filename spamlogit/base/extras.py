"""Libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from spamlogit.base.errors import SpamlogitError


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SpamlogitError(
            f'{purpose} needs spamlogit[{extra}]; in its clone, run: pip install ".[{extra}]"'
        ) from error
