"""Starts the command by forking an interpreter that has done its imports already.

Two thirds of a usual command is start-up. The fork is a process of its own, and a child of the
test, so its streams, signals and exit code are real. The guides' tests start a new interpreter.
"""

import ctypes
import functools
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

COMMAND = [sys.executable, "-m", "spamlogit"]
LIBRARIES = "matplotlib.backends.backend_agg", "matplotlib.figure", "openpyxl", "scipy.optimize"
PR_SET_CHILD_SUBREAPER = 36
_asking = threading.Lock()


def start(*arguments, env=(), **options):
    """Like `subprocess.Popen` of the command. `env` adds to this process's own."""
    env = dict(env)
    # Limits and the interpreter's own settings have to be there before it starts.
    needs_new_interpreter = (
        sys.platform != "linux"
        or options.get("preexec_fn")
        or any(name.startswith("PYTHON") and name != "PYTHONPATH" for name in env)
    )
    kind = subprocess.Popen if needs_new_interpreter else _Forked
    return kind([*COMMAND, *map(str, arguments)], env=os.environ | env, **options)


class _Forked(subprocess.Popen):
    def _execute_child(self, command, _program, _preexec, _close, _keep, cwd, env, *more):
        pipes = more[3:9]  # the child's and the parent's end of each stream
        child_ends = pipes[0], pipes[3], pipes[5]
        streams = [own if end == -1 else end for own, end in enumerate(child_ends)]
        request = json.dumps([command[len(COMMAND) :], os.path.abspath(cwd or "."), env])
        with _asking:
            # The fork is left an orphan, and this makes it a child of this process.
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
            forker, _ = _preloaded(env.get("LD_PRELOAD", ""))
            socket.send_fds(forker, [request.encode()], streams)
            self.pid, self._child_created = int(forker.recv(20)), True
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 0)
        self._close_pipe_fds(*pipes)


@functools.cache
def _preloaded(libraries):
    """A socket to the interpreter that forks, and its process. It ends when the socket closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "LD_PRELOAD": libraries}
    with theirs:
        command = [sys.executable, "-P", __file__]
        return ours, subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, env=env)


def _fork_on_request():
    import spamlogit

    own = [module.name for module in pkgutil.walk_packages(spamlogit.__path__, "spamlogit.")]
    for name in *LIBRARIES, *own:
        if name != "spamlogit.__main__":
            importlib.import_module(name)
    sys.modules["spamlogit.cli.app"].build_app([])  # typer imports more as it builds a command
    gc.freeze()
    tests = socket.socket(fileno=os.dup(0))
    while (received := socket.recv_fds(tests, 1 << 20, 3))[0]:
        request, streams, *_ = received
        pid_out, pid_in = os.pipe()
        if (middle := os.fork()) == 0:
            if pid := os.fork():
                os.write(pid_in, str(pid).encode())
                os._exit(0)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            for number in tests.detach(), pid_out, pid_in, *streams:
                os.close(number)
            _become_command(*json.loads(request))
        os.waitpid(middle, 0)
        pid = os.read(pid_out, 20)
        for number in pid_out, pid_in, *streams:
            os.close(number)
        tests.send(pid)


def _become_command(arguments, folder, env):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["spamlogit", *arguments]
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.modules["tempfile"].tempdir = None  # it has read TMPDIR already
    if more_path := env.get("PYTHONPATH"):
        sys.path.insert(0, os.path.abspath(more_path))
        # What it replaces must be replaced before any other module has taken it.
        for name in [name for name in sys.modules if name.startswith("spamlogit")]:
            del sys.modules[name]
        if Path(more_path, "sitecustomize.py").exists():
            runpy.run_path(str(Path(more_path, "sitecustomize.py")))
    name_for_coverage(env.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0])
    importlib.import_module("spamlogit.cli.main").main()


def name_for_coverage(test):
    """So that `make mutants` knows which tests reach a line."""
    if "COVERAGE_PROCESS_START" in os.environ:
        sys.modules["coverage"].Coverage.current().switch_context(test)


if __name__ == "__main__":
    _fork_on_request()
