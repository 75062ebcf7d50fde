"""How many cores this machine lends to lander, and how fast it runs Python."""

import os
import time
from functools import cache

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
