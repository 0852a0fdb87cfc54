"""The look that all tables share."""

from collections.abc import Iterable

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from spamlogit.report.output import one_line, write

LABEL_STYLES = {"spam": "bold red", "ham": "green", "unsure": "yellow", "error": "bold magenta"}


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
