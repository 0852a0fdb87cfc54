"""A report that a notebook shows as a table."""

from dataclasses import dataclass

from spamlogit.evaluation import report


@dataclass(frozen=True, kw_only=True)
class Report(report.Report):
    def _repr_html_(self) -> str:
        """It holds only numbers and fixed words, so nothing needs escaping."""
        from spamlogit.report.evaluation import figure_sheet

        cells = self.confusion
        rows = [tuple(cell.text for cell in row) for row in figure_sheet(self.to_json()).cells]
        rows += [("Ham blocked", f"{cells.fp:,} of {cells.fp + cells.tn:,}", "", "")]
        rows += [("Spam missed", f"{cells.fn:,} of {cells.fn + cells.tp:,}", "", "")]
        body = "".join(f"<tr><th>{n}</th><td>{v}</td><td>{i}</td></tr>" for n, v, i, _ in rows)
        return (
            f"<table><caption>{self.messages:,} messages, threshold {self.threshold:.4g}</caption>"
            f"<tr><th></th><th>Value</th><th>95% interval</th></tr>{body}</table>"
        )
