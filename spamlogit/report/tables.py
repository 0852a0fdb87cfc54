"""The look that all tables share."""

from collections.abc import Iterable

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from spamlogit.report.output import one_line, write
from spamlogit.report.sheets import Cell, Sheet

LABEL_STYLES = {"spam": "bold red", "ham": "green", "unsure": "yellow", "error": "bold magenta"}
TONES = {"": "", "good": "green", "bad": "bold red", "faint": "dim"}
NARROW_FROM_COLUMNS = 8


def new_table(*columns: str, title: str | None = None) -> Table:
    """A column whose name begins with > holds numbers."""
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        show_header=any(columns),
        title=title and Text(title, "bold", justify="left", no_wrap=True, overflow="ignore"),
    )
    for name in columns:
        is_number = name.startswith(">")
        justify = "right" if is_number else "left"
        table.add_column(name.removeprefix(">"), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return table


def as_table(sheet: Sheet) -> RenderableType:
    table = new_table(*sheet.columns, title=sheet.title)
    table.collapse_padding = len(sheet.columns) > NARROW_FROM_COLUMNS
    for row in sheet.cells:
        table.add_row(*map(_as_text, row))
    return Group(table, Text(sheet.note, "bold")) if sheet.note else table


def _as_text(cell: Cell) -> Text:
    text = Text(one_line(cell.text), TONES[cell.tone])
    return Text("\n").join([Text(one_line(cell.source), "dim"), text]) if cell.source else text


def user_text(text: str, width: int = 300) -> Text:
    return Text(one_line(text, width))


def label_text(label: str) -> Text:
    return Text(label, LABEL_STYLES[label])


def rendered(parts: Iterable[RenderableType]) -> str:
    console = Console(markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        for index, part in enumerate(parts):
            if index:
                console.print()
            console.print(part)
    return "".join(line.rstrip(" ") + "\n" for line in capture.get().splitlines())


def show(*parts: RenderableType) -> None:
    write(rendered(parts))
