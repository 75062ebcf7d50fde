"""Comparisons spelled out, because `min` and `max` may pick another zero when compiled."""

from lander_cli.numerics.jit import inlined

NEVER = 2.0  # as the share of a step at which something happens: beyond its end


@inlined
def lesser(a: float, b: float) -> float:
    return b if b < a else a


@inlined
def greater(a: float, b: float) -> float:
    return b if b > a else a


@inlined
def clamp(value: float, low: float, high: float) -> float:
    value = low if value < low else value
    return high if value > high else value
