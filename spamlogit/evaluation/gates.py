"""The checks that `evaluate` can be asked for. A gate on an undefined figure is missed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from spamlogit.base.errors import counted, parameter, quoted
from spamlogit.evaluation.comparison import SIGNIFICANCE, Comparison
from spamlogit.stats.metrics import Figures


@dataclass(frozen=True)
class Gate:
    name: str
    limit: float
    value: float | None
    passed: bool
    miss: str  # what to say if it did not pass
    group: str | None = None

    def to_json(self) -> dict[str, object]:
        name = self.name.replace("_", "-")
        own = {"name": name, "limit": self.limit, "value": self.value, "passed": self.passed}
        return own | ({} if self.group is None else {"group": self.group})


@dataclass(frozen=True, kw_only=True)
class Requirements:
    limits: Mapping[str, float | None] = field(default_factory=dict)  # `min_recall`, `max_fpr`
    each_group: bool = False
    strict: bool = False
    fail_if_worse: bool = False
    fail_if_blocks_more: bool = False
    fail_if_misses_more: bool = False

    def check(
        self,
        figures: Figures,
        *,
        against: Comparison | None,
        groups: Mapping[str, Figures],
        skipped: int,
        met: int,
    ) -> list[Gate]:
        gates = self._on_figures(figures)
        for name, of_group in groups.items() if self.each_group else ():
            gates += (
                replace(gate, group=name, miss=f"{gate.miss} for {quoted(name, 60)}")
                for gate in self._on_figures(of_group)
            )
        if self.strict:
            miss = f"{parameter('strict')}: {counted(skipped, 'row')} skipped, and "
            miss += f"the model has seen {counted(met, 'message')}"
            gates.append(Gate("strict", 0, skipped + met, not skipped + met, miss))
        if against:
            tests = {
                "fail_if_worse": (against.of_all, "is worse"),
                "fail_if_blocks_more": (against.of_ham, "blocks more ham"),
                "fail_if_misses_more": (against.of_spam, "misses more spam"),
            }
            gates += (
                _on_sign_test(name, test.p_value, finding)
                for name, (test, finding) in tests.items()
                if getattr(self, name)
            )
        return gates

    def _on_figures(self, figures: Figures) -> list[Gate]:
        limits = self.limits.items()
        return [_on_figure(name, limit, figures) for name, limit in limits if limit is not None]


def _on_figure(name: str, limit: float, figures: Figures) -> Gate:
    bound, _, figure = name.partition("_")
    value: float | None = getattr(figures, figure)
    passed = value is not None and (value <= limit if bound == "max" else value >= limit)
    found = "undefined on this data" if value is None else f"{value:.6g}"
    miss = f"{parameter(name, f'{limit:g}')}: the figure is {found}"
    return Gate(name, limit, value, passed, miss)


def _on_sign_test(name: str, p_value: float | None, finding: str) -> Gate:
    if p_value is None:
        cause = "one of the models was trained on every message that counts; give new ones"
    else:
        cause = f"the model {finding} than the old one (p = {p_value:.2g})"
    passed = p_value is not None and p_value >= SIGNIFICANCE
    return Gate(name, SIGNIFICANCE, p_value, passed, f"{parameter(name)}: {cause}")
