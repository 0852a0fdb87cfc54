"""What `learn` and `forget` share: the model that they change, and their answer."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from spamlogit.base.errors import SpamlogitError, counted, warn
from spamlogit.cli.common import DEFAULT_MODEL, Common
from spamlogit.report.output import json_line, one_line, write

if TYPE_CHECKING:
    from spamlogit.model.model import Model
    from spamlogit.model.outcomes import Forgotten, Learned


class Pupil:
    """It is checked before any message is read."""

    def __init__(self, common: Common, origin: str | None, *, may_start: bool) -> None:
        from spamlogit.model.model import STARTER, load
        from spamlogit.model.shared_file import SharedFile

        self._common, path = common, common.model_path
        is_missing = origin is None and path != STARTER and not os.path.lexists(path)
        self._starts = is_missing and may_start and not common.named_model
        if is_missing and not self._starts:
            raise SpamlogitError(
                f"{path}: there is no such model; run `spamlogit train`, or add --from {STARTER}"
            )
        self._file = SharedFile(path, if_missing=STARTER if self._starts else None)
        self._origin = None if origin is None else load(origin)
        self.model = self._origin or self._file.current()
        self.model.check_can_learn()
        if origin is not None and os.path.realpath(origin) == os.path.realpath(path):
            self._origin = None

    def teach(self, teach: "Callable[[Model], Learned | Forgotten]", output_format: str) -> None:
        path = self._file.path
        lost = lessons_at(path) if self._origin else 0
        model, outcome = self._file.change(teach, start=self._origin)
        warn_of_lost_lessons(path, lost)
        if self._starts:
            self._common.notify(f"there was no model, so ./{DEFAULT_MODEL} begins as the starter")
        counts = outcome._asdict()
        if output_format == "json":
            write(json_line({"model": path, "id": model.id} | counts))
        else:
            done = [f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n]
            total = counted(model.lessons.count, "lesson")
            write(f"{', '.join(done) or 'no messages'}; {one_line(path)} has {total}\n")


def lessons_at(path: str) -> int:
    from spamlogit.model.model import load

    try:
        return load(path).lessons.count if os.path.isfile(path) else 0
    except SpamlogitError:  # a damaged model may be replaced
        return 0


def warn_of_lost_lessons(path: str, count: int) -> None:
    if count:
        warn(
            f"{path}: the model that this replaces had {counted(count, 'lesson')}; unless they "
            "are in the new one's data, give them to `spamlogit learn` again"
        )
