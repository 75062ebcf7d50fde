"""The exponential from `+ - * /` and `floor` alone, so that it has the same bits everywhere."""

from math import inf

from lander_cli.numerics.jit import floor, inlined
from lander_cli.numerics.scalars import clamp

_LOG2_E = 1.4426950408889634
# ln 2 in two parts (Cody and Waite). The first is short, so that its multiples are exact.
_LN_2_HIGH, _LN_2_LOW = 0.6931471803691238, 1.9082149292705877e-10


@inlined
def exp(x: float) -> float:
    """Return e to the power x, to about an ulp. It is exactly 1 at 0."""
    if not -746.0 < x < 710.0:
        return 0.0 if x < 0.0 else x * inf
    twos = floor(x * _LOG2_E + 0.5)
    r = (x - twos * _LN_2_HIGH) - twos * _LN_2_LOW
    value = _series(r)
    if -62.0 <= twos <= 0.0:  # as in a decay; the power is exact, and ready before the series
        return value * (1.0 / (1 << int(-twos)))
    # Times 2 to the `twos`, in two halves: the whole power may not be a float.
    count, factor = int(abs(twos)), 2.0 if twos > 0.0 else 0.5
    half, bits = 1.0, count >> 1
    value *= factor if count & 1 else 1.0
    while bits:
        half *= factor if bits & 1 else 1.0
        factor, bits = factor * factor, bits >> 1
    return value * half * half


@inlined
def bounded_exp(x: float) -> float:
    """Return e to the power x, to 13 digits, with x held within ±48.

    Unlike `exp` it takes the same steps for every x, so vector lanes can use it.
    """
    value = _series(clamp(x, -48.0, 48.0) * (1.0 / 128.0))
    for _ in range(7):
        value *= value
    return value


@inlined
def _series(r: float) -> float:
    """Return e to the power r by its Taylor series, for |r| up to about ln 2 / 2.

    Pairs of terms are independent, so the CPU overlaps them.
    """
    r2 = r * r
    r4 = r2 * r2
    series = ((1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))) + r4 * (
        ((1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880)))
        + r4 * ((1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600 + r * (1 / 6227020800)))
    )
    return 1.0 + (r + r2 * series)
