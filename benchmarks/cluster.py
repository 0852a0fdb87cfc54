"""A Dask cluster on loopback, and what a step of the solver costs on it."""

import contextlib
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import workloads
from benchmarks.timing import OURS, run
from spamlogit.solver.row_block import BlockStore
from spamlogit.training.presence import PresenceBuilder
from spamlogit.training.stores.cluster import cluster_store
from spamlogit.training.stores.local import LocalStore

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


def loopback_bytes() -> int:
    import psutil  # it comes with Dask

    return int(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)


def stage_cells(texts: list[str], store: BlockStore) -> list[str]:
    """The time and traffic of finding the features, and of one step: X·v and then Xᵀ·u."""

    def measured(work: Callable[[], object]) -> tuple[float, float]:
        start, sent = time.perf_counter(), loopback_bytes()
        work()
        return time.perf_counter() - start, (loopback_bytes() - sent) / 1e6

    def vectorise() -> None:
        builder = PresenceBuilder(store, jobs=2)
        builder.add_texts(texts, lengths)
        found.append(builder.result(tol=1e-3))

    lengths, found = np.array(list(map(len, texts)), np.uint16), []
    vectorising = measured(vectorise)
    matrix = replace(found[0].matrix, jobs=2)
    vector = np.ones(matrix.column_count)
    steps = [measured(lambda: matrix.transposed_times(matrix.times(vector))) for _ in range(9)]
    step = map(statistics.median, zip(*steps, strict=True))
    return [f"{s:.2f} s" + f", {mb:,.0f} MB" * (mb > 0.5) for s, mb in (vectorising, step)]


def rows(root: Path) -> Iterator[list[str]]:
    with local_cluster(Path.cwd(), workers=2) as cluster:
        for count in 100_000, 1_000_000:
            table = list(workloads.generated(root, count))
            workloads.write_table(table, "spread")
            texts, train = [text for _, text in table], f"{OURS} train spread.tsv -m spread.joblib"
            cells = stage_cells(texts, LocalStore.for_rows(count))
            yield [f"{count:,}", "Two threads", *cells, f"{run(train).seconds:.0f} s"]
            with cluster_store(cluster.address) as store, warnings.catch_warnings(action="ignore"):
                cells = stage_cells(texts, store)
            whole = run(f"{train} --cluster {cluster.address}")
            yield ["", "Two workers", *cells, f"{whole.seconds:.0f} s"]
