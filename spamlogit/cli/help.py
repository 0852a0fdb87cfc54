"""A command's help: the options that most people need first, and then the others by task."""

import re
from typing import Any

from typer.core import TyperCommand

USUAL, OTHER = "Most used", "Other options"
_TASKS = {
    "Reading the data": """--input --whole --mail --spam --ham --text-column --label-column
        --spam-label --ham-label --author-column --sheet --encoding""",
    "Splitting the data": "--cv --test-size --group-by --by-time --skip-trained --seed",
    "Training": "--preset --from -C --target-fpr --solver --tol --max-iter --cluster --verbose",
    "Verdicts": "--threshold --review --rules --user --agree",
    "Gates, which exit 1": """--min-accuracy --min-precision --min-recall --min-f1 --min-auc
        --max-fpr --each-group --strict --fail-on --fail-if-worse --fail-if-blocks-more
        --fail-if-misses-more""",
    "Output": "--format --only --explain --plot --exact --quiet",
    "The journal": "--journal --account --keep",
}
_TASK_OF = {flag: task for task, flags in _TASKS.items() for flag in flags.split()}


class GroupedCommand(TyperCommand):
    usual_options: tuple[str, ...] = ()  # a command that names none is not grouped

    def get_help(self, ctx: Any) -> str:
        """Without the Python type that typer shows after an argument."""
        return re.sub(r"<(str|list\[\w+\])>", lambda m: " " * len(m[0]), super().get_help(ctx))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if not self.usual_options:
            super().format_options(ctx, formatter)
            return
        sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", USUAL, *_TASKS, OTHER)}
        for each in self.get_params(ctx):
            if record := each.get_help_record(ctx):
                sections[self._section_of(each, is_unused="no effect" in record[1])].append(record)
        for name, records in sections.items():
            if records:
                with formatter.section(name):
                    formatter.write_dl(records)

    def _section_of(self, parameter: Any, *, is_unused: bool) -> str:
        if parameter.param_type_name == "argument":
            return "Arguments"
        if set(parameter.opts) & set(self.usual_options):
            return USUAL
        tasks = (_TASK_OF[flag] for flag in parameter.opts if flag in _TASK_OF and not is_unused)
        return next(tasks, OTHER)
