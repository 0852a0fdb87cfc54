"""Runs work in a forked process, so that no crash of it can take the caller along."""

import os
import pickle
from collections.abc import Callable
from typing import TypeVar, cast

from spamlogit.base.errors import SpamlogitError

Result = TypeVar("Result")


def in_child_process(work: Callable[[], Result]) -> Result:
    """Returns what `work` returned, or raises what it raised. Call it before any thread starts."""
    if not hasattr(os, "fork"):
        return work()
    from_child, to_parent = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(to_parent, "wb") as pipe:
                pickle.dump(_outcome_of(work), pipe)
        finally:
            os._exit(0)
    os.close(to_parent)
    with open(from_child, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    if not answer:
        raise SpamlogitError("the work was killed or crashed, most likely for lack of memory")
    outcome = pickle.loads(answer)
    if isinstance(outcome, Exception):
        raise outcome
    return cast(Result, outcome)


def _outcome_of(work: Callable[[], Result]) -> Result | Exception:
    try:
        return work()
    except Exception as error:
        import traceback

        error.add_note(traceback.format_exc())  # a traceback itself cannot be pickled
        return error
