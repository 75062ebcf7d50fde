import math

import pytest
from pytest import approx

from tests.support import LEVEL, fly

PAD = {"terrain__pads": [[-30, -20], [-5, 5]], "limits__require_pad": True}


def touch(points=LEVEL, **keys):
    return fly(points, **{"start__y": 3, "start__vy": -1, "physics__gravity": 0} | keys)


def named(flight, name):
    return next(check for check in flight.checks if check.name == name)


@pytest.mark.parametrize(
    ("name", "key", "limit", "sign"),
    [
        ("max_vertical_speed", "start__vy", 2, -1),
        ("max_horizontal_speed", "start__vx", 1, 1),
        ("max_horizontal_speed", "start__vx", 1, -1),
        ("max_tilt", "start__angle", 10, 1),
        ("max_tilt", "start__angle", 10, -1),
    ],
)
def test_a_maximum_just_below_at_and_just_above(name, key, limit, sign):
    for value in (math.nextafter(limit, 0), limit, math.nextafter(limit, 99)):
        flight = touch(**{key: sign * value})
        assert flight.reasons == (() if value < limit else (name,))
        assert (
            flight.row(-1)["state"] == flight.outcome == ("CRASHED" if flight.reasons else "LANDED")
        )
        check = named(flight, name)
        assert (check.value, check.limit, check.margin) == (value, limit, limit - value)


def test_the_slope_just_below_at_and_just_above():
    ramp = [[-10, -10], [10, 10]]
    for limit, reasons in ((45.000001, ()), (45, ("max_slope",)), (44.999999, ("max_slope",))):
        assert touch(ramp, start__y=4, limits__max_slope=limit).reasons == reasons


def test_the_slope_is_that_of_the_steepest_segment_touched():
    # The right foot comes down on the 1 in 4; the left hangs above steeper ground.
    flight = touch([[-3, -3], [0, 0], [8, 2]], limits__max_slope=30)
    assert named(flight, "max_slope").value == approx(math.degrees(math.atan(0.25)))


def test_the_fuel_reserve_just_below_at_and_just_above():
    for fuel, reasons in ((4.999999, ("min_fuel",)), (5, ()), (5.000001, ())):
        flight = touch(start__fuel=fuel, limits__min_fuel=5)
        assert (flight.reasons, named(flight, "min_fuel").margin) == (reasons, fuel - 5)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("x", "margin"), [(2.99, 0.01), (3, 0), (3.01, -0.01)])
def test_both_feet_must_be_on_the_pad(side, x, margin):
    flight = touch(start__x=side * x, **PAD)
    assert flight.reasons == (("require_pad",) if margin < 0 else ())
    assert named(flight, "require_pad").margin == approx(margin)
    assert flight.touchdown["miss_distance"] == approx(x)


def test_a_foot_on_each_of_two_pads_is_on_neither():
    flight = touch(terrain__pads=[[-9, -1], [1, 9]], limits__require_pad=True)
    assert flight.reasons == ("require_pad",)


def test_with_no_pad_there_is_no_miss_distance():
    flight = touch([[-10, -1], [10, 1]], limits__require_pad=True)
    assert (flight.reasons, flight.touchdown["miss_distance"]) == (("require_pad",), None)


def test_angle_359_is_a_tilt_of_1():
    flight = touch(start__angle=359)
    assert (flight.outcome, flight.row(0)["angle"], named(flight, "max_tilt").value) == (
        "LANDED",
        -1,
        1,
    )


def test_every_broken_limit_is_a_reason_and_a_crash_can_be_expected():
    flight = touch(start__vy=-9, start__vx=9, start__angle=20, expect="CRASHED")
    assert flight.reasons == ("max_vertical_speed", "max_horizontal_speed", "max_tilt")
    assert flight.passed is True
    assert touch(expect="CRASHED").passed is False
