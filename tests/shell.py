"""A shell in a home folder that has spamlogit installed. It can follow a transcript in the docs."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.forking import COMMAND
from tests.support import until

NUMBER = r"\d+\.\d+"


class Shell:
    def __init__(self):
        command = Path(".local/bin/spamlogit").resolve()
        command.parent.mkdir(parents=True)
        command.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        command.chmod(0o755)
        self.env = os.environ | {"PATH": f"{command.parent}:{os.environ['PATH']}"}
        self._jobs = []

    def __call__(self, script):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run(["sh", "-ec", script], env=self.env, check=True, **streams).stdout

    def follow(self, transcript):
        """`...` stands for anything, and a number may be a little off. Returns the last output."""
        for step in re.split(r"(?m)^\$ ", transcript)[1:]:
            command, _, shown = step.partition("\n")
            if command.startswith("export "):
                self.env.update([command.removeprefix("export ").split("=", 1)])
                continue
            pattern = r"\s+".join(
                f"({NUMBER})".join(map(re.escape, re.split(NUMBER, word))) for word in shown.split()
            )
            pattern = re.compile(r"(?s)\s*" + pattern.replace(r"\.\.\.", ".*?") + r"\s*")
            printed = self._start(command, pattern) if command.endswith(" &") else self(command)
            assert (real := pattern.fullmatch(printed)), (command, printed)
            numbers = list(map(float, re.findall(NUMBER, shown)))
            assert list(map(float, real.groups())) == pytest.approx(numbers, abs=0.011), printed
        return printed

    def close(self):
        for job in self._jobs:
            job.kill()
            job.wait()

    def _start(self, command, pattern):
        with (log := Path(f"job-{len(self._jobs)}.log")).open("w") as file:
            script = f"exec {command.removesuffix('&')}"
            job = subprocess.Popen(["sh", "-c", script], env=self.env, stdout=file, stderr=file)
        self._jobs.append(job)
        until(lambda: pattern.fullmatch(log.read_text()) or job.poll() is not None)
        return log.read_text()
