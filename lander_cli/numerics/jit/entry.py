"""Entry points, and the choice between interpreting and compiling each of them.

The bits are the same either way. `LANDER_JIT=0` or `1` forces the choice, but `NUMBA_DISABLE_JIT=1`
always interprets. Times in this module's constants are those of `machine.here`.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from lander_cli.errors import ANNOUNCE_COMPILING, LanderError
from lander_cli.machine import cores, here
from lander_cli.numerics.jit.forecast import Job, current
from lander_cli.numerics.jit.kernels import P, R, as_memoryviews

if TYPE_CHECKING:
    from lander_cli.numerics.jit.cache import Stored

_STEP = 10e-6  # seconds to interpret one substep of a plain lander
_IMPORT, _LOAD = 0.15, 0.01  # seconds to import numba, and then to load an entry point's code
_START = 0.7  # seconds before another process begins to compile
_LOOK = 0.02  # seconds of interpreting between two looks at whether to go on with it

_lock = threading.Lock()
_pinned: ContextVar[bool | None] = ContextVar("pinned", default=None)


def forced() -> bool | None:
    """Return whether to run compiled code, or None if each entry point is to choose."""
    choice = os.environ.get("LANDER_JIT", "")
    if choice not in ("", "0", "1"):
        raise LanderError(f"is {choice!r}", "LANDER_JIT", "Set it to 0 or 1, or unset it.")
    if os.environ.get("NUMBA_DISABLE_JIT", "") not in ("", "0"):
        return False
    if getattr(sys.modules.get("numba.core.config"), "DISABLE_JIT", False):
        return False
    return choice == "1" if choice else _pinned.get()


@contextmanager
def force_mode(compiled: bool) -> Iterator[None]:
    """Never switch within the block, for work that could not wait for numba halfway."""
    token = _pinned.set(compiled)
    try:
        yield
    finally:
        _pinned.reset(token)


class Entry(Generic[P, R]):
    """A kernel that Python calls. Its arguments are numbers, arrays and named tuples of them.

    It is interpreted until the time that it has taken, and the work ahead, make it worth loading
    or compiling.
    """

    def __init__(self, function: Callable[P, R], compiles_in: float = 0.8) -> None:
        self.__wrapped__: Callable[..., R] = function
        self._compiles_in = compiles_in
        self._compiled: Callable[..., R] | None = None
        self._arrays: list[tuple[int, Any, int]] = []
        self._stored: Stored | None = None
        self._spent = self._expected_until = 0.0  # seconds of interpreting
        self._next_look = _LOOK / 10
        self._sent_aside = False

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not self.is_ready(*args):
            return self._timed(*map(as_memoryviews, args))
        # Only bare arrays can vary in type, so only they are checked.
        for at, dtype, ndim in self._arrays:
            array: Any = args[at]
            if not (array.dtype == dtype and array.ndim == ndim and array.flags.c_contiguous):
                raise TypeError(f"argument {at} of {self.__wrapped__.__name__} has another type")
        return self._compiled(*args)  # type: ignore[misc]

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the kernel without compiling it, for work that is too small to repay that."""
        return self.__wrapped__(*map(as_memoryviews, args))

    def bound(self, *args: Any) -> Callable[[int], R]:
        """Fix all arguments but the last, a whole number, for many calls in the present mode."""
        if self.is_ready(*args, 0) and self._compiled:
            return partial(self._compiled, *args)
        return partial(self._timed, *map(as_memoryviews, args))

    def expect(self, steps: float) -> None:
        """Announce work that is about to be done, in units of one substep of a plain lander."""
        if not self._compiled and steps * _STEP > _LOOK:
            self._expected_until, self._next_look = self._spent + here(steps * _STEP), 0.0

    def is_ready(self, *args: Any) -> bool:
        """Whether a call with these arguments will run compiled code. This may load or make it."""
        mode = forced()
        if self._compiled and mode is not False:
            return True
        job = current.get()
        rehearsal = job.rehearsal if job else None
        if mode or (mode is None and rehearsal is not None and self._place(args).exists()):
            self._obtain(args, wait=True)
        elif rehearsal is not None:
            rehearsal[self] = args
        elif mode is None and self._spent >= self._next_look:
            self._next_look = self._spent + _LOOK
            self._choose(args, job)
        return mode is not False and self._compiled is not None

    @contextmanager
    def stood_in_for(self) -> Iterator[None]:
        """Charge a block to this entry point, in which slower ones do its work."""
        job, start = current.get(), perf_counter()
        with Job(job.workers if job else 1).item(0):
            yield
        self._charge(perf_counter() - start)

    @property
    def is_loaded(self) -> bool:
        return self._compiled is not None

    @property
    def _is_small(self) -> bool:
        return self._compiles_in < 2 * _START

    def _timed(self, *args: Any) -> R:
        start = perf_counter()
        result = self.__wrapped__(*args)
        self._charge(perf_counter() - start)
        return result

    def _charge(self, seconds: float) -> None:
        self._spent += seconds
        if job := current.get():
            job.charge(self, seconds)

    def _choose(self, args: tuple[Any, ...], job: Job | None) -> None:
        expected = max(self._expected_until - self._spent, 0.0)
        ahead = job.ahead(self, expected) if job else max(expected, self._spent)
        if max(ahead, self._spent) < (_LOAD if "numba" in sys.modules else here(_IMPORT)):
            return
        from lander_cli.numerics.jit import background

        stored, cost = self._place(args), here(self._compiles_in)
        hopeless = ahead > 10 * cost + 5 * _START  # interpreting would get nowhere
        if hopeless or stored.exists():
            self._obtain(args, wait=True)
        elif max(ahead, self._spent / 2) < cost / 2 or background.is_busy():
            return
        elif self._can_go_aside(job):
            if max(ahead, self._spent * 3) > cost + here(_START):
                self._sent_aside = True
                background.start([(self.__wrapped__, args)])
        elif ahead > cost or self._spent > 3 * cost:
            self._obtain(args, wait=False)

    def _can_go_aside(self, job: Job | None) -> bool:
        spare = job.spares_a_core if job else cores() > 1
        return spare and not self._sent_aside and bool(self._stored and self._stored.is_writable())

    def _place(self, args: tuple[Any, ...]) -> "Stored":
        from lander_cli.numerics.jit.cache import Stored

        self._stored = self._stored or Stored(self.__wrapped__, args)
        return self._stored

    def _obtain(self, args: tuple[Any, ...], wait: bool) -> None:
        """Load or compile the code. Without `wait`, give up if another process is compiling it."""
        from lander_cli.numerics.jit import compiler

        with _lock:
            if self._compiled:
                return
            stored = self._place(args)
            if not (code := stored.read()):
                if wait:
                    _announce(here(self._compiles_in))
                # The other process may have been suspended.
                with stored.lock(wait * 4 * here(self._compiles_in)) as granted:
                    if not (granted or wait):
                        return
                    if not (code := stored.read()):
                        if not wait:
                            _announce(here(self._compiles_in))
                        stored.write(code := compiler.compile_entry(self.__wrapped__, args))
            arrays = ((at, arg) for at, arg in enumerate(args) if type(arg) is np.ndarray)
            self._arrays = [(at, array.dtype, array.ndim) for at, array in arrays]
            self._compiled = compiler.load(code)


def entry(compiles_in: float) -> Callable[[Callable[P, R]], Entry[P, R]]:
    """Mark a large entry point, which takes this many seconds to compile."""
    return partial(Entry, compiles_in=compiles_in)


def prepare(job: Job) -> float | None:
    """Compile what a rehearsal showed to be worth it.

    While this process compiles the largest entry point, another takes all the small ones.
    Return the seconds of interpreting that lie ahead, or None if no large one is left to it.
    """
    from lander_cli.numerics.jit import background

    met: dict[Entry[..., Any], tuple[Any, ...]] = job.rehearsal or {}
    by_size = sorted(met, key=lambda each: -each._compiles_in)
    ahead = {each: job.ahead(each, 0.0) for each in by_size}
    worth = [each for each in by_size if ahead[each] > 1.2 * here(each._compiles_in)]
    if due := [] if forced() is False else worth:
        others = [*due[1:], *(each for each in by_size if each not in due and each._is_small)]
        if others and cores() > 1 and not due[0]._is_small:
            background.start((each.__wrapped__, met[each]) for each in others)
        for each in due[:1] + due[:0:-1]:
            each._obtain(met[each], wait=True)
    left = [each for each in by_size if each not in due]
    return (
        None
        if all(each._is_small for each in left)
        else job.workers * sum(map(ahead.__getitem__, left))
    )


def _announce(seconds: float) -> None:
    """Explain a wait. A program that only imports lander is not told, unless a person watches."""
    watched = (
        os.environ.get(ANNOUNCE_COMPILING)
        or "ipykernel" in sys.modules
        or (sys.stderr and sys.stderr.isatty())
    )
    if watched and seconds > 1.5:
        print(f"compiling the physics, for about {seconds:.0f} s; it is cached", file=sys.stderr)
