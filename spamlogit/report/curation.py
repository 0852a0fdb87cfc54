"""The suspects of `audit`, and the one message at a time that it and `label` show."""

from collections.abc import Sequence

from rich.console import Group
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from spamlogit.curation.suspects import Suspect
from spamlogit.report.output import Json, json_line, safe_cell
from spamlogit.report.tables import label_text, new_table, rendered, user_text
from spamlogit.sources.own_csv import csv_text

KEYS = {"s": "spam", "h": "ham", "k": "skip", "u": "undo", "q": "quit"}
SHOWN_CHARS = 1_000
FIELDS = ["source", "text", "label", "probability", "conflict"]


def card(title: str, text: str, note: str = "") -> str:
    keys = Text("  ").join(Text.assemble((f"[{key}]", "bold"), f" {n}") for key, n in KEYS.items())
    body = [user_text(text, SHOWN_CHARS), *([Text(), user_text(note)] if note else [])]
    heading = Rule(user_text(title), align="left", style="dim")
    return "\n" + rendered([heading, Padding(Group(*body), (0, 2)), keys]).rstrip("\n") + "  > "


def suspects_text(
    suspects: Sequence[Suspect], messages: int, output_format: str, *, is_exact: bool
) -> str:
    rows: list[Json] = [{name: getattr(found, name) for name in FIELDS} for found in suspects]
    if output_format == "json":
        return json_line({"messages": messages, "suspects": rows})
    if output_format == "csv":
        cells = [
            [
                safe_cell(s.source, is_exact=is_exact),
                safe_cell(s.text, is_exact=is_exact),
                s.label,
                f"{s.probability:.6f}",
                str(s.conflict).lower(),
            ]
            for s in suspects
        ]
        return csv_text([FIELDS, *cells])
    if not suspects:
        return f"No label among these {messages:,} looks wrong.\n"
    table = new_table(
        "Label", ">P(spam)", "Source and message", title="The labels most likely to be wrong"
    )
    for suspect in suspects:
        conflict = ", a copy has the other label" if suspect.conflict else ""
        where = user_text(suspect.source + conflict)
        where.stylize("dim")
        message = Text("\n").join([where, user_text(suspect.text)])
        table.add_row(label_text(suspect.label), f"{suspect.probability:.4f}", message)
    return rendered([table])
