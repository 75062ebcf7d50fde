"""The natural logarithm from `+ - * /` alone, so that it has the same bits everywhere."""

from lander_cli.numerics.jit import kernel

_LN_2 = 0.6931471805599453
_ROOT_2 = 1.4142135623730951


@kernel
def log(x: float) -> float:
    """Return the natural logarithm of a finite x above 0."""
    twos = 0.0
    while x < _ROOT_2 / 2.0:
        x, twos = x * 2.0, twos - 1.0
    while x > _ROOT_2:
        x, twos = x / 2.0, twos + 1.0
    # ln x = 2 (s + s³/3 + s⁵/5 + ...), with |s| below 0.18.
    s = (x - 1.0) / (x + 1.0)
    series = 0.0
    for odd in range(21, 1, -2):
        series = (series + 1.0 / odd) * (s * s)
    return twos * _LN_2 + 2.0 * (s + s * series)
