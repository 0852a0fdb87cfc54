"""A report as one page, which fetches nothing and runs nothing."""

from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment

from spamlogit import __version__
from spamlogit.report.output import one_line
from spamlogit.report.sheets import Document


def as_html(document: Document, pictures: Sequence[str]) -> str:
    """Each picture is SVG of our own making."""
    templates = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["one_line"] = one_line
    page = templates.from_string(
        files("spamlogit.report").joinpath("report.html").read_text("utf-8")
    )
    return page.render(report=document, pictures=pictures, version=__version__) + "\n"
