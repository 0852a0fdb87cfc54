"""A private copy of Debian 13's unpacked packages, in which their programs run under chroot."""

import contextlib
import os
import stat
import subprocess
import tempfile
from pathlib import Path

from tests.support import ROOT, lacking, program

UNPACKED = ROOT / "build/debian13"
USERS = {"root": 0, "mail": 8, "dovecot": 901, "dovenull": 902, "vmail": 903, "spamlogit": 904}
DEVICES = {"null": 3, "zero": 5, "random": 8, "urandom": 9}


class Debian13:
    def __init__(self, root):
        self.root = root

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def write(self, inside, text):
        """The copy's files are hard links, so none may be written in place."""
        path = self.path(inside)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text)

    def command(self, *arguments):
        return [program("chroot"), self.root, "env", "-i", "PATH=/usr/bin:/usr/sbin", *arguments]

    def run(self, *arguments):
        done = subprocess.run(self.command(*arguments), stdout=subprocess.PIPE, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout


@contextlib.contextmanager
def debian13():
    if not UNPACKED.is_dir() or os.geteuid() != 0:
        lacking("Debian 13 is not at hand; run `make test-neighbours` as root")
    with tempfile.TemporaryDirectory(dir=UNPACKED.parent) as name:
        subprocess.run([program("cp"), "-al", f"{UNPACKED}/.", name], check=True)
        system = Debian13(Path(name))
        for folder in "dev", "run", "tmp", "var/log", "var/spool":
            system.path(folder).mkdir(parents=True, exist_ok=True)
        system.path("tmp").chmod(0o1777)
        for device, minor in DEVICES.items():
            os.mknod(system.path(f"dev/{device}"), stat.S_IFCHR, os.makedev(1, minor))
            system.path(f"dev/{device}").chmod(0o666)
        system.write("etc/passwd", "".join(f"{n}:x:{i}:{i}::/:/bin/sh\n" for n, i in USERS.items()))
        system.write("etc/group", "".join(f"{n}:x:{i}:\n" for n, i in USERS.items()))
        system.write("etc/hosts", "127.0.0.1 localhost\n")
        yield system
