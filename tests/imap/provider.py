"""Stands before Dovecot on loopback, and answers as some provider is known to."""

import contextlib
import re
import socket

from tests.imap.relay import Relay


class Provider(Relay):
    """`refusals` has an answer by a command's pattern, and `edits` a new text by a reply's."""

    def __init__(self, port):
        self.refusals, self.edits = {}, {}
        self.needs_first = None  # a command, without which no folder is opened
        super().__init__(port)

    def _pump(self, source, sink, is_from_client):
        seen = b""
        with contextlib.suppress(OSError), source.makefile("rb") as lines:
            for line in lines:
                if is_from_client:
                    self.sent, seen = self.sent + line, seen + line
                    if answer := self._refusal_of(line, seen):
                        source.sendall(line.split()[0] + b" " + answer + b"\r\n")
                        continue
                for pattern, new in {} if is_from_client else self.edits.items():
                    line = re.sub(pattern, new, line)
                sink.sendall(line)
            sink.shutdown(socket.SHUT_WR)

    def _refusal_of(self, line, seen):
        if self.needs_first and self.needs_first not in seen and b" EXAMINE " in line:
            return b"NO EXAMINE Unsafe Login"
        return next((a for pattern, a in self.refusals.items() if re.search(pattern, line)), None)
