"""A progress bar on standard error, where that is a terminal."""

import contextlib
import sys
from collections.abc import Iterator

from spamlogit.base.progress import Progress, no_progress


@contextlib.contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress]:
    if not (wanted and sys.stderr.isatty()):
        yield no_progress
        return
    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}"), rich.BarColumn(), rich.TaskProgressColumn()
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def update(stage: str, share_done: float | None) -> None:
            total = None if share_done is None else 1
            bar.update(task, description=stage, total=total, completed=share_done or 0)

        yield update
