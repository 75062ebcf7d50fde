import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import fly, hold, mission

SECONDS = {"sim__rate": 1, "sim__max_time": 6, "start__y": 900}


def test_the_engine_cuts_out_for_a_while_and_loses_thrust_for_good():
    faults = {"engine_out_at": 1, "engine_out_for": 2, "thrust_loss": 0.25, "thrust_loss_at": 4}
    flight = fly(script=hold(throttle=1), faults=faults, **SECONDS)
    assert flight.arrays["accel"].tolist() == [0, 18, 0, 0, 18, 13.5, 13.5]
    assert flight.row(-1)["fuel"] == approx(100 - 0.012 * 63)
    assert set(flight.arrays["throttle"]) == {1}  # what was asked for is what is stored


def test_a_stuck_turn_overrides_the_control():
    faults = {"stuck_turn": -0.5, "stuck_turn_at": 1, "stuck_turn_for": 2}
    flight = fly(script=hold(turn=0.25), faults=faults, **SECONDS)
    assert np.diff(flight.arrays["angle"]).tolist() == [15, -30, -30, 15, 15, 15]


def test_a_leak_empties_the_tank():
    flight = fly(faults={"fuel_leak": 40, "fuel_leak_at": 2}, **SECONDS)
    assert flight.arrays["fuel"].tolist() == [100, 100, 100, 60, 20, 0, 0]
    assert flight.row(-1)["state"] == "OUT_OF_FUEL"


def test_a_delay_is_the_same_flight_as_later_controls():
    delayed = fly(script=hold(throttle=0.05, turn=0.1), faults={"control_delay": 0.5})
    later = fly(script=[{"at": 0.5, "throttle": 0.05, "turn": 0.1}])
    assert delayed.table.drop(["throttle", "turn"]).equals(later.table.drop(["throttle", "turn"]))
    assert lander.replay(delayed).hash == delayed.hash


def test_noise_reaches_only_the_pilot_and_follows_its_seed():
    def readings(**faults):
        seen = []
        noisy = {"faults": {"position_noise": 2, "velocity_noise": 0.5, **faults}}
        made = mission(physics__gravity=0, sim__max_time=50)
        flight = lander.run(
            made,
            overrides=noisy,
            pilot=lambda _: lambda s: seen.append([s.x, s.vx, s.vy, s.angle]) or {},
        )
        assert not flight.arrays["x"].any()
        return np.array(seen)

    seen = readings()
    assert seen.std(axis=0) == approx([2, 0.5, 0.5, 0], rel=0.05)
    assert abs(np.corrcoef(seen[:, 1], seen[:, 2])[0, 1]) < 0.06
    assert (readings() == seen).all()
    assert (readings(noise_seed=1)[:, 0] != seen[:, 0]).all()


def test_the_autopilot_lands_through_some_noise_and_that_flight_replays():
    noise = {"position_noise": 0.1, "velocity_noise": 0.03, "angle_noise": 0.5}
    flight = lander.run("hop", overrides={"faults": noise})
    assert (flight.outcome, flight.hash != lander.run("hop").hash) == ("LANDED", True)
    assert lander.replay(flight).hash == flight.hash


@pytest.mark.parametrize("key", ["engine_out_for", "stuck_turn_at", "position_noise"])
def test_a_fault_that_cannot_take_effect_is_an_error(key):
    with pytest.raises(lander.LanderError, match="cannot take effect"):
        mission(faults={key: 1})
