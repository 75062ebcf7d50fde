"""Maps a function over items on worker processes. The results never depend on how many."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import expect_steps

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # told how much is done, and of how much

# Starting a worker takes about a second, so by default each must have at least this many steps.
_STEPS_WORTH_A_WORKER = 500_000
_MOST_IN_A_CHUNK = 50


def mapped(
    function: Callable[[T], R],
    items: Sequence[T],
    jobs: int | None,
    progress: Progress | None = None,
    steps_each: int = 1000,
) -> Iterator[R]:
    """The results in order. `jobs=None` uses as many cores as the work is worth.

    `steps_each` is about how much simulating an item takes, which decides whether to compile.
    """
    steps = len(items) * steps_each
    if jobs is None:
        jobs = max(1, min(_cores(), steps // _STEPS_WORTH_A_WORKER))
    if jobs < 1:
        raise LanderError(f"cannot be {jobs}", "--jobs", "Give 1 or more.")
    jobs = min(jobs, len(items))
    if jobs > 1:
        results = _on_workers(function, items, jobs, steps)
    else:
        expect_steps(steps)
        results = map(function, items)
    for done, result in enumerate(results, 1):
        if progress:
            progress(done, len(items))
        yield result


def _on_workers(
    function: Callable[[T], R], items: Sequence[T], jobs: int, steps: int
) -> Iterator[R]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    size = max(
        1,
        min(
            _MOST_IN_A_CHUNK,
            len(items) // (8 * jobs),
            _STEPS_WORTH_A_WORKER * len(items) // max(steps, 1),
        ),
    )
    others = set(multiprocessing.active_children())
    # Spawned, because forking a process that has threads (pyarrow's) can deadlock.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (steps,))
    waiting: deque[Future[list[R]]] = deque()
    try:
        for start in range(0, len(items), size):
            waiting.append(pool.submit(_chunk, function, items[start : start + size]))
            if len(waiting) >= 4 * jobs:  # so that finished results never pile up
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenProcessPool:
        raise LanderError(
            "a worker process died",
            remedy='Try fewer --jobs. In a script, call lander under `if __name__ == "__main__":`.',
        ) from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _chunk(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    # While at work, unwind on SIGTERM so that no scratch file stays behind. Then leave at once.
    signal.signal(signal.SIGTERM, _unwind)
    try:
        return list(map(function, items))
    except _Terminated:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


class _Terminated(BaseException):
    pass


def _unwind(*_: object) -> None:
    raise _Terminated


def _start_worker(steps: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    sys.stdout = sys.stderr  # what a pilot prints must not spoil --json
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    expect_steps(steps)


def _leave_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
