"""How many cores this machine lends to lander, and how fast it runs Python."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_REFERENCE_SECONDS = 0.00019  # that the loop below takes on a Zen 5 core, under Python 3.11


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def here(seconds: float) -> float:
    """Return about how long work in Python takes here, if it takes this long on a Zen 5 core."""
    return seconds * _slowness()


@cache
def _slowness() -> float:
    def timed() -> float:
        start = time.perf_counter()
        sum(x * 0.5 + 1.0 for x in range(5000))
        return time.perf_counter() - start

    return min(timed() for _ in range(5)) / _REFERENCE_SECONDS


# A byte that is not 0 while a pilot's own code is being timed.
pilots_beacon: ContextVar[Any] = ContextVar("beacon", default=None)


@contextmanager
def off_the_pilots_clock() -> Iterator[None]:
    """Do not charge a pilot for slow work of lander's that it has called."""
    beacon = pilots_beacon.get() or bytearray(1)
    mark, beacon[0] = beacon[0], 0
    yield
    beacon[0] = mark
