"""The natural logarithm from `+ - * /` alone, so that it has the same bits everywhere."""

from lander_cli.numerics.jit import inlined

_LN_2 = 0.6931471805599453
_ROOT_2 = 1.4142135623730951


@inlined
def log(x: float) -> float:
    """Return the natural logarithm of an x from 2⁻⁶³ to 1. With no branch, it can use vectors."""
    twos = 0.0
    for step in range(6):  # double x until it reaches √½, by a binary search
        doublings = 32 >> step
        small = x * (1 << doublings) < _ROOT_2
        x, twos = x * (1 << doublings) if small else x, twos - doublings if small else twos
    # ln x = 2 (s + s³/3 + s⁵/5 + ...), with |s| below 0.18.
    s = (x - 1.0) / (x + 1.0)
    series = 0.0
    for odd in range(21, 1, -2):
        series = (series + 1.0 / odd) * (s * s)
    return twos * _LN_2 + 2.0 * (s + s * series)
