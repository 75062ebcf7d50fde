"""A Dask cluster as the pool of workers. Each must have this machine's code, and see its files."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike
from lander_cli.version import code_digest
from lander_cli.workers import children

_SECONDS_TO_WAIT = 10
_SECONDS_WITHOUT_WORKERS = 30  # long enough for a cluster to replace one that died
_SHARE = "Give every worker this folder, at the same path, on a shared file system."
_one_at_a_time = threading.Lock()  # the working folder belongs to the whole worker process


@contextmanager
def cluster_pool(
    address: str,
    files: Callable[[Any], Iterable[PathLike]],
    finish: Callable[[], None] | None,
) -> Iterator[tuple[Callable[..., Any], int]]:
    """Yield a function that submits a chunk, and how many chunks the cluster runs at once.

    Dask runs a chunk again if its worker dies, which is safe: each is pure, or writes atomically.
    """
    where = f"--scheduler {address}"
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError, FutureCancelledError
    except ImportError:
        raise LanderError(
            "needs Dask", where, 'In a clone of lander: pip install ".[cluster]"'
        ) from None
    try:
        client: Any = Client(address, timeout=_SECONDS_TO_WAIT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise LanderError(f"cannot be reached ({error})", where, "Check the address.") from None

    def submit(function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
        paths = {os.fspath(path) for item in items for path in files(item)}
        digests = {path: _digest(path) for path in sorted(paths)}
        chunk = _Chunk(code_digest(), str(Path.cwd()), digests, function, items, finish)
        return partial(_wait_for, client, client.submit(chunk.run, pure=False), where)

    with _dask_log_off(), client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT)
        except TimeoutError:
            raise LanderError("has no workers", where, "Start some with `dask worker`.") from None
        try:
            yield submit, max(sum(client.nthreads().values()), 1)
        except (KilledWorker, FutureCancelledError, ClosedClientError, OSError) as error:
            lost = "the scheduler" if client.status != "running" else "part of the work"
            cause = f"lost {lost} ({type(error).__name__})"
            raise LanderError(cause, where, "Look at the scheduler's log, and try again.") from None
        except ImportError as error:
            cause = f"a worker cannot load the work ({error})"
            raise LanderError(cause, where, "Install the same lander on every worker.") from None


def _wait_for(client: Any, future: Any, where: str) -> Any:
    """Return a chunk's results. Dask itself would wait for ever once the last worker has gone."""
    deserted_at = None
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if client.status != "running":
                raise ConnectionError from None
        if client.nthreads():
            deserted_at = None
        elif deserted_at is None:
            deserted_at = time.monotonic()
            warn(f"{where} has no workers left; waiting {_SECONDS_WITHOUT_WORKERS} s for another")
        elif time.monotonic() - deserted_at > _SECONDS_WITHOUT_WORKERS:
            remedy = "Look at the workers' logs, start some, and try again."
            raise LanderError("lost its last worker", where, remedy)


@contextmanager
def _dask_log_off() -> Iterator[None]:
    """Keep Dask from logging tracebacks of the faults that are reported here in words."""
    loggers = [logging.getLogger(f"distributed{name}") for name in ("", ".client", ".core")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@dataclass
class _Chunk:
    """Some items of work, and what the client saw when it sent them."""

    code: str
    folder: str
    digests: dict[str, str | None]  # by path
    function: Callable[[Sequence[Any]], list[Any]]
    items: Sequence[Any]
    finish: Callable[[], None] | None

    def run(self) -> list[Any]:
        if self.code != code_digest():
            cause = "a worker has other physics or other code than this machine"
            raise LanderError(cause, "--scheduler", "Install the same lander on every worker.")
        has_folder = os.path.isdir(self.folder)
        if not has_folder and not all(map(os.path.isabs, self.digests)):
            raise LanderError(f"a worker has no folder {self.folder}", "--scheduler", _SHARE)
        with _one_at_a_time, chdir(self.folder) if has_folder else nullcontext():
            for path, digest in self.digests.items():
                if _digest(path) != digest:
                    cause = f"a worker does not see the same {path} as this machine"
                    raise LanderError(cause, "--scheduler", _SHARE)
            try:
                results = self.function(self.items)
                if self.finish:
                    self.finish()
                return results
            finally:
                children.kill_all()


def _digest(path: str) -> str | None:
    """Hash a file; None if there is none to read."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
