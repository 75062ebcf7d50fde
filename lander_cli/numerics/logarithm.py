"""The natural logarithm from `+ - * /` alone, so that it has the same bits everywhere."""

from lander_cli.numerics.jit import inlined

_LN_2 = 0.6931471805599453
_ROOT_2 = 1.4142135623730951
_POWERS = (512, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1)  # the smallest floats need 512 twice
_FACTORS = tuple(float(1 << power) for power in _POWERS)


@inlined
def log(x: float) -> float:
    """Return the natural logarithm of a finite x above 0. With no branch, it can use vectors."""
    twos = 0.0
    for step in range(len(_POWERS)):  # a binary search for the power of 2 that brings x near 1
        power, factor = _POWERS[step], _FACTORS[step]
        small, large = x * factor < _ROOT_2, x > _ROOT_2 / 2.0 * factor
        x *= factor if small else 1.0 / factor if large else 1.0
        twos += -power if small else power if large else 0.0
    # ln x = 2 (s + s³/3 + s⁵/5 + ...), with |s| below 0.18.
    s = (x - 1.0) / (x + 1.0)
    series = 0.0
    for odd in range(21, 1, -2):
        series = (series + 1.0 / odd) * (s * s)
    return twos * _LN_2 + 2.0 * (s + s * series)
