"""The checks that `evaluate` can be asked for. A gate on an undefined figure is missed."""

from collections.abc import Mapping

from spamlogit.metrics import Report

WORSE = "fail-if-worse"
SIGNIFICANCE = 0.05


def check_gates(report: Report, limits: Mapping[str, float | None], if_worse: bool) -> list[Report]:
    """`limits` is keyed by flag: `min-recall`, `max-fpr`."""
    gates = [
        (name, limit, report[name.partition("-")[2]])
        for name, limit in limits.items()
        if limit is not None
    ]
    if if_worse:
        gates.append((WORSE, SIGNIFICANCE, report["against"]["p_value"]))
    return [
        {"name": name, "limit": limit, "value": value, "passed": _passes(name, limit, value)}
        for name, limit, value in gates
    ]


def _passes(name: str, limit: float, value: float | None) -> bool:
    return value is not None and (value <= limit if name.startswith("max") else value >= limit)


def describe_miss(gate: Report) -> str:
    name, value = gate["name"], gate["value"]
    if name != WORSE:
        found = "undefined on this data" if value is None else f"{value:.6g}"
        return f"--{name} {gate['limit']:g}: the figure is {found}"
    if value is None:
        return f"--{name}: one of the models was trained on every message; give new ones"
    return f"--{name}: the model is worse than the old one (p = {value:.2g})"
