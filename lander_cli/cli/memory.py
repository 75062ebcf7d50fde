"""Makes the libraries fit under `ulimit -v`, which counts what they reserve and never use."""

import os
import sys


def fit_address_limit() -> None:
    """Shrink the libraries' reservations. Call this before NumPy and Arrow are imported."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own reserves 1 GB at once
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # 40 MB a core, for no gain here
