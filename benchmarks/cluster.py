"""A Dask cluster on loopback, and what a step of the solver costs on it."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DASK = Path(sys.executable).with_name("dask")
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]


@contextlib.contextmanager
def local_cluster(folder: Path, *, workers: int) -> Iterator[Cluster]:
    """Each worker is one process with one thread. Its files and logs go in the folder."""
    from distributed import Client

    with contextlib.ExitStack() as stack:
        log, card = stack.enter_context((folder / "dask.log").open("w")), folder / "scheduler.json"

        def start(*arguments: object) -> subprocess.Popen[bytes]:
            command = [DASK, *map(str, arguments), *ON_LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=log, cwd=folder))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", 0, "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert scheduler.poll() is None, (folder / "dask.log").read_text()
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        options = "--nthreads", 1, "--no-nanny", "--local-directory", folder
        started = [start("worker", address, *options) for _ in range(workers)]
        with Client(address, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=100)
        yield Cluster(address, scheduler, started)
