"""Maps a function over items on threads, processes or a cluster. The results are the same.

It keeps few chunks in flight. `Executor.map` submits all at once, which for a sweep of a billion
cases holds 450 MB of futures.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import copy_context
from functools import partial
from time import perf_counter
from typing import Any, TypeVar
from uuid import uuid4

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.machine import cores, here
from lander_cli.numerics.jit import Job

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # told how much is done, and of how much
# A function that submits (function, chunk) and returns one that waits for the results; and how
# many chunks run at once.
Pool = tuple[Callable[..., Any], int]

_START_SECONDS = 0.6  # before a worker process begins its first item
_LEAST_FOR_AN_ITEM = 0.002  # seconds, which opening a flight takes
_SECONDS_TO_TELL = 0.25  # of work in this process, from which the time for the rest is judged
_jobs: dict[int, Job] = {}  # in a worker, the one that it is on


def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    jobs: int | None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    threads: bool = False,
    files: Callable[[T], Iterable[PathLike]] = lambda _: (),
    finish: Callable[[], None] | None = None,
    alike: bool = False,
    most_in_a_chunk: int = 50,
) -> Generator[R, None, None]:
    """Yield `function(item)` for each item, in order.

    With `jobs=None` this process starts on them, and hands the rest to workers if that will pay.

    `threads` is for a function that spends its time without the GIL. `files` lists the files
    that an item depends on, which a cluster's workers must see as this machine does. Another
    process calls `finish` after its last item, so that an engine's exit is not overlooked.
    `alike` says that any item is a fair sample of the work, which decides whether to compile.
    """
    if jobs is not None and jobs < 1:
        raise LanderError(f"cannot be {jobs}", "--jobs", "Give 1 or more.")

    def results() -> Generator[R, None, None]:
        width, first = min(jobs or cores(), len(items)) or 1, 0
        pool: AbstractContextManager[Pool]
        if scheduler is not None:
            from lander_cli.workers.cluster import cluster_pool

            pool = cluster_pool(scheduler, files, finish)
        elif threads and width > 1:
            pool = _thread_pool(width)
        else:
            surely = (
                workers_for(len(items) * here(_LEAST_FOR_AN_ITEM), width) if jobs is None else width
            )
            if width == 1 or surely < width:
                first, width = yield from _begun_here(function, items, Job(width, alike))
            if first == len(items):
                return
            _require_picklable(function)
            pool = _process_pool(width, finish)
        yield from _pooled(pool, function, items[first:], alike, most_in_a_chunk)

    with closing(results()) as ordered:
        for done, result in enumerate(ordered, 1):
            if progress:
                progress(done, len(items))
            yield result


def workers_for(seconds: float, most: int) -> int:
    """Return how many processes should share work that would take one this long."""
    start = here(_START_SECONDS)
    return min(most, int(seconds / start)) if seconds > 2.5 * start else 1


def _begun_here(
    function: Callable[[T], R], items: Sequence[T], job: Job
) -> Generator[R, None, tuple[int, int]]:
    """Yield results until workers would pay. Return how many it did, and how many workers."""
    clock = [0.0]
    for done, item in enumerate(items, 1):
        left, start = len(items) - done, perf_counter()
        with job.item(left):
            result = function(item)
        if job.workers > 1:
            clock.append(clock[-1] + perf_counter() - start)
        yield result
        if done > 1 and clock[-1] > _SECONDS_TO_TELL:
            # The first items are slowed by imports, and may be the only ones to be interpreted.
            each = (clock[done] - clock[half := (done + 1) // 2]) / (done - half)
            if (width := workers_for(each * left, min(job.workers, left))) > 1:
                return done, width
    return len(items), 1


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
    alike: bool,
    most_in_a_chunk: int,
) -> Generator[R, None, None]:
    with pool as (submit, width):
        waiting: deque[Any] = deque()
        name, start = uuid4().int, 0
        while left := len(items) - start:
            # Chunks shrink towards the end, so that the workers finish together.
            chunk = items[start : start + max(1, min(most_in_a_chunk, left // (8 * width)))]
            waiting.append(submit(partial(_each, function, name, Job(width, alike), left), chunk))
            start += len(chunk)
            if len(waiting) >= 4 * width:  # so that finished results never pile up
                yield from waiting.popleft()()
        while waiting:
            yield from waiting.popleft()()


@contextmanager
def _thread_pool(jobs: int) -> Iterator[Pool]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        yield lambda work, chunk: pool.submit(copy_context().run, work, chunk).result, jobs
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _process_pool(jobs: int, finish: Callable[[], None] | None) -> Iterator[Pool]:
    from lander_cli.workers.pool import ProcessPool, WorkerLost

    with ProcessPool(jobs) as pool:
        try:
            yield lambda *work: partial(pool.result, pool.submit(*work)), pool.size
            if finish:
                pool.everywhere(finish)
        except WorkerLost:
            remedy = (
                'Try fewer --jobs. In a script, call lander under `if __name__ == "__main__":`.'
            )
            raise LanderError("a worker process died", remedy=remedy) from None


def _each(
    function: Callable[[T], R], name: int, new: Job, left: int, chunk: Sequence[T]
) -> list[R]:
    """Work on a chunk, whose first item is one of `left`."""
    if (job := _jobs.get(name)) is None:
        _jobs.clear()
        job = _jobs[name] = new
    results = []
    for done, item in enumerate(chunk, 1):
        with job.item(left - done):
            results.append(function(item))
    return results
