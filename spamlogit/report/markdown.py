"""A report as GitHub's Markdown, for a pull request or the summary of a CI job."""

import re

from spamlogit.report.output import one_line
from spamlogit.report.sheets import Cell, Document, Sheet

# All that could begin markup, a link, an emoji or a formula, or end a cell.
_SPECIAL = re.compile(r"[\\`*_~\[\]<>&|$@]|:(?=[^\s\d])|(?<=www)\.", re.IGNORECASE)


def as_markdown(document: Document) -> str:
    blocks = [
        "## Spam filter report",
        f"Model: {_as_code(document.model)}. Data: {_as_code(document.data)}.",
        "\n".join(f"- {_cell(finding)}" for finding in document.findings),
        *map(_table, document.sheets),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(sheet: Sheet) -> str:
    lines = [
        [name.removeprefix(">") for name in sheet.columns],
        ["---:" if name.startswith(">") else "---" for name in sheet.columns],
        *(list(map(_cell, row)) for row in sheet.cells),
    ]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return "\n\n".join(filter(None, [sheet.title and f"### {sheet.title}", table, sheet.note]))


def _cell(cell: Cell) -> str:
    if cell.is_users:
        return "<br>".join(map(_as_code, filter(None, [cell.source, cell.text])))
    return f"**{cell.text}**" if cell.tone == "bad" else cell.text


def _as_code(text: str) -> str:
    """In code, GitHub notifies no @name and links no #number. A comment splits a mail address."""
    escaped = _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", one_line(text))
    return f"<code>{escaped.replace('&#64;', '&#64;<!-- -->')}</code>"
