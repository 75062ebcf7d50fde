"""What a command demands of a Python pilot, and how its exceptions and hangs become errors."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NoReturn

from lander_cli.errors import LanderError, PilotError, Terminated
from lander_cli.machine import pilots_beacon
from lander_cli.model.settings import Mission

_TICK = 0.02  # seconds between two looks at whether the pilot is running


@dataclass(frozen=True)
class PilotPolicy:
    timeout: float | None = None  # seconds that the pilot's own code may take in each flight
    watched: tuple[str, ...] = ()  # `params` that it is expected to read
    brief: Callable[[Mission], Mission] | None = None  # gives the mission that it is shown
    asked: set[str] = field(default_factory=set)  # gathers the `params` that pilots read
    recorded: bool = True  # whether the flight may be stored, and so must list what its pilot read

    def __post_init__(self) -> None:
        if self.timeout is not None and not 0.0 < self.timeout < 1e6:
            raise LanderError(f"cannot be {self.timeout:g}", "--pilot-timeout", "Give seconds.")

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Hold every pilot that this thread flies within the block to this policy."""
        token = _policy.set(self)
        try:
            yield
        finally:
            _policy.reset(token)


_policy: ContextVar[PilotPolicy | None] = ContextVar("pilot policy", default=None)


def current_policy() -> PilotPolicy:
    return _policy.get() or PilotPolicy()


_shared_beacon: Any = None
_marks = cycle(range(1, 256))  # they tell one guard's time from the next one's


def share_beacon(memory: Any) -> None:
    """Make this shared byte every guard's beacon, so that another process can time the pilots."""
    global _shared_beacon
    _shared_beacon = memory


class _TimeIsUp(BaseException):
    """Not an Exception, so that a pilot's `except Exception` does not catch it."""


class PilotGuard:
    """Times a pilot's own code, within `timed`.

    Set `beacon[0]` to `mark` while that code runs, and otherwise to 0.
    """

    def __init__(self, where: str) -> None:
        self.where, self.overdue, self.mark = where, False, next(_marks)
        self.beacon = bytearray(1) if _shared_beacon is None else _shared_beacon
        self._timeout, self._spent, self._looked = current_policy().timeout, 0.0, 0.0

    @contextmanager
    def call(self, when: str) -> Iterator[None]:
        """Run a block that is all the pilot's own code."""
        with self.timed():
            try:
                self.beacon[0] = self.mark
                yield
                self.beacon[0] = 0
            except BaseException as error:
                self.blame(error, when)
        self.check(when)

    def blame(self, error: BaseException, when: str) -> NoReturn:
        """Raise what came out of the pilot as a PilotError, unless it is a signal to lander."""
        self.beacon[0] = 0
        if isinstance(error, KeyboardInterrupt | Terminated):
            raise error
        self.check(when)
        cause = f"raised {type(error).__name__} {when}"
        raise PilotError(cause, self.where, "Its traceback shows where.") from error

    def check(self, when: str) -> None:
        """Raise for a SIGTERM or a timeout, even if the pilot caught that."""
        Terminated.raise_if_received()
        if self.overdue:
            cause = f"took over {self._timeout:g} s, and was stopped {when}"
            raise PilotTimeout(
                cause, self.where, "Fix its loop, or raise --pilot-timeout."
            ) from None

    @contextmanager
    def timed(self) -> Iterator[None]:
        self._looked = time.monotonic()
        pilots_beacon.set(self.beacon)
        if self._timeout is None:
            yield
        elif hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGALRM, self._on_alarm)
            timer = signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
            try:
                yield
            finally:
                signal.setitimer(signal.ITIMER_REAL, *timer)
                signal.signal(signal.SIGALRM, handler)
        else:  # this stops a loop, but has to wait for a sleep to end
            done, ours = threading.Event(), threading.get_ident()
            threading.Thread(target=self._watch, args=(ours, done), daemon=True).start()
            try:
                yield
            finally:
                done.set()

    def _is_overdue(self) -> bool:
        before, self._looked = self._looked, time.monotonic()
        inside = bool(self.beacon[0])
        self._spent += (self._looked - before) * inside
        self.overdue = self._spent > (self._timeout or 0.0)
        return inside and self.overdue

    def _on_alarm(self, *_: Any) -> None:
        if self._is_overdue():
            raise _TimeIsUp

    def _watch(self, thread: int, done: threading.Event) -> None:
        while not done.wait(_TICK):
            if self._is_overdue():
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(_TimeIsUp))


class PilotTimeout(PilotError):
    """A pilot used up its time."""
