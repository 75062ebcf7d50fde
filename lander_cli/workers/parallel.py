"""Maps a function over items on threads, processes or a cluster. The results are the same.

It keeps few chunks in flight. `Executor.map` submits all at once, which for a sweep of a billion
cases holds 450 MB of futures.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import Any, TypeVar

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.numerics.jit import count_steps

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # told how much is done, and of how much
# A function that submits (function, items) and returns one that waits for the results; and how
# many chunks run at once.
Pool = tuple[Callable[..., Any], int]

# Starting a worker takes about a second, so by default each must have at least this many steps.
_STEPS_WORTH_A_WORKER = 500_000
_MOST_IN_A_CHUNK = 50


def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    jobs: int | None,
    progress: Progress | None = None,
    steps_each: int = 1000,
    scheduler: str | None = None,
    threads: bool = False,
    files: Callable[[T], Iterable[PathLike]] = lambda _: (),
    finish: Callable[[], None] | None = None,
) -> Generator[R, None, None]:
    """Yield `function(item)` for each item, in order.

    `jobs=None` picks a number that suits the work.

    `steps_each` is about how much simulating an item takes, which decides whether to compile.
    `threads` is for a function that spends its time without the GIL. `files` lists the files
    that an item depends on, which a cluster's workers must see as this machine does. Another
    process calls `finish` after its last item, so that an engine's exit is not overlooked.
    """
    steps = len(items) * steps_each
    if jobs is None:
        jobs = max(1, min(cores(), steps // _STEPS_WORTH_A_WORKER))
    if jobs < 1:
        raise LanderError(f"cannot be {jobs}", "--jobs", "Give 1 or more.")
    jobs = min(jobs, len(items))
    if scheduler is not None:
        from lander_cli.workers.cluster import cluster_pool

        results = _pooled(
            cluster_pool(scheduler, steps, files, finish), function, items, steps_each
        )
    elif jobs > 1:
        if not threads:
            _require_picklable(function)
        pool = _thread_pool(jobs) if threads else _process_pool(jobs, steps, finish)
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
def _process_pool(jobs: int, steps: int, finish: Callable[[], None] | None) -> Iterator[Pool]:
    from lander_cli.workers.pool import ProcessPool, WorkerLost

    with ProcessPool(jobs, steps) as pool:
        try:
            yield lambda *work: partial(pool.result, pool.submit(_each, *work)), pool.size
            if finish:
                pool.everywhere(finish)
        except WorkerLost:
            remedy = (
                'Try fewer --jobs. In a script, call lander under `if __name__ == "__main__":`.'
            )
            raise LanderError("a worker process died", remedy=remedy) from None


def _each(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list(map(function, items))
