"""Runs the same plain Python functions either interpreted or compiled by numba.

Importing numba costs more than a whole flight, so a process interprets until it has done (or is
told to expect) enough work to pay for that, which is less once the compiled code is cached.
`LANDER_JIT=0` or `1` forces either way, but `NUMBA_DISABLE_JIT=1` always interprets.
"""

import hashlib
import os
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import ANNOUNCE_COMPILING, LanderError

P = ParamSpec("P")
R = TypeVar("R")
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Some seconds of interpreting: more than loading cached code takes, and less than compiling it.
_BREAK_EVEN_STEPS = 300_000
_STEPS_WORTH_LOADING = 30_000  # these take as long as importing numba and loading cached code
# No fused or reordered arithmetic. Kernels never allocate, so numba's private `_nrt` option can
# turn reference counts off. With them the loop makes 3.4 M steps a second instead of 16.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "_nrt": False}

_lock = threading.Lock()
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any], bool]] = []
_steps = 0
_pinned: ContextVar[bool | None] = ContextVar("pinned", default=None)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that compiled code may call. It stays a plain function."""
    _unregistered.append((function, function, False))
    return function


def inlined(function: Callable[P, R], compiled_as: Callable[P, R] | None = None) -> Callable[P, R]:
    """Mark a kernel that is inlined into its callers, for use in the innermost loop.

    `compiled_as` is another spelling of the same function, which suits the compiler better.
    """
    _unregistered.append((function, compiled_as or function, True))
    return function


def count_steps(steps: int) -> None:
    """Count work done or about to be done towards the switch to compiled code."""
    global _steps
    _steps += steps


def use_compiled(worth: int = _BREAK_EVEN_STEPS) -> bool:
    """Whether to run compiled code. If nothing forces the choice, that is after `worth` steps."""
    choice = os.environ.get("LANDER_JIT", "")
    if choice not in ("", "0", "1"):
        raise LanderError(f"is {choice!r}", "LANDER_JIT", "Set it to 0 or 1, or unset it.")
    if os.environ.get("NUMBA_DISABLE_JIT", "") not in ("", "0"):
        return False
    if choice:
        return choice == "1"
    return _steps >= worth if (pin := _pinned.get()) is None else pin


@contextmanager
def force_mode(compiled: bool) -> Iterator[None]:
    """Never switch within the block, for work that could not wait for numba halfway."""
    token = _pinned.set(compiled)
    try:
        yield
    finally:
        _pinned.reset(token)


class Entry(Generic[P, R]):
    """A kernel that Python calls. Its arguments are numbers, arrays and named tuples of them."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function: Callable[..., R] = function
        self._compiled: Callable[..., R] | None = None

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the kernel without compiling it, for work that is too small to repay that."""
        return self._function(*map(as_memoryviews, args))

    def bound(self, *args: Any) -> Callable[[int], R]:
        """Fix all arguments but the last, a whole number, for many calls in the present mode."""
        if not self.runs_compiled():
            return partial(self._function, *map(as_memoryviews, args))
        with _lock:
            self._compiled = self._compiled or _compile(self._function, (*args, 0))
        return partial(vars(self._compiled)["direct"], *args)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not self.runs_compiled():
            return self.interpreted(*args, **kwargs)
        if self._compiled is None:
            with _lock:
                self._compiled = self._compiled or _compile(self._function, args)
        return self._compiled(*args)

    def runs_compiled(self) -> bool:
        return use_compiled() or (use_compiled(_STEPS_WORTH_LOADING) and self._is_cached)

    @cached_property
    def _is_cached(self) -> bool:
        """Whether numba's index of it lies in the usual place. A wrong answer costs only time."""
        source = Path(self._function.__code__.co_filename)
        python = f"py{sys.version_info.major}{sys.version_info.minor}"
        index = f"__pycache__/{source.stem}.{_cache_name(self._function)}-*.{python}.nbi"
        return not os.environ.get("NUMBA_CACHE_DIR") and any(source.parent.glob(index))


def as_memoryviews(value: R) -> R:
    """Convert arrays to memoryviews for interpreted kernels.

    Their items are faster, and never warn.
    """
    if isinstance(value, np.ndarray):
        return value.data  # type: ignore[return-value]
    if isinstance(value, tuple) and isinstance(value[0], np.ndarray):
        fields = [each if type(each) is float else as_memoryviews(each) for each in value]
        return tuple.__new__(type(value), fields)
    return value


def floor(x: float) -> float:
    """Return the floor as a float. Unlike `math.floor` it keeps -0.0 and does not raise on NaN."""
    return x // 1.0


def prefer_wide_vectors() -> None:
    """Let the compiler use 512-bit vectors in the kernel that calls this. It changes no result.

    LLVM otherwise stops at 256 bits. Sweeps have reached 3,345 times Gymnasium with AVX-512,
    against 2,501 on a processor without it.
    """


def prefetch(table: Floats, row: int) -> None:
    """Have compiled code start to fetch a row that it will soon need. It changes no result.

    A frame of 500,000 piled bodies takes 0.44 s with this, and 0.66 s without.
    """


def _import_numba() -> Any:
    """Import numba, which takes anything named `coverage` on the path for coverage.py.

    A folder of that name often lies beside a user's pilot or script, and the import then fails.
    """
    hidden = sys.modules.setdefault("coverage", None) is None  # type: ignore[arg-type]
    try:
        return import_module("numba")
    finally:
        if hidden:
            del sys.modules["coverage"]


def _cache_name(function: Callable[..., Any]) -> str:
    """Return the name to compile a function under, which makes any kernel's edit a cache miss.

    numba names its cache file after the function, and checks only that function's own source file.
    """
    return f"{function.__name__}_{sources_digest()}"


def _compile(function: Callable[..., R], args: tuple[Any, ...]) -> Callable[..., R]:
    numba = _import_numba()
    from numba.core import event
    from numba.extending import overload

    _teach_numba()
    while _unregistered:
        helper, source, inline = _unregistered.pop()
        options = _OPTIONS | {"forceinline": inline}
        overload(helper, jit_options=options, strict=False)(_giving(source))

    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = _cache_name(function)
    signature = tuple(numba.typeof(arg) for arg in args)
    try:
        compiled = numba.njit(cache=True, nogil=True, **_OPTIONS)(twin)
        try:
            with event.install_listener("numba:compile", _notice()):
                compiled.compile(signature)
        except Exception:  # a damaged cache, which `recompile` empties
            compiled.recompile()
            compiled.compile(signature)
        compiled.disable_compile()
    except Exception:  # the cache is unwritable; a real fault will show again below
        compiled = numba.njit(signature, nogil=True, **_OPTIONS)(twin)

    # Call numba's private entry point, which skips working out the types of the named tuples: the
    # loop benchmark makes 10 M steps a second through the dispatcher, and 16 M this way. Only bare
    # arrays can vary in type, so only they are checked.
    direct: Callable[..., R] = compiled.overloads[signature].entry_point
    arrays = [(at, arg.dtype, arg.ndim) for at, arg in enumerate(args) if type(arg) is np.ndarray]

    def call(*given: Any) -> R:
        for at, dtype, ndim in arrays:
            array = given[at]
            if not (array.dtype == dtype and array.ndim == ndim and array.flags.c_contiguous):
                return compiled(*given)  # type: ignore[no-any-return]
        return direct(*given)

    vars(call)["direct"] = direct
    return call


def _giving(source: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: source


@cache
def _notice() -> Any:
    from numba.core.event import Listener

    def on_start(self: Any, event: object) -> None:
        # A program that only imports lander is not told, unless a person is watching it.
        watched = (
            os.environ.get(ANNOUNCE_COMPILING)
            or "ipykernel" in sys.modules
            or (sys.stderr and sys.stderr.isatty())
        )
        if watched and not vars(self).setdefault("said", False):
            self.said = True
            print(
                "compiling the physics; this takes up to a minute, and is cached", file=sys.stderr
            )

    return type("Notice", (Listener,), {"on_start": on_start, "on_end": lambda *_: None})()


@cache
def _teach_numba() -> None:
    from llvmlite import ir
    from numba import types as numba_types
    from numba.extending import intrinsic, overload

    def mark(context: Any, builder: Any, *_: Any) -> Any:
        # llvmlite's own `add` takes only the attributes that it lists, so this bypasses it.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    def fetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], signature.args[1], numba_types.intp)
        start = builder.bitcast(table.data, ir.IntType(8).as_pointer())
        place = builder.gep(start, [builder.mul(row, builder.extract_value(table.strides, 0))])
        word = ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=form)
        builder.call(hint, [place, word(0), word(3), word(1)])  # to read, in every cache, as data
        return context.get_dummy_value()

    fetcher = intrinsic(lambda context, table, row: (numba_types.none(table, row), fetch))
    overload(prefetch, inline="always", strict=False)(
        lambda table, row: lambda table, row: fetcher(table, row)
    )
    marker = intrinsic(lambda context: (numba_types.none(), mark))
    overload(prefer_wide_vectors, inline="always")(lambda: lambda: marker())
    overload(floor, jit_options=_OPTIONS, strict=False)(lambda x: lambda x: np.floor(x))


@cache
def sources_digest() -> str:
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for folder in ("numerics", "model", "rules", "world", "physics"):
        for source in sorted((package / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
