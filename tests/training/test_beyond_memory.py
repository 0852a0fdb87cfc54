"""Training with budgets so small that nearly everything lies on disk."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.forking import COMMAND
from tests.serve.running import until
from tests.support import SAMPLE, error_of, limit, run
from tests.training.budgets import MANY_BLOCKS, NO_ROOM, with_settings


@pytest.fixture
def scratch():
    Path("scratch").mkdir()
    return Path("scratch").resolve()


def on_disk(scratch):
    return with_settings(MANY_BLOCKS | NO_ROOM) | {"TMPDIR": str(scratch)}


@pytest.mark.parametrize("solver", ["newton", "gd"])
def test_the_model_is_the_same_from_disk(scratch, solver):
    run("train", SAMPLE, "--solver", solver, "-m", "memory", env=with_settings(MANY_BLOCKS))
    run("train", SAMPLE, "--solver", solver, "-m", "disk", env=on_disk(scratch))
    assert Path("disk").read_bytes() == Path("memory").read_bytes()
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("room", [1_000, 100_000], ids=["for texts", "for features"])
def test_a_full_disk_is_named_and_keeps_the_old_model(scratch, saved, room):
    before = saved.read_bytes()
    full = limit(resource.RLIMIT_FSIZE, room)
    cause = error_of("train", SAMPLE, "-C", 5, env=on_disk(scratch), preexec_fn=full)
    assert f"scratch file in {scratch}" in cause
    assert "TMPDIR" in cause
    assert saved.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="it looks in /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_scratch_files_are_private_and_go_with_the_process(scratch, number):
    command, env = [*COMMAND, "train", "-q", SAMPLE, "--spam", "-"], os.environ | on_disk(scratch)
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env) as process:
        files = Path(f"/proc/{process.pid}/fd")

        def nameless():  # Python first tries the folder with a file that has a name
            targets = {file: file.resolve() for file in files.iterdir()}
            return [f for f, to in targets.items() if to.parent == scratch and "deleted" in to.name]

        assert {f.stat().st_mode & 0o077 for f in until(nameless)} == {0}
        assert not any(scratch.iterdir())
        process.send_signal(number)
        assert process.wait(60) in (130, -number)
    assert not any(scratch.iterdir())


def test_it_needs_no_call_that_windows_lacks(scratch):
    env = on_disk(scratch)
    with open("sitecustomize.py", "a") as file:
        file.write("\nimport mmap, os\ndel os.fork, os.pread, os.pwrite\n")
        file.write("del mmap.MAP_SHARED, mmap.MAP_POPULATE, mmap.PROT_READ\n")
    assert "295 messages" in run("train", SAMPLE, env=env).out
