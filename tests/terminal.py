"""A command in a real pseudo-terminal."""

import os

import pexpect
import pyte

from tests.forking import COMMAND


class Terminal:
    def __init__(self, *arguments):
        command, *options = [*COMMAND, *map(str, arguments)]
        env = os.environ | {"TERM": "xterm"}
        self.child = pexpect.spawn(command, options, env=env, encoding="utf-8", timeout=60)
        self.child.delaybeforesend = None

    def card(self):
        """What the screen shows of the next question."""
        self.child.expect_exact("quit  > ")
        screen = pyte.Screen(80, 60)
        pyte.Stream(screen).feed(self.child.before)
        lines = [line.strip() for line in screen.display if line.strip()]
        return lines[max(at for at, line in enumerate(lines) if "──" in line) :]

    def answer(self, key):
        """Returns the text that was asked about. `key` may be a function of it."""
        text = " ".join(self.card()[1:-1])
        self.child.send(key(text) if callable(key) else key)
        return text

    def end(self):
        rest = self.child.read()
        self.child.close()
        return self.child.exitstatus, rest
