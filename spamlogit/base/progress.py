"""How long work tells a caller where it stands."""

from collections.abc import Callable

# Takes what is being done, and the share of it that is finished, if that is known.
Progress = Callable[[str, float | None], None]


def no_progress(stage: str, share_done: float | None) -> None:
    pass
