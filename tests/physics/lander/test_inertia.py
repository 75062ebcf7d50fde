"""Turning with inertia, side thrust, and how `attitude` steers."""

import math

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.errors import LanderWarning
from tests.support import fly, hold, mission, write

SPACE = {"physics__gravity": 0, "sim__max_time": 4, "sim__integrator": "trapezoid"}
PLAIN = "frame t x y vx vy angle altitude fuel accel throttle turn state"


def test_a_column_exists_only_in_flights_that_use_it():
    def added(**keys):
        names = " ".join(fly(sim__max_time=0.1, **keys).arrays)
        assert names.startswith(PLAIN)
        return names.removeprefix(PLAIN).split()

    assert added() == added(physics__drag=1) == added(physics__radius=1e6) == []
    assert added(physics__turn_accel=1) == ["spin"]
    assert added(physics__side_accel=1) == ["strafe"]
    assert added(physics__drag=1, physics__gusts=1) == ["wind"]
    assert added(legs={}) == ["spin", "stroke_left", "stroke_right", "touching", "tip_margin"]


def test_turn_is_a_torque_that_turn_rate_does_not_bound():
    keys = {"physics__turn_accel": 10, "physics__turn_rate": 5, "start__spin": -3}
    last = fly(script=hold(turn=0.5), **keys, **SPACE).row(-1)
    assert (last["spin"], last["angle"]) == approx((-3 + 5 * 4, -3 * 4 + 5 * 4**2 / 2))


def test_damping_slows_a_spin_exponentially():
    last = fly(physics__turn_accel=0, physics__spin_damping=0.5, start__spin=40, **SPACE).row(-1)
    assert (last["spin"], last["angle"]) == approx((40 / math.e**2, 80 * (1 - math.e**-2)), 0.01)


def test_spin_is_judged_at_touchdown():
    keys = {"start__y": 2, "physics__turn_accel": 1, "start__spin": -5}
    assert fly(limits__max_spin=4, **keys).reasons == ("max_spin",)
    assert fly(limits__max_spin=6, **keys).checks[-1].margin == 1
    with pytest.raises(lander.LanderError, match=r"needs physics\.turn_accel"):
        mission(limits__max_spin=4)


@pytest.mark.parametrize("delay", [0, 0.2, 1])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"physics__turn_accel": 40},
        {"physics__turn_accel": 40, "sim__substeps": 4, "physics__spin_damping": 2},
        {"physics__turn_accel": 20, "sim__integrator": "trapezoid", "sim__rate": 5},
        {"physics__turn_accel": 2000, "start__spin": -30},
    ],
    ids=str,
)
@pytest.mark.parametrize("target", [5, -100])
def test_attitude_settles_without_overshoot(target, keys, delay):
    usual = {"physics__gravity": 0, "sim__max_time": 9, "sim__rate": 20}
    flight = fly(script=hold(attitude=target), faults__control_delay=delay, **(usual | keys))
    angles = flight.arrays["angle"]
    assert (angles / target).max() < 1 + 1e-3
    assert angles[-5:] == approx(target, abs=1e-3)
    assert np.abs(np.diff(angles)).max() * flight.mission.sim.rate < 60 + 1e-6
    assert lander.replay(flight).hash == flight.hash


def test_a_turn_with_inertia_is_nearly_the_quickest():
    flight = fly(script=hold(attitude=30), physics__turn_accel=10, **SPACE)
    arrival = flight.arrays["t"][np.abs(flight.arrays["angle"] - 30) < 0.01][0]
    assert 1 < arrival / (2 * math.sqrt(30 / 10)) < 1.05


def test_strafe_pushes_along_the_right_and_burns_fuel():
    keys = {"physics__side_accel": 2, "start__angle": 30, "script": hold(strafe=-0.5)} | SPACE
    last = fly(**keys).row(-1)
    assert (last["vx"], last["vy"]) == approx((-4 * math.sqrt(3) / 2, 4 / 2))
    assert last["fuel"] == approx(100 - 4 * 0.012)
    dry = fly(start__fuel=0.012, **keys).row(-1)
    assert (math.hypot(dry["vx"], dry["vy"]), dry["fuel"]) == (approx(1), 0)
    rocket = fly(rocket={"dry_mass": 900, "max_thrust": 1, "exhaust_speed": 100}, **keys).row(-1)
    assert 900 + rocket["fuel"] == approx(1000 * math.exp(-4 / 100), rel=1e-5)


def test_strafe_is_a_control_from_every_source():
    keys = {"physics__side_accel": 2, "faults__control_delay": 0.5} | SPACE
    flight = fly(script=[{"at": 1, "strafe": 1}], **keys)
    assert flight.row(-1)["vx"] == approx(2 * 2.5)
    flight.save("strafe.parquet")
    write("table.csv", "t,strafe\n1,1\n")
    write("keys.csv", "t,type,code\n0,keyup,KeyX\n1,keydown,KeyX\n")
    for inputs in ("strafe.parquet", "table.csv", "keys.csv"):
        assert lander.run(mission(**keys), inputs=inputs).hash == flight.hash

    def pilot(_):
        return lambda state: {"strafe": float(state.t >= 1)}

    assert lander.run(mission(**keys), pilot=pilot).hash == flight.hash
    assert lander.verify("strafe.parquet").passed
    assert not lander.diff(flight, fly(**SPACE)).passed


def test_strafe_without_side_thrusters_is_never_dropped_in_silence():
    with pytest.raises(lander.LanderError, match=r"needs physics\.side_accel"):
        mission(script=hold(strafe=1))
    with pytest.raises(lander.LanderError, match=r"needs physics\.side_accel"):
        lander.run(mission(), pilot=lambda _: lambda state: {"strafe": 1})
    with pytest.warns(LanderWarning, match="ignoring the columns 'strafe'"):
        lander.run(mission(**SPACE), inputs=write("table.csv", "t,turn,strafe\n1,0,1\n"))
    fly(physics__side_accel=1, script=hold(strafe=1), **SPACE).save("strafe.parquet")
    with pytest.warns(LanderWarning, match="strafe is left out"):
        lander.run(mission(**SPACE), inputs="strafe.parquet")
