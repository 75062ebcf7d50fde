import math

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.numerics.angles import bearing, sincos, wrap

angles = st.floats(-720, 720, allow_subnormal=False)
lengths = st.floats(1e-6, 1e6) | st.floats(-1e6, -1e-6)


def ulps(value, exact):
    return float(abs(mpmath.mpf(value) - exact)) / math.ulp(float(exact))


def test_sine_and_cosine_are_within_three_ulp():
    with mpmath.workdps(40):
        for step in range(-2600, 2600):
            angle = step * 0.1387
            half_turns = mpmath.mpf(angle) / 180
            sin, cos = sincos(angle)
            assert ulps(sin, mpmath.sinpi(half_turns)) <= 3
            assert ulps(cos, mpmath.cospi(half_turns)) <= 3


@pytest.mark.parametrize("quarters", range(-8, 9))
def test_right_angles_are_exact_with_no_negative_zero(quarters):
    exact = [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)][quarters % 4]
    assert repr(sincos(90.0 * quarters)) == repr(exact)


@given(angles)
def test_sine_is_odd_and_cosine_even(angle):
    sin, cos = sincos(angle)
    assert sincos(-angle) == (-sin, cos)


@given(lengths, lengths)
def test_bearing_is_within_five_ulp(right, up):
    with mpmath.workdps(40):
        assert ulps(bearing(right, up), mpmath.degrees(mpmath.atan2(right, up))) <= 5


def test_bearing_is_exact_on_the_compass_points():
    points = [(0, 1), (2, 2), (3, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-5, 5), (0, 0)]
    assert [bearing(*point) for point in points] == [0, 45, 90, 135, 180, -135, -90, -45, 0]


@pytest.mark.parametrize(
    ("angle", "wrapped"), [(359, -1), (180, 180), (-180, 180), (181, -179), (540, 180), (-720, 0)]
)
def test_wrap(angle, wrapped):
    assert wrap(angle) == wrapped
