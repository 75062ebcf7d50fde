"""Compiles entry points in another process, while this one goes on. It ends when this one does."""

import atexit
import inspect
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.numerics.jit.cache import Stored
from lander_cli.numerics.jit.compiler import compile_entry

_process: "subprocess.Popen[bytes] | None" = None


def is_busy() -> bool:
    return _process is not None and _process.poll() is None


def start(work: Iterable[tuple[Callable[..., Any], tuple[Any, ...]]]) -> None:
    """Begin to put the code of these functions, for arguments like these, into the cache."""
    global _process
    _stop()
    orders = [(function.__module__, function.__name__, _emptied(args)) for function, args in work]
    # It must import this lander, and nothing from the user's folder.
    path = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    with suppress(OSError):
        _process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as it; it.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # a fault shows when the entry point is compiled here
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            bufsize=0,
        )
        assert _process.stdin
        _process.stdin.write(pickle.dumps(orders))


@atexit.register
def _stop() -> None:
    global _process
    if _process:
        with _process:
            _process.kill()
        _process = None


def _emptied(value: Any) -> Any:
    """Return a value of the same type that is quick to send."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_emptied, value))
    return np.empty((0,) * value.ndim, value.dtype) if isinstance(value, np.ndarray) else value


def serve() -> None:
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba would spend 0.2 s importing it
    orders = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    for module, name, args in orders:
        stored = Stored(function := inspect.unwrap(getattr(import_module(module), name)), args)
        with stored.lock(0) as granted:
            if granted and not stored.exists():
                stored.write(compile_entry(function, args))
    os._exit(0)


def _leave_with_parent() -> None:
    os.read(0, 1)  # which returns once the parent has gone, however it ended
    os._exit(0)
