"""All that one `evaluate` has found, in each of its formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spamlogit.evaluation.pairs import Pair
from spamlogit.evaluation.report import Report
from spamlogit.evaluation.roc import roc_curve
from spamlogit.evaluation.scored import Scored
from spamlogit.report import pictures
from spamlogit.report.canvas import Caption, as_inline_svg
from spamlogit.report.evaluation import document_of, report_sheets
from spamlogit.report.markdown import as_markdown
from spamlogit.report.output import json_line
from spamlogit.sources.account import Account

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Findings:
    report: Report
    title: str
    caption: Caption
    accounts: Sequence[Account]
    caveats: list[str]
    scored: Scored
    pair: Pair | None
    old_name: str

    def shown_as(self, output_format: str) -> str:
        report = self.report.to_json() | {"data": [each.to_json() for each in self.accounts]}
        if output_format == "json":
            return json_line(report)
        if output_format == "table":
            from spamlogit.report.tables import as_table, rendered

            return rendered(map(as_table, report_sheets(report, self.title)))
        model = self.caption.model + (f", against {self.old_name}" if self.old_name else "")
        document = document_of(
            report, self.title, model=model, data=self.caption.data, caveats=self.caveats
        )
        if output_format == "markdown":
            return as_markdown(document)
        from spamlogit.report.html import as_html

        return as_html(document, list(map(as_inline_svg, self._all_pictures())))

    def main_picture(self) -> "Figure":
        if self.report.periods:
            return pictures.period_picture(self.report.periods, self.caption)
        return pictures.confusion_picture(self.report, self.caption)

    def _all_pictures(self) -> "list[Figure]":
        """Each is small enough for a phone."""
        found = [pictures.confusion_picture(self.report, self.caption)]
        if curves := self._curves():
            panels = pictures.whole_roc, pictures.roc_corner, pictures.precision_and_recall
            found += (pictures.curve_picture(curves, self.caption, [panel]) for panel in panels)
        if self.report.periods:
            found.append(pictures.period_picture(self.report.periods, self.caption, width=5))
        return found

    def _curves(self) -> pictures.Curves | None:
        against = self.report.against
        if self.pair and against and against.auc_difference.value is not None:
            new, old = (roc_curve(side.predictions) for side in (self.pair.new, self.pair.old))
            return pictures.Curves(new, old, self.old_name)
        has_both_classes = self.report.auc is not None
        return pictures.Curves(roc_curve(self.scored.predictions)) if has_both_classes else None
