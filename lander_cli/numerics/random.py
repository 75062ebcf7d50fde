"""Counter-based random numbers: a draw depends on its seed, purpose, case and index alone.

The mixer is Threefry-2x32 with 20 rounds (Salmon and others, "Parallel random numbers: as easy
as 1, 2, 3", 2011). Every intermediate fits a signed 64-bit integer, so the same lines serve
Python integers, NumPy arrays and compiled code.
"""

import zlib
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel
from lander_cli.numerics.logarithm import log

_WORD = 0xFFFFFFFF
_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)


class Stream(NamedTuple):
    """The key of one independent sequence of draws."""

    low: int
    high: int


def stream(seed: Any, purpose: str) -> Stream:
    """Return the key for one use of a seed. An array of seeds gives a key of arrays."""
    return coded_stream(seed, purpose_code(purpose))


def purpose_code(purpose: str) -> int:
    return zlib.crc32(purpose.encode())


@kernel
def coded_stream(seed: Any, code: int) -> Stream:
    low, high = threefry(Stream(seed & _WORD, (seed >> 32) & _WORD), code, 0)
    return Stream(low, high)


@inlined
def uniform(key: Stream, index: Any, case: Any) -> Any:
    """Draw number `index` of a case, in [0, 1) with 53 random bits. Either may be an array."""
    high, low = threefry(key, index, case)
    return ((high << 21) | (low >> 11)) / 9007199254740992.0


def uniforms(key: Stream, count: int) -> Floats:
    values: Floats = uniform(key, np.arange(count, dtype=np.int64), np.int64(0))
    return values


@inlined
def normal(key: Stream, index: int, case: int) -> float:
    """Return a standard normal draw, by the Box-Muller transform."""
    first, second = threefry(key, index, case)
    _, cos = sincos((second + 0.5) * (360.0 / 4294967296.0))
    return sqrt(-2.0 * log((first + 0.5) / 4294967296.0)) * cos


def draws(key: Stream, index: Any, cases: Integers, bell: bool = False) -> Floats:
    """Return a uniform draw for each case, or with `bell` a normal one."""
    values = np.empty(len(cases))
    _fill(key, np.zeros(len(cases), np.int64) + index, cases, bell, values)
    return values


@Entry
def _fill(key: Stream, indexes: Integers, cases: Integers, bell: bool, values: Floats) -> None:
    for at in range(len(values)):
        index, case = indexes[at], cases[at]
        values[at] = normal(key, index, case) if bell else uniform(key, index, case)


@inlined
def threefry(key: Stream, a: Any, b: Any) -> tuple[Any, Any]:
    """Mix two 32-bit counters (integers, or arrays of them) into two random words."""
    schedule = (key.low, key.high, key.low ^ key.high ^ 0x1BD11BDA)
    a = (a + schedule[0]) & _WORD
    b = (b + schedule[1]) & _WORD
    for block in range(1, 6):
        for turn in range(4):
            bits = _ROTATIONS[(4 * (block - 1) + turn) % 8]
            a = (a + b) & _WORD
            b = (((b << bits) | (b >> (32 - bits))) & _WORD) ^ a
        a = (a + schedule[block % 3]) & _WORD
        b = (b + schedule[(block + 1) % 3] + block) & _WORD
    return a, b
