"""The code has the shape that ARCHITECTURE.md gives it."""

import ast
import re

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "spamlogit"
MODULES = sorted(PACKAGE.glob("*/**/*.py"))
# From the top down, as the page's table has them.
FOLDERS = re.findall(r"(?m)^\| `(\w+)/` \|", (ROOT / "ARCHITECTURE.md").read_text())
ONLY_IN = {"typer": "cli", "rich": "report", "matplotlib": "report", "plotille": "report"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def folder_of(path):
    return path.relative_to(PACKAGE).parts[0]


def test_the_page_lists_every_folder_and_little_lies_loose():
    assert set(FOLDERS) == set(map(folder_of, MODULES))
    assert {path.stem for path in PACKAGE.glob("*.py")} == {
        "__init__",
        "__main__",
        "api",
        "estimator",
    }


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_point_only_downwards(folder):
    allowed = {"__version__", *FOLDERS[FOLDERS.index(folder) :]}
    for path in (path for path in MODULES if folder_of(path) == folder):
        for name in imported_by(path):
            top, second = [*name.split("."), ""][:2]
            assert top != "spamlogit" or second in allowed, f"{path} imports {name}"
            assert ONLY_IN.get(top, folder) == folder, f"{path} imports {name}"
