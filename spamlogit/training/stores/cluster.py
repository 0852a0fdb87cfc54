"""Blocks on the workers of a Dask cluster.

Each block is the result of a task whose texts the scheduler keeps, so Dask itself makes a lost
one again.
"""

import concurrent.futures
import contextlib
import itertools
import operator
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.needs import import_extra
from spamlogit.solver.row_block import Argument, Result, RowBlock

CONNECT_SECONDS = 3
SECONDS_WITHOUT_WORKERS = 30  # in mid-fit, where one may be starting again
TASKS_AT_A_TIME = 64  # their arguments and results are in memory here


@contextlib.contextmanager
def cluster_store(address: str) -> Iterator["ClusterStore"]:
    asked = parameter("cluster", address)
    distributed = import_extra("distributed", extra="cluster", purpose=parameter("cluster"))
    if not address.strip():  # Dask would start a cluster of its own
        raise SpamlogitError(f"{parameter('cluster')} is empty; give the scheduler's HOST:PORT")
    if (client := _connect(distributed, address)) is None:
        raise SpamlogitError(
            f"{asked}: cannot reach a Dask scheduler there; start one with `dask scheduler`"
        )
    try:
        cluster = _Cluster(client, asked)
        cluster.check_workers()
        yield ClusterStore(cluster)
    finally:
        with contextlib.suppress(Exception):
            client.close(timeout=CONNECT_SECONDS)


def _connect(distributed: Any, address: str) -> Any:
    """On a thread: Dask waits for ever on a port that accepts a connection and says nothing."""
    clients = []

    def connect() -> None:
        with contextlib.suppress(Exception):  # whatever else answers there can cause anything
            clients.append(
                distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            )

    thread = threading.Thread(target=connect, daemon=True)
    thread.start()
    thread.join(CONNECT_SECONDS + 2)
    return clients[0] if clients else None


class _Cluster:
    def __init__(self, client: Any, asked: str) -> None:
        self.client, self._asked = client, asked
        self._gatherer = concurrent.futures.ThreadPoolExecutor(1)

    def check_workers(self) -> None:
        from importlib import metadata

        try:
            self.client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except Exception as error:
            cause = "the cluster has no workers; start some with `dask worker`"
            raise SpamlogitError(f"{self._asked}: {cause}") from error
        versions = self.client.run(metadata.version, "spamlogit", on_error="return")
        for worker, version in versions.items():
            if version != (ours := metadata.version("spamlogit")):
                raise SpamlogitError(
                    f"{self._asked}: install spamlogit {ours} on the worker {worker}"
                )

    def run(self, work: Callable[..., Any], *columns: Iterable[Any]) -> Iterator[list[Any]]:
        """Yields the tasks in waves. The columns hold their arguments."""
        rows = zip(*columns, strict=True)
        while wave := list(itertools.islice(rows, TASKS_AT_A_TIME)):
            with self._naming_failures():
                tasks = self.client.map(work, *zip(*wave, strict=True), pure=False)
            yield tasks

    def results(self, tasks: list[Any]) -> list[Any]:
        """On a thread: Dask waits for ever for results whose last worker has died."""
        last_worker_seen = time.monotonic()
        gathering = self._gatherer.submit(self.client.gather, tasks)
        with self._naming_failures():
            while not concurrent.futures.wait([gathering], timeout=1).done:
                if self.client.nthreads():
                    last_worker_seen = time.monotonic()
                elif time.monotonic() - last_worker_seen > SECONDS_WITHOUT_WORKERS:
                    raise SpamlogitError(f"{self._asked}: every worker has gone; start some again")
            return list(gathering.result())

    @contextlib.contextmanager
    def _naming_failures(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            cause = "the same task killed several workers; give them more memory"
            raise SpamlogitError(f"{self._asked}: {cause}") from error
        except Exception as error:
            is_cut_off = isinstance(error, OSError | concurrent.futures.CancelledError)
            if is_cut_off or self.client.status != "running":
                raise SpamlogitError(
                    f"{self._asked}: lost the connection to the scheduler"
                ) from error
            raise


class ClusterStore:
    def __init__(self, cluster: _Cluster) -> None:
        self._cluster = cluster
        self._blocks: list[Any] = []  # each a future of (block, what came with it)

    def another(self) -> "ClusterStore":
        return ClusterStore(self._cluster)

    def fill(
        self,
        make: Callable[[Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        return self._keep(self._cluster.run(make, arguments))

    def map(
        self,
        work: Callable[[RowBlock, Argument], Result],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        for tasks in self._on_blocks(work, arguments):
            yield from self._cluster.results(tasks)

    def derive(
        self,
        make: Callable[[RowBlock, Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> tuple["ClusterStore", Iterator[Result]]:
        derived = self.another()
        return derived, derived._keep(self._on_blocks(make, arguments))

    def _on_blocks(self, work: Callable[..., Any], arguments: Iterable[Any]) -> Iterator[list[Any]]:
        return self._cluster.run(_on_block, self._blocks, [work] * len(self._blocks), arguments)

    def _keep(self, waves: Iterable[list[Any]]) -> Iterator[Any]:
        for made in waves:
            self._blocks += made
            for tasks in self._cluster.run(operator.getitem, made, [1] * len(made)):
                yield from self._cluster.results(tasks)


def _on_block(
    made: tuple[RowBlock, object], work: Callable[[RowBlock, Argument], Result], argument: Argument
) -> Result:
    return work(made[0], argument)
