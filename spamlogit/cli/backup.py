"""`spamlogit backup`."""

from typing import Annotated

import typer

from spamlogit.base.errors import counted
from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal, named_rules
from spamlogit.report.output import confirm, json_line, printable

EXAMPLES = """
spamlogit backup nightly.db
spamlogit backup --restore nightly.db --journal site.db
"""


def command(
    *,
    path: Annotated[str, typer.Argument(metavar="FILE", help="The backup.")],
    restore: Annotated[bool, typer.Option("--restore", help="Go back to what FILE holds.")] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Replace another journal or its backup, and keep it beside."),
    ] = False,
    common: WithJournal,
    model: Annotated[
        str | None,
        typer.Option("-m", "--model", metavar="PATH", help="Default: the journal's own."),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Default: $SPAMLOGIT_RULES, or the journal's own."),
    ] = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Copy the journal, its model and its rules to one file, or go back to such a copy."""
    from spamlogit.service import backup, kept_models
    from spamlogit.service import restore as restoring

    journal_path, rules_path, purged_again = (
        common.require_journal("`backup`"),
        named_rules(rules),
        0,
    )
    if restore:
        contents, purged_again = restoring.restore(
            journal_path,
            backup=path,
            model_path=common.named_model,
            usual_model_path=flags.DEFAULT_MODEL,
            rules_path=rules_path,
            force=force,
        )
    else:
        with common.existing_journal("`backup`") as journal:
            model_path = kept_models.model_path_of(
                journal, named=common.named_model, usual=flags.DEFAULT_MODEL
            )
            contents = backup.back_up(
                journal, to=path, model_path=model_path, rules_path=rules_path, force=force
            )
    if output_format == "json":
        facts = {
            "backup": path,
            "journal": journal_path,
            "restored": restore,
            "id": contents.model and contents.model.id,
            "model": contents.model_path,
            "rules": contents.rules_path,
            "kept": contents.kept,
            "purged_again": purged_again,
        }
        confirm(json_line(facts))
        return
    model_name = (contents.model_path or "its copy of the model") if contents.model else None
    files = ", ".join(filter(None, [journal_path, model_name, contents.rules_path]))
    lines = [f"restored from {path}: {files}" if restore else f"{path} holds {files}"]
    if purged_again:
        lines.append(f"{counted(purged_again, 'message')} that had been purged since, purged again")
    if contents.kept:
        lines.append(f"what it replaced is kept as {contents.kept}")
    confirm("".join(f"{printable(line)}\n" for line in lines))
