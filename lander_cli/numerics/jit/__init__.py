"""Runs the same plain Python functions either interpreted or compiled by numba."""

from lander_cli.numerics.jit.entry import Entry, entry, force_mode, prepare
from lander_cli.numerics.jit.forecast import Job
from lander_cli.numerics.jit.kernels import (
    Floats,
    Integers,
    as_memoryviews,
    floor,
    inlined,
    kernel,
    prefer_wide_vectors,
    prefetch,
)

__all__ = [
    "Entry", "Floats", "Integers", "Job", "as_memoryviews", "entry", "floor", "force_mode",
    "inlined", "kernel", "prefer_wide_vectors", "prefetch", "prepare",
]  # fmt: skip
