"""Whole processes, timed in turns within one run. Only the ratios carry to another machine."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote
from typing import NamedTuple

SPAMLOGIT = Path(sys.executable).with_name("spamlogit")
OURS = quote(str(SPAMLOGIT))
HEADER = ["Task", "Tool", "Wall time", "CPU", "Peak memory", "spamlogit ÷ tool"]
# A child's peak memory starts from its parent's, so a small process has to start and measure it.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status))"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of its largest process


def run(command: str) -> Cost:
    measure = [sys.executable, "-S", "-c", MEASURE, f"({command}) >/dev/null"]
    done = subprocess.run(measure, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def ratio_of(ours: Sequence[float], others: Sequence[float]) -> str:
    """Each pair is of one round. Returns the median of their ratios, and the range."""
    ratios = [own / other for own, other in zip(ours, others, strict=True)]
    span = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
    return f"{statistics.median(ratios):.2f}{span}"


def race(task: str, rounds: int, **commands: str) -> Iterator[list[str]]:
    """Medians, and the first command's time as a share of each other's."""
    costs: dict[str, list[Cost]] = {
        name: []
        for name in commands
        if name not in ("fastText", "bogofilter") or shutil.which(name.lower())
    }
    for _ in range(rounds):
        for name, found in costs.items():
            found.append(run(commands[name]))
    medians = {
        name: Cost(*map(statistics.median, zip(*found, strict=True)))
        for name, found in costs.items()
    }
    for name, (seconds, cpu, megabytes) in medians.items():
        is_ours = name == "spamlogit"
        times = ([cost.seconds for cost in costs[each]] for each in ("spamlogit", name))
        ratio = "" if is_ours else ratio_of(*times)
        cells = f"{seconds:.2f} s", f"{cpu:.1f} s", f"{megabytes:,.0f} MB"
        yield [task if is_ours else "", name, *cells, ratio]
