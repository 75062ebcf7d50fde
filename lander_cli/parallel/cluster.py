"""A Dask cluster as the pool of workers."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import count_steps, sources_digest
from lander_cli.version import __version__

_SECONDS_TO_WAIT = 10
_one_at_a_time = threading.Lock()  # the working folder belongs to the whole worker process


@contextmanager
def cluster_pool(address: str, steps: int) -> Iterator[tuple[Callable[..., Any], int]]:
    """Yields a function that submits a chunk, and how many chunks the cluster runs at once.

    Dask runs a chunk again if its worker dies, which is safe: each is pure, or writes atomically.
    """
    where = f"--scheduler {address}"
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise LanderError(
            "needs Dask", where, 'In a clone of lander: pip install ".[cluster]"'
        ) from None
    try:
        client: Any = Client(address, timeout=_SECONDS_TO_WAIT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise LanderError(f"cannot be reached ({error})", where, "Check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT)
        except TimeoutError:
            raise LanderError("has no workers", where, "Start some with `dask worker`.") from None
        context = (str(Path.cwd()), __version__, sources_digest(), steps)

        def submit(function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
            return client.submit(_chunk, _Opaque(context, function, items), pure=False)

        try:
            yield submit, sum(client.nthreads().values())
        except (KilledWorker, FutureCancelledError) as error:
            cause = f"lost part of the work ({type(error).__name__})"
            raise LanderError(cause, where, "Look at the scheduler's log, and try again.") from None
        except ImportError as error:
            cause = f"a worker cannot load the work ({error})"
            raise LanderError(cause, where, "Install the same lander on every worker.") from None


class _Opaque:
    """Dask looks inside lists and tuples for tasks, but leaves an object like this alone."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts


def _chunk(work: _Opaque) -> list[Any]:
    (folder, version, physics, steps), function, items = work.parts
    if (version, physics) != (__version__, sources_digest()):
        remedy = "Install the same lander on every worker."
        raise LanderError("a worker has other physics than this machine", "--scheduler", remedy)
    count_steps(steps)
    with _one_at_a_time, chdir(folder) if os.path.isdir(folder) else nullcontext():
        return list(map(function, items))
