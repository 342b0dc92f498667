"""Running one task on many items, on all the cores."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from hygiene.model import InputError

CAN_FORK = sys.platform == "linux"  # macOS's own libraries may crash in a forked process
_MOST_WORKERS = 16

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_task: Callable[[Any], Any]  # set in each worker


def count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def outcomes(
    task: Callable[[Item], Outcome], items: Sequence[Item], meanwhile: Callable[[], object], in_parallel: bool = True
) -> Iterator[tuple[Item, Outcome]]:
    """Each item with its outcome, as they finish. The parent calls `meanwhile` while the workers run.

    With `CAN_FORK`, the workers inherit the task and all that it refers to. Otherwise it must be fit to pickle.
    """
    workers = min(count(), len(items), _MOST_WORKERS)
    if workers < 2 or not in_parallel:
        meanwhile()
        yield from ((item, task(item)) for item in items)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    gc.freeze()  # or each sweep would touch, and so copy, the pages that the processes share
    context = multiprocessing.get_context("fork" if CAN_FORK else None)
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(task,))
    try:
        submitted = {pool.submit(_run, item): item for item in items}
        meanwhile()
        yield from ((submitted[future], future.result()) for future in as_completed(submitted))
    except BaseException as error:
        for worker in multiprocessing.active_children():
            worker.terminate()
        if isinstance(error, BrokenExecutor):
            raise InputError("A worker was killed, perhaps for want of memory. Replay fewer files at once.") from None
        raise
    finally:
        pool.shutdown()


def _start_worker(task: Callable[[Any], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us, so Ctrl-C prints no traceback
    gc.set_threshold(50_000)


def _run(item: Any) -> Any:
    return _task(item)
