"""Maps a function over items on threads, processes or a cluster. The results are the same.

The pools are those of `concurrent.futures`. This adds two things that `Executor.map` lacks. It
keeps few chunks in flight: `map` submits all at once, which for a sweep of a billion cases holds
450 MB of futures. And it ends the workers on Ctrl-C in 0.1 s, leaving no scratch file, where
`shutdown` would wait for chunks that may be minutes of video.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, NoReturn, TypeVar

from lander_cli.errors import LanderError, Terminated
from lander_cli.files import PathLike
from lander_cli.numerics.jit import count_steps
from lander_cli.workers import children

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # told how much is done, and of how much
# A function that submits (function, items) and returns one that waits for the results; and how
# many chunks run at once.
Pool = tuple[Callable[..., Any], int]

# Starting a worker takes about a second, so by default each must have at least this many steps.
_STEPS_WORTH_A_WORKER = 500_000
_MOST_IN_A_CHUNK = 50
_MOST_ON_WINDOWS = 61  # processes; Python refuses a larger pool there
# Python runs a signal's handler between bytecodes. A signal that comes just before a process blocks
# therefore does nothing until another wakes it, so SIGTERM is sent until it has worked.
_SECONDS_BETWEEN_SIGNALS = 0.5


def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    jobs: int | None,
    progress: Progress | None = None,
    steps_each: int = 1000,
    scheduler: str | None = None,
    threads: bool = False,
    files: Callable[[T], Iterable[PathLike]] = lambda _: (),
) -> Generator[R, None, None]:
    """Yield `function(item)` for each item, in order.

    `jobs=None` picks a number that suits the work.

    `steps_each` is about how much simulating an item takes, which decides whether to compile.
    `threads` is for a function that spends its time without the GIL. `files` lists the files
    that an item depends on, which a cluster's workers must see as this machine does.
    """
    steps = len(items) * steps_each
    if jobs is None:
        jobs = max(1, min(cores(), steps // _STEPS_WORTH_A_WORKER))
    if jobs < 1:
        raise LanderError(f"cannot be {jobs}", "--jobs", "Give 1 or more.")
    jobs = min(jobs, len(items))
    if scheduler is not None:
        from lander_cli.workers.cluster import cluster_pool

        results = _pooled(cluster_pool(scheduler, steps, files), function, items, steps_each)
    elif jobs > 1:
        if not threads:
            _require_picklable(function)
        pool = _thread_pool(jobs) if threads else _process_pool(jobs, steps)
        results = _pooled(pool, function, items, steps_each)
    else:
        count_steps(steps)
        results = (function(item) for item in items)
    with closing(results):
        for done, result in enumerate(results, 1):
            if progress:
                progress(done, len(items))
            yield result


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _require_picklable(function: object) -> None:
    import pickle

    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        remedy = "Use one job, or define the pilot at the top level of a module."
        raise LanderError(f"cannot send the work to a process ({error})", "jobs", remedy) from None


def _pooled(
    pool: AbstractContextManager[Pool],
    function: Callable[[T], R],
    items: Sequence[T],
    steps_each: int,
) -> Generator[R, None, None]:
    with pool as (submit, width):
        fitting = _STEPS_WORTH_A_WORKER // max(steps_each, 1)
        size = max(1, min(_MOST_IN_A_CHUNK, len(items) // (8 * width), fitting))
        waiting: deque[Any] = deque()
        for start in range(0, len(items), size):
            waiting.append(submit(function, items[start : start + size]))
            if len(waiting) >= 4 * width:  # so that finished results never pile up
                yield from waiting.popleft()()
        while waiting:
            yield from waiting.popleft()()


@contextmanager
def _thread_pool(jobs: int) -> Iterator[Pool]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        yield lambda function, items: pool.submit(list, map(function, items)).result, jobs
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _process_pool(jobs: int, steps: int) -> Iterator[Pool]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    jobs = min(jobs, _MOST_ON_WINDOWS) if os.name == "nt" else jobs
    others = set(multiprocessing.active_children())
    # Spawned, because forking a process that has threads (pyarrow's) can deadlock.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), start_worker, (steps,))
    try:
        yield lambda function, items: pool.submit(_chunk, function, items).result, jobs
    except BrokenProcessPool:
        raise LanderError(
            "a worker process died",
            remedy='Try fewer --jobs. In a script, call lander under `if __name__ == "__main__":`.',
        ) from None
    finally:
        workers = set(multiprocessing.active_children()) - others
        while workers := {worker for worker in workers if worker.is_alive()}:
            for worker in workers:
                worker.terminate()
            worker.join(_SECONDS_BETWEEN_SIGNALS)
        pool.shutdown(cancel_futures=True)


def _chunk(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    with worker_task():
        return list(map(function, items))


@contextmanager
def worker_task() -> Iterator[None]:
    """While at work, unwind on SIGTERM so that no scratch file stays behind. Then leave at once."""
    signal.signal(signal.SIGTERM, _unwind)
    try:
        yield
    except Terminated:
        _leave()
    finally:
        signal.signal(signal.SIGTERM, _leave)


def _unwind(*_: object) -> None:
    if not Terminated.received:  # a repeated signal must not cut the tidying short
        Terminated.handle()


def _leave(*_: object) -> NoReturn:
    children.kill_all()  # an engine is kept from one chunk to the next
    os._exit(1)


def start_worker(steps: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    count_steps(steps)


def _leave_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        while True:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(_SECONDS_BETWEEN_SIGNALS)
