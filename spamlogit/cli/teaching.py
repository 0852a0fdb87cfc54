"""What the commands that change a model's lessons share."""

import os
from typing import TYPE_CHECKING

from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.cli.common import WithJournal
from spamlogit.report.output import confirm, json_line, one_line

if TYPE_CHECKING:
    from spamlogit.cli.unlabelled import UnlabelledInput
    from spamlogit.model.lessons import Forgotten, Learned
    from spamlogit.model.model import Model
    from spamlogit.service.model_file import ModelFile


def file_to_teach(common: WithJournal, origin: str | None, *, may_start: bool) -> "ModelFile":
    from spamlogit.model.model import STARTER, load
    from spamlogit.service.model_file import ModelFile

    path = common.model_path
    if origin is not None and os.path.realpath(origin) != os.path.realpath(path):
        start = load(origin)
        return ModelFile(path, origin=start if common.journal_path else start.without_its_journal())

    def without_a_model() -> "Model":
        if not (may_start and (common.journal_path or not common.named_model)):
            raise SpamlogitError(
                f"{path}: there is no such model; run `spamlogit train`, or add --from {STARTER}"
            )
        common.notify(f"there was no model, so {path} begins as the starter")
        return load(STARTER)

    return ModelFile(path, at_first=without_a_model)


def print_outcome(
    path: str,
    model: "Model",
    outcome: "Learned | Forgotten",
    output_format: str,
    *,
    user: str | None,
) -> None:
    counts = outcome._asdict()
    if output_format == "json":
        confirm(json_line({"model": path, "id": model.id} | counts))
    else:
        done = [f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n]
        total = f"; {one_line(path)} has {counted(model.lessons.count, 'lesson')}"
        confirm(
            f"{', '.join(done) or 'no messages'}{f' for {one_line(user)}' if user else total}\n"
        )


def check_one_source(source: "UnlabelledInput", ids: list[int] | None) -> None:
    if ids and source.is_given:
        raise SpamlogitError("--id names the messages; leave out TEXT, --input, --whole and --mail")
