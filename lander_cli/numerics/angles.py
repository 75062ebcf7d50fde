"""Trigonometry in degrees from `+ - * /`, `sqrt` and `floor`, which IEEE 754 fixes to the bit.

The C library's versions differ between systems, and even between CPUs on one system.
"""

from math import sqrt

from lander_cli.numerics.jit import floor, inlined
from lander_cli.numerics.scalars import greater, lesser

RADIAN = 0.017453292519943295  # π / 180


@inlined
def wrap(angle: float) -> float:
    """Return the same direction within (-180, 180]."""
    if -180.0 < angle <= 180.0:
        return angle
    angle -= 360.0 * floor(angle * (1.0 / 360.0) + 0.5)
    return angle + 360.0 if angle <= -180.0 else angle - 360.0 if angle > 180.0 else angle


@inlined
def sincos(angle: float) -> tuple[float, float]:
    """Return the sine and cosine: exact at multiples of 90°, and exactly odd and even."""
    size, quadrant = abs(angle), 0.0
    if size > 45.0:
        quarters = floor(size * (1.0 / 90.0) + 0.5)
        size -= 90.0 * quarters
        quadrant = quarters - 4.0 * floor(quarters * 0.25)
    x = size * RADIAN
    # Taylor series on |x| <= π/4. Pairs of terms are independent, so the CPU overlaps them.
    x2 = x * x
    x4 = x2 * x2
    x8 = x4 * x4
    odd = ((-1 / 6 + x2 * (1 / 120)) + x4 * (-1 / 5040 + x2 * (1 / 362880))) + x8 * (
        (-1 / 39916800 + x2 * (1 / 6227020800))
        + x4 * (-1 / 1307674368000 + x2 * (1 / 355687428096000))
    )
    even = ((-1 / 2 + x2 * (1 / 24)) + x4 * (-1 / 720 + x2 * (1 / 40320))) + x8 * (
        (-1 / 3628800 + x2 * (1 / 479001600)) + x4 * (-1 / 87178291200 + x2 * (1 / 20922789888000))
    )
    sine = x + x * x2 * odd
    cosine = 1.0 + x2 * even
    if quadrant == 1.0 or quadrant == 3.0:
        sine, cosine = cosine, 0.0 - sine
    if quadrant >= 2.0:
        sine, cosine = 0.0 - sine, 0.0 - cosine
    return (0.0 - sine if angle < 0.0 else sine), cosine


@inlined
def bearing(right: float, up: float) -> float:
    """Return the direction of a vector: 0 is up, positive is clockwise.

    Exact at multiples of 45°.
    """
    across, along = abs(right), abs(up)
    if across == along:
        angle = 45.0 if along > 0.0 else 0.0
    else:
        angle = _arctangent(lesser(along, across) / greater(across, along))
        angle = angle if across < along else 90.0 - angle
    if up < 0.0:
        angle = 180.0 - angle
    return 0.0 - angle if right < 0.0 else angle


@inlined
def _arctangent(ratio: float) -> float:
    """Return the arctangent in degrees, for a ratio from 0 to 1."""
    base = 0.0
    if ratio > 0.41421356237309503:  # tan 22.5°: measure from 45° instead
        base = 45.0
        ratio = (ratio - 1.0) / (ratio + 1.0)
    x = ratio / (1.0 + sqrt(1.0 + ratio * ratio))  # the tangent of half the angle, below 0.2
    x2 = x * x
    x4 = x2 * x2
    x8 = x4 * x4
    series = ((-1 / 3 + x2 * (1 / 5)) + x4 * (-1 / 7 + x2 * (1 / 9))) + x8 * (
        ((-1 / 11 + x2 * (1 / 13)) + x4 * (-1 / 15 + x2 * (1 / 17)))
        + x8 * (-1 / 19 + x2 * (1 / 21))
    )
    return base + (x + x * x2 * series) * (2.0 / RADIAN)
