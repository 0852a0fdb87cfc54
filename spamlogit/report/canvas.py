"""What all pictures share: a caption that names the model and the data, and the way into a file."""

import html
import io
import os
import re
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

from spamlogit.base import needs
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.safe_write import check_writable, replace_file
from spamlogit.report.output import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Without a date, the same input gives the same file.
METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#888888"
CAPTION_CHARS_AN_INCH, NAME_CHARS = 12, 160


class Caption(NamedTuple):
    model: str
    data: str


def check_picture_path(path: str) -> None:
    if _format_of(path) not in METADATA:
        raise SpamlogitError(f"{parameter('plot', path)}: the name must end in .png, .svg or .pdf")
    check_writable(path)


def new_figure(width: float, height: float, caption: Caption) -> "Figure":
    needs.require_room(needs.SCIPY_OR_MATPLOTLIB)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=120, layout="constrained")
    model, data = (one_line(name, NAME_CHARS) for name in caption)
    chars = int(CAPTION_CHARS_AN_INCH * width)
    lines = textwrap.fill(f"Model: {model}", chars), textwrap.fill(f"Data: {data}", chars)
    figure.suptitle("\n".join(lines), fontsize=9, color="#444444", parse_math=False)
    return figure


def tidy(axes: Any, *, shares: str) -> None:
    """`shares` names the axes that are in percent: x, y or both."""
    from matplotlib.ticker import PercentFormatter

    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    for name in shares:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))


def add_legend(figure: "Figure", *, columns: int) -> None:
    """Below the picture, where no label can lie on a curve."""
    by_label = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    named = [line for label, line in by_label.items() if not str(label).startswith("_")]
    legend = figure.legend(
        handles=named, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a file's name may hold a $


def save(figure: "Figure", path: str) -> None:
    kind = _format_of(path)
    replace_file(path, _drawn(figure, kind, METADATA[kind], {"svg.hashsalt": "spamlogit"}))


def as_inline_svg(figure: "Figure") -> str:
    """Its words stay text, and its title is its name for a screen reader."""
    title = figure.axes[0].get_title()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    svg = _drawn(figure, "svg", no_metadata, {"svg.hashsalt": title, "svg.fonttype": "none"})
    view_box, content = re.findall(r'(?s)<svg [^>]*?(viewBox="[^"]*")[^>]*>(.*)', svg.decode())[0]
    content = re.sub(r'<g id="[^"]*"', "<g", content)  # each picture would repeat them
    return f'<svg {view_box} role="img" aria-label="{html.escape(title)}">{content}'


def _drawn(figure: "Figure", kind: str, metadata: dict[str, Any], settings: Any) -> bytes:
    from matplotlib import rc_context

    picture = io.BytesIO()
    with rc_context(settings):
        figure.savefig(picture, format=kind, metadata=metadata)
    return picture.getvalue()


def _format_of(path: str) -> str:
    return os.path.splitext(path)[1].lower().removeprefix(".")
