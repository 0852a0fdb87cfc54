"""Paths, messages and runners that many tests share."""

import importlib.util
import json
import os
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path
from random import Random

import pytest

from tests.forking import start

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "data" / "sample.tsv"
EVERYDAY = ROOT / "data" / "everyday.tsv"
CASES = ROOT / "tests" / "cases"

SCAM = "WINNER! Claim your FREE cash prize now, call 09098790123"
CHAT = "see you at lunch, I'll bring the keys"


def read_rows(path=SAMPLE):
    return [tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()]


def write_rows(path, rows):
    path.write_text("".join(f"{label}\t{text}\n" for label, text in rows), "utf-8")
    return path


def gibberish(count, seed=0):
    dice = Random(seed)
    return ["".join(dice.choices("abcdefghijklm ", k=40)) for _ in range(count)]


def mail(body=CHAT, subject="hello", headers="", sender="a@example.org"):
    return f"From: {sender}\nSubject: {subject}\n{headers}\n{body}\n".encode()


def mbox(*mails):
    return b"".join(b"From a@example.org Mon Jan  1 00:00:00 2024\n" + m + b"\n" for m in mails)


def limit(kind, most):
    """A `preexec_fn` that sets a resource limit."""
    return lambda: resource.setrlimit(kind, (most, most))


cap_memory = limit(resource.RLIMIT_DATA, 600 << 20)


def breaking(target, action):
    """An environment in which calling `target` runs that statement instead."""
    module, _, name = target.rpartition(".")
    return running_first(
        f"import os, signal, {module}\nreal = {target}\n"
        f"def fail(*args, **kwargs): {action}\n{module}.{name} = fail"
    )


def with_settings(module, **constants):
    """An environment in which that module's constants are those."""
    lines = (f"{module}.{name} = {value}" for name, value in constants.items())
    return running_first("\n".join([f"import {module}", *lines]))


def running_first(code):
    """An environment in which each Python process begins with that."""
    Path("sitecustomize.py").write_text(f"{code}\n")
    return {"PYTHONPATH": "."}


def until(condition, seconds=30):
    """Waits for something that must happen. It does not measure how soon."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return found


def lacking(what):
    """Skips the test on a user's machine, and fails it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or lacking(f"{name} is not installed")


def needs(*names):
    """For the programs that a test starts indirectly, or only after others."""
    for name in names:
        program(name)


def library(name):
    return (
        importlib.import_module(name)
        if importlib.util.find_spec(name)
        else lacking(f"{name} is not installed")
    )


def doc_blocks(page, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))
    assert found
    return found


def run(*arguments, stdin=b"", code=0, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with start(*arguments, **pipes | options) as process:
        try:
            printed = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, 120)
        finally:
            process.kill()
    done = subprocess.CompletedProcess(arguments, process.returncode, *printed)
    done.out, done.err = (done.stdout or b"").decode(errors="replace"), done.stderr.decode()
    assert code in (None, done.returncode), done.err
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).out)


def run_json_lines(*arguments, **options):
    lines = run(*arguments, "--format", "json", **options).out.splitlines()
    return [json.loads(line) for line in lines]


def error_of(*arguments, **options):
    """The message of a run that must fail with one error of one or two lines."""
    done = run(*arguments, code=2, **options)
    assert done.err.count("error: ") == 1
    message = done.err[done.err.index("error: ") :]
    assert len(message.splitlines()) <= 2
    assert "unexpected" not in message
    return message
