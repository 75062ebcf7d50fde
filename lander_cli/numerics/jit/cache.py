"""Compiled code on disk, named after all that went into it."""

import gzip
import hashlib
import os
import platform
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from lander_cli.numerics.jit.kernels import KERNELS

_MOST_KEPT = 24  # versions of one entry point, for other sources and other processors
_IDLE = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER")  # they change no code


class Stored:
    """The place of one entry point's code. A cache that cannot be used only costs time."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        import platformdirs

        chosen = os.environ.get("LANDER_CACHE_DIR")
        folder = Path(chosen or platformdirs.user_cache_path("lander", appauthor=False)).absolute()
        self._entry = folder / f"{function.__module__}.{function.__name__}"
        self._sources = _digest(_tools(), _types_of(args), *_used_by(function))

    def exists(self) -> bool:
        # Asking for the processor takes 40 ms, which a job with nothing to load is spared.
        with suppress(OSError):
            return any(self._entry.glob(f"{self._sources}-*.gz")) and self.read() is not None
        return False

    def read(self) -> bytes | None:
        try:
            return gzip.decompress(self._path.read_bytes())  # which checks it for damage
        except (OSError, EOFError, zlib.error):
            with suppress(OSError):
                self._path.unlink()
            return None

    def write(self, code: bytes) -> None:
        with suppress(OSError):
            (scratch := self._entry / f"partial-{os.getpid()}").write_bytes(gzip.compress(code, 1))
            scratch.replace(self._path)
            for old in sorted(self._entry.glob("*.gz"), key=os.path.getmtime)[:-_MOST_KEPT]:
                old.unlink()

    def is_writable(self) -> bool:
        with suppress(OSError):
            self._entry.mkdir(parents=True, exist_ok=True)
        return os.access(self._entry, os.W_OK)

    @contextmanager
    def lock(self, patience: float) -> Iterator[bool]:
        """Yield False if another process still compiles the entry point after so many seconds."""
        import filelock

        with ExitStack() as stack:
            granted = True
            try:
                stack.enter_context(filelock.FileLock(self._entry / "lock", timeout=patience))
            except OSError as error:
                granted = not isinstance(error, filelock.Timeout)
            yield granted

    @property
    def _path(self) -> Path:
        return self._entry / f"{self._sources}-{processor()}.gz"


@cache
def processor() -> str:
    """Return a digest of the processor that numba compiles for."""
    from llvmlite import binding

    host = platform.machine(), binding.get_host_cpu_name()
    with suppress(RuntimeError):  # LLVM cannot list them everywhere
        host += (binding.get_host_cpu_features().flatten(),)  # type: ignore[assignment]
    return _digest(host)


@cache
def _tools() -> tuple[Any, ...]:
    """Return what identifies the compiler and its settings, without importing it."""
    specs = (find_spec(name) for name in ("numba", "llvmlite"))
    files = [Path(spec.origin).with_name("_version.py") for spec in specs if spec and spec.origin]
    sources = [file.read_bytes() for file in (*files, Path(__file__).with_name("compiler.py"))]
    settings = sorted(
        item for item in os.environ.items() if item[0].startswith("NUMBA_") and item[0] not in _IDLE
    )
    return sys.platform, sys.implementation.cache_tag, np.__version__, sources, settings


def _types_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_types_of(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.ndim, value.flags.c_contiguous
    return np.dtype(type(value)).str


def _used_by(function: Callable[..., Any]) -> Iterator[Any]:
    """Yield the instructions and constants of a function and of every kernel that it reaches.

    So an edit to anything else, a comment included, leaves its compiled code in use.
    """
    waiting, seen = [function], {function}
    while waiting:
        source, inlined = KERNELS.get(function := waiting.pop(), (function, False))
        assert isinstance(source, FunctionType)
        assert not source.__closure__
        yield source.__qualname__, source.__defaults__, inlined
        for code in _with_nested(source.__code__):
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield (
                code.co_code,
                code.co_names,
                [each for each in constants if each is not source.__doc__ or each is None],
            )
            for value in _globals_of(code, source.__globals__):
                yield _described(value)
                if isinstance(value, FunctionType) and value in KERNELS and value not in seen:
                    waiting.append(value)
                    seen.add(value)


def _with_nested(code: CodeType) -> list[CodeType]:
    nested = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [code, *(inner for each in nested for inner in _with_nested(each))]


def _globals_of(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """Yield what the code's names stand for, in its own module and in ours that it names."""
    for value in (scope[name] for name in code.co_names if name in scope):
        yield value
        if isinstance(value, ModuleType) and value.__name__.startswith("lander_cli"):
            yield from (vars(value)[name] for name in code.co_names if name in vars(value))


def _described(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_described(each) for each in value]
    if isinstance(value, type):
        return value.__name__, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    return getattr(value, "__module__", ""), getattr(value, "__name__", value)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
