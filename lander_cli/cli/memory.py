"""Makes the libraries fit under `ulimit -v`, which counts what they reserve and never use."""

import os
import sys
from contextlib import suppress

_MALLOC_ARENA_MAX = -8  # glibc's number for that setting


def fit_address_limit() -> None:
    """Must run before NumPy and Arrow are imported. Workers inherit it. No result changes."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own reserves 1 GB at once
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # 40 MB a core, and never called
    if "MALLOC_ARENA_MAX" not in os.environ:  # 64 MB a thread
        import ctypes

        os.environ["MALLOC_ARENA_MAX"] = "2"
        with suppress(AttributeError, OSError):  # another C library
            ctypes.CDLL(None).mallopt(_MALLOC_ARENA_MAX, 2)
