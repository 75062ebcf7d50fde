"""Python's clocks, as a game sees them: they move with each frame, and when it sleeps."""

import datetime
import selectors
import subprocess
import threading
import time
from collections.abc import Callable
from datetime import datetime as _RealDateTime
from math import ceil
from types import SimpleNamespace
from typing import Any

from lander_cli.hosts.python.session import Session

_MOST_READS = 20_000  # in a frame; a loop that waits for the clock then gets the next
_ROUNDING = 1.0  # ms, by which a tape's time may precede the end of a wait


class Clock:
    def __init__(self, session: Session) -> None:
        self._session, self._now, self._reads = session, 0.0, 0
        self._lead = 0.0  # the ms that the game waited while loading, or longer than on its tape
        self.has_waited = False  # since the game last looked for input
        session.on_frame.append(self._end_frame)

    def now(self) -> float:
        """Return the ms since the game began."""
        self._reads += 1
        if self._reads > _MOST_READS:
            self._session.end_frame(idle=True)
        due = self._session.time() + self._lead
        if self._reads == 1 and self._now > due + _ROUNDING:  # or time would stand still until then
            self._lead += ceil(self._now - due)  # whole ms, so that `tick` rounds as it did
        self._now = max(self._now, self._session.time() + self._lead)
        return self._now

    def sleep(self, seconds: float) -> None:
        """The times of a tape cannot follow a wait, so it is reported."""
        wait = max(float(seconds), 0.0) * 1000
        self._now, self.has_waited = self.now() + wait, True
        self._session.report["waited"] = self._session.report.get("waited", 0.0) + wait
        self._lead += wait * self._session.is_loading
        self._session.wait(wait)

    def _end_frame(self) -> None:
        self._reads = 0


def replace(session: Session) -> Clock:
    clock, game = Clock(session), threading.get_ident()

    def put(name: str, own: Callable[..., Any]) -> None:
        real = getattr(time, name)
        setattr(time, name, lambda *args: (own if threading.get_ident() == game else real)(*args))

    def put_clock(name: str, start: float) -> None:
        put(name, lambda: (start + clock.now()) / 1000)
        put(f"{name}_ns", lambda: round((start + clock.now()) * 1e6))

    def put_work_clock(name: str, real: Callable[[], float]) -> None:
        def read() -> Any:
            """It stops while a game waits, so it does not follow the frames' times."""
            clock.now()
            return session.answer(f"time.{name}", real)

        put(name, read)

    def put_calendar(name: str, real: Callable[..., Any]) -> None:
        put(name, lambda seconds=None: real(time.time() if seconds is None else seconds))

    # A wait for another program, such as the one that lists the fonts, is none of the game's time.
    vars(subprocess)["time"] = SimpleNamespace(**vars(time))
    put("sleep", clock.sleep)
    _replace_select(clock, game)
    put_clock("time", session.setup["date"])
    for name in ("monotonic", "perf_counter"):
        put_clock(name, 1e6)
    for name in ("process_time", "process_time_ns", "thread_time", "thread_time_ns"):
        put_work_clock(name, getattr(time, name))
    for name in ("localtime", "gmtime", "ctime"):
        put_calendar(name, getattr(time, name))
    datetime.datetime = _DateTime  # type: ignore[misc]
    return clock


def _replace_select(clock: Clock, game: int) -> None:
    """asyncio sleeps by waiting for its sockets, until a clock has moved that here stands still."""
    real = selectors.DefaultSelector.select

    def select(self: selectors.DefaultSelector, timeout: float | None = None) -> Any:
        if timeout and threading.get_ident() == game and not real(self, 0):
            clock.sleep(timeout)
            timeout = 0
        return real(self, timeout)

    selectors.DefaultSelector.select = select  # type: ignore[method-assign]


class _Like(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, _RealDateTime)


class _DateTime(_RealDateTime, metaclass=_Like):
    @classmethod
    def now(cls, tz: Any = None) -> Any:
        return _RealDateTime.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.UTC).replace(tzinfo=None)
