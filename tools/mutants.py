"""Do the tests notice a fault? It makes a seeded sample of small faults, one at a time.

cosmic-ray writes the mutants. One run of the tests under coverage shows which tests reach each
line, and a mutant then meets only the nearest and quickest of those. So a survivor may yet be
caught by a slow test. Everything happens in copies under build/mutants.
"""

import argparse
import ast
import difflib
import os
import queue
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

import coverage
from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code

FOLDERS = "model", "service", "refit"
TEST_SECONDS, HANG_SECONDS = 15, 120
OWN_TESTS, QUICK_SECONDS = tuple(f"tests/{name}/" for name in (*FOLDERS, "compatibility")), 0.6
TOPIC_LETTERS = 5  # a test whose name has the start of the file's comes first
WORK = Path("build/mutants").resolve()
COVERAGE = f"""[run]
data_file = {WORK}/coverage/data
include = {",".join(f"*/spamlogit/{name}/*" for name in FOLDERS)}
parallel = true
patch = _exit
"""


class Mutant(NamedTuple):
    path: Path
    line: int
    operator: str
    occurrence: int

    @property
    def is_in_a_function(self) -> bool:
        nodes = ast.walk(ast.parse(self.path.read_text()))
        bodies = (node.body for node in nodes if isinstance(node, ast.FunctionDef))
        return any(body[0].lineno <= self.line <= body[-1].end_lineno for body in bodies)

    def code(self) -> str:
        operator = plugins.get_operator(self.operator)()
        return str(mutate_code(self.path.read_text(), operator, self.occurrence))

    def __str__(self) -> str:
        lines = difflib.ndiff(self.path.read_text().splitlines(), self.code().splitlines())
        changed = [" ".join(line.split()) for line in lines if line[0] in "+-"]
        return "\n    ".join([f"{self.path}:{self.line}", *changed])


def sample(count: int, seed: int) -> list[Mutant]:
    """Each place is as likely as any other, though a sign has many more faults than a number."""
    by_place = defaultdict[object, list[Mutant]](list)
    for path in sorted(path for name in FOLDERS for path in Path("spamlogit", name).glob("*.py")):
        for place, mutant in _mutants_of(path):
            by_place[path, place].append(mutant)
    dice = Random(seed)
    return sorted(map(dice.choice, dice.sample(list(by_place.values()), count)))


def _mutants_of(path: Path) -> Iterator[tuple[tuple[int, int], Mutant]]:
    nodes, types = list(ast_nodes(get_ast(path.read_text()))), _annotations_in(path)
    for name in sorted(plugins.operator_names()):
        if (kind := plugins.get_operator(name)).arguments():
            continue
        operator = kind()
        places = (start for node in nodes for start, _ in operator.mutation_positions(node))
        for occurrence, place in enumerate(places):
            if not any(start <= place < end for start, end in types):
                yield place, Mutant(path, place[0], name, occurrence)


def _annotations_in(path: Path) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """A fault in a type changes no behaviour."""
    nodes = ast.walk(ast.parse(path.read_text()))
    found = (getattr(node, name, None) for node in nodes for name in ("annotation", "returns"))
    return [((a.lineno, a.col_offset), (a.end_lineno, a.end_col_offset)) for a in found if a]


def fresh_copy(name: str) -> Path:
    shutil.rmtree(copy := WORK / name, ignore_errors=True)
    shutil.copytree(".", copy, ignore=shutil.ignore_patterns(".*", "build", "corpora"))
    return copy


def run_tests(copy: Path, *arguments: str, seconds: float | None = None, **env: str) -> int:
    """Returns pytest's exit code. It ends whatever the tests have left running."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    env = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": ""} | env
    with (copy / "log").open("w") as log:
        tests = subprocess.Popen(
            command, cwd=copy, env=env, stdout=log, stderr=log, start_new_session=True
        )
    try:
        return tests.wait(seconds)
    except subprocess.TimeoutExpired:
        return 1
    finally:
        subprocess.run(["kill", f"-{signal.SIGKILL:d}", "--", f"-{tests.pid}"], capture_output=True)


def trace(tests: list[str]) -> None:
    """Records which of those tests reach which lines, and how long each takes."""
    (WORK / "coverage").mkdir(parents=True, exist_ok=True)
    (settings := WORK / "coverage.ini").write_text(COVERAGE)
    copy, options = (
        fresh_copy("traced"),
        ["-n", str(os.cpu_count()), "--durations=0", "--durations-min=0"],
    )
    run_tests(copy, *options, *tests, COVERAGE_PROCESS_START=str(settings))
    with (WORK / "coverage/log").open("a") as log:
        log.write((copy / "log").read_text())
    data = coverage.Coverage(config_file=str(settings))
    data.load()
    data.combine()
    data.save()


class Tests:
    def __init__(self) -> None:
        self._data = coverage.CoverageData(str(WORK / "coverage/data"))
        self._data.read()
        self._seconds, self._failed = dict[str, float](), set[str]()
        for line in (WORK / "coverage/log").read_text().splitlines():
            match line.split(maxsplit=2):
                case [seconds, "call", test] if seconds.endswith("s"):
                    self._seconds[test] = float(seconds[:-1]) + 0.1
                    self._failed.discard(test)
                case ["FAILED" | "ERROR", *_]:  # it would seem to kill every mutant
                    self._failed.add(line.split(maxsplit=1)[1].partition(" - ")[0])

    def for_mutant(self, mutant: Mutant) -> list[str]:
        """Returns the quick tests of these folders, and then others, as far as the time allows."""
        by_line = self._data.contexts_by_lineno(str(WORK / "traced" / mutant.path))
        usable = self._seconds.keys() - self._failed
        quick = {t for t in usable if t.startswith(OWN_TESTS) and self._seconds[t] < QUICK_SECONDS}
        if mutant.is_in_a_function:
            reaching = usable & set(by_line.get(mutant.line, ()))
            quick &= reaching
        else:  # it runs on import, so coverage cannot say which tests rest on it
            reaching = usable & set().union(*by_line.values())
        topic = mutant.path.stem[:TOPIC_LETTERS]

        def rank(test: str) -> tuple[bool, float, str]:
            return topic not in test, self._seconds[test], test

        others, room = [], float(TEST_SECONDS)
        for test in sorted(reaching - quick, key=rank):
            if room > 0:
                others.append(test)
                room -= self._seconds[test]
        return sorted(quick, key=rank) + others


def survivors(mutants: list[Mutant]) -> Iterator[Mutant]:
    tests, copies, cores = Tests(), queue.SimpleQueue[Path](), os.cpu_count() or 1
    for number in range(cores):
        copies.put(fresh_copy(str(number)))

    def survives(mutant: Mutant, chosen: list[str]) -> bool:
        copy = copies.get()
        (copy / mutant.path).write_text(mutant.code())
        code = run_tests(copy, "-x", *chosen, seconds=HANG_SECONDS) if chosen else 0
        if "ERROR: not found" in (log := (copy / "log").read_text() if chosen else ""):
            sys.exit(f"the tests have changed, so trace them again:\n{log}")
        (copy / mutant.path).write_text(mutant.path.read_text())
        copies.put(copy)
        return code == 0

    with ThreadPoolExecutor(cores) as pool:
        outcomes = pool.map(survives, mutants, list(map(tests.for_mutant, mutants)))
        yield from (mutant for mutant, lives in zip(mutants, outcomes, strict=True) if lives)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    trace(["-m", "not slow"])
    alive = 0
    for mutant in survivors(sample(options.count, options.seed)):
        alive += 1
        print(mutant, flush=True)
    print(f"{options.count - alive} of {options.count} mutants were killed")


if __name__ == "__main__":
    main()
