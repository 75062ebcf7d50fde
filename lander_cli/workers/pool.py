"""Worker processes, supervised: one that dies or hangs is noticed, and none outlives the pool.

This adds to `ProcessPoolExecutor` what it lacks. It ends the workers in 0.1 s, leaving no
scratch file, where `shutdown` would wait for work that may be minutes of video.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import connection
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.synchronize import Barrier
from typing import Any, NoReturn, Self, TypeVar

from lander_cli.errors import Terminated
from lander_cli.workers import children

R = TypeVar("R")

LOOK = 0.05  # seconds between two looks at whether a worker is stuck
_MOST_ON_WINDOWS = 61  # processes; Python refuses a larger pool there
# Python runs a signal's handler between bytecodes. A signal that comes just before a process blocks
# therefore does nothing until another wakes it, so SIGTERM is sent until it has worked.
_SECONDS_BETWEEN_SIGNALS = 0.5
_SECONDS_TO_TIDY = 3.0  # after which a worker is killed
_barrier: Barrier  # in a worker


class WorkerLost(Exception):
    """A worker is stuck or, if there is an exit status, has died. The pool takes no more work."""

    def __init__(self, status: int | None = None) -> None:
        self.status = status


class _Spawner(SpawnContext):
    """Keeps the processes that it starts. Forking one that has threads (pyarrow's) can deadlock."""

    def __init__(self) -> None:
        self.started: list[SpawnProcess] = []

    def Process(self, *args: Any, **kwargs: Any) -> SpawnProcess:  # type: ignore[override]
        self.started.append(process := SpawnProcess(*args, **kwargs))
        return process


class ProcessPool:
    def __init__(self, jobs: int, setup: Callable[[], None] | None = None) -> None:
        """Each worker first calls `setup`."""
        self.size = min(jobs, _MOST_ON_WINDOWS) if os.name == "nt" else jobs
        self._spawner = _Spawner()
        given = setup, self._spawner.Barrier(self.size)
        self._executor = ProcessPoolExecutor(self.size, self._spawner, _start, given)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._executor.shutdown(cancel_futures=True)

    def submit(self, function: Callable[..., R], *arguments: Any) -> Future[R]:
        try:
            return self._executor.submit(_work, function, *arguments)
        except BrokenProcessPool as error:  # `result` reports it in its turn
            failed: Future[R] = Future()
            failed.set_exception(error)
            return failed

    def result(self, future: Future[R], is_stuck: Callable[[], bool] | None = None) -> R:
        """Wait for some work, asking `is_stuck` every `LOOK` seconds. Raises WorkerLost."""
        while is_stuck and not wait([future], LOOK).done:
            if is_stuck():
                raise WorkerLost
        try:
            return future.result()
        except BrokenProcessPool:
            self.end()
            self._executor.shutdown()  # which waits until every exit status is known
            statuses = (worker.exitcode for worker in self._spawner.started)
            raise WorkerLost(next(filter(None, statuses), 0)) from None

    def everywhere(self, function: Callable[[], None]) -> None:
        """Call a function once in each worker, and wait for them all."""
        for future in [self.submit(_with_the_others, function) for _ in range(self.size)]:
            self.result(future)

    def end(self) -> None:
        """End every worker. Any thread may call this."""
        deadline = time.monotonic() + _SECONDS_TO_TIDY
        while workers := [worker for worker in self._spawner.started if _is_running(worker)]:
            for worker in workers:
                (worker.terminate if time.monotonic() < deadline else worker.kill)()
            connection.wait([workers[-1].sentinel], _SECONDS_BETWEEN_SIGNALS)


def _is_running(worker: SpawnProcess) -> bool:
    """Unlike `is_alive`, this leaves the exit status for the executor's own thread to collect."""
    return worker.pid is not None and not connection.wait([worker.sentinel], 0)


def _with_the_others(function: Callable[[], None]) -> None:
    _barrier.wait()  # so that no worker takes two of these
    function()


def _start(setup: Callable[[], None] | None, barrier: Barrier) -> None:
    global _barrier
    _barrier = barrier
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if setup:
        setup()


def _work(function: Callable[..., R], *arguments: Any) -> R:
    """While at work, unwind on SIGTERM so that no scratch file stays behind. Then leave at once."""
    signal.signal(signal.SIGTERM, _unwind)
    try:
        return function(*arguments)
    except (Terminated, KeyboardInterrupt):  # a worker ignores Ctrl-C, so the work raised that
        _leave()
    finally:
        signal.signal(signal.SIGTERM, _leave)


def _unwind(*_: object) -> None:
    if not Terminated.received:  # a repeated signal must not cut the tidying short
        Terminated.handle()


def _leave(*_: object) -> NoReturn:
    children.kill_all()  # an engine is kept from one chunk to the next
    os._exit(1)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        while True:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(_SECONDS_BETWEEN_SIGNALS)
