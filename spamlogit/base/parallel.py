"""Work on several cores, with the results in order. NumPy and SciPy release the GIL."""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from spamlogit.base import needs

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python's share of the work leaves nothing for more threads to gain, and each costs memory.
MOST_DEFAULT_JOBS = 8
SPARE_CHILDREN = 1  # it takes over a core while another waits for its next item


def job_count(jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = jobs if jobs and jobs > 0 else min(cores or 1, MOST_DEFAULT_JOBS)
    return (
        wanted
        if wanted > 1 and needs.has_room(min(wanted, MOST_DEFAULT_JOBS) * needs.THREAD)
        else 1
    )


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """`map` on threads."""
    rest = iter(items)
    first = list(itertools.islice(rest, 2))
    items = itertools.chain(first, rest)
    if len(first) < 2 or (threads := job_count(jobs)) == 1:
        return map(work, items)
    return _on_threads(work, items, threads)


def forked_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    is_large: Callable[[Item], bool],
    jobs: int | None,
) -> Iterator[Result]:
    """`map` in child processes, for work that is mostly Python. Until an item is large, it is here.

    So is the first item: it may be the only one, and the children can share what it loads.
    """
    rest, count = iter(items), job_count(jobs)
    for number, item in enumerate(rest):
        if number and count > 1 and is_large(item):
            from spamlogit.base.child_process import Children

            with Children(work, most=count + SPARE_CHILDREN) as children:
                yield from _on_threads(children, itertools.chain([item], rest), children.most)
            return
        yield work(item)


def _on_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """It holds only a few results at a time. None waits for the next item, which may never come."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool, room = ThreadPoolExecutor(threads + 1), threading.Semaphore(threads)
    in_order = queue.SimpleQueue[Future[Result] | None]()

    def hand_out() -> None:
        for item in items:
            in_order.put(pool.submit(work, item))
            room.acquire()

    handing_out = pool.submit(hand_out)
    handing_out.add_done_callback(lambda _: in_order.put(None))
    try:
        while future := in_order.get():
            yield future.result()
            room.release()
        handing_out.result()  # raises any failure to read an item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a long fit
        room.release()
