import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import fly, hold, mission


def first_frame(flight, column="throttle"):
    return int(np.argmax(flight.arrays[column] != 0))


def test_every_decimal_time_falls_on_its_own_frame():
    sim = mission(sim__rate=50).sim
    assert [sim.frame_at(float(f"{k / 50:.2f}")) for k in range(3000)] == list(range(3000))
    assert (
        first_frame(fly(script=[{"at": 0.58, "throttle": 1}], sim__rate=50, sim__max_time=1)) == 29
    )


def test_half_a_frame_rounds_up():
    assert (
        first_frame(fly(script=[{"at": 0.29, "throttle": 1}], sim__rate=50, sim__max_time=1)) == 15
    )


def test_a_condition_fires_on_the_first_row_that_meets_it_and_only_once():
    flight = fly(script=[{"when": "vy < -3", "throttle": 0.2}], sim__max_time=5)
    assert first_frame(flight) == 112  # 3 / 1.62 × 60 = 111.1
    assert (flight.row(-1)["throttle"], flight.row(-1)["vy"] > 0) == (0.2, True)


def test_a_step_waits_for_the_one_before_and_values_hold():
    script = [{"when": "t >= 2", "throttle": 0.1}, {"at": 1, "turn": 0.5}, {"at": 3, "turn": 0}]
    flight = fly(script=script, sim__rate=1, sim__max_time=5)
    assert flight.arrays["throttle"].tolist() == [0, 0, 0.1, 0.1, 0.1, 0.1]
    assert flight.arrays["turn"].tolist() == [0, 0, 0.5, 0, 0, 0]


def test_attitude_turns_the_short_way_holds_and_is_cancelled_by_a_turn():
    script = [{"at": 0, "attitude": -100}, {"at": 2, "throttle": 0.1}, {"at": 3, "turn": -0.5}]
    flight = fly(script=script, start__angle=170, sim__rate=1, sim__max_time=5)
    assert flight.arrays["angle"] == approx([170, -130, -100, -100, -130, -160])
    assert flight.arrays["turn"] == approx([1, 0.5, 0, -0.5, -0.5, -0.5])


def test_a_step_after_the_end_changes_nothing_but_is_a_warning():
    with pytest.warns(lander.LanderWarning, match=r"step 2 \(at = 500\) never fired"):
        late = fly(script=[*hold(turn=0.1), {"at": 500, "throttle": 1}])
    assert late.hash == fly(script=hold(turn=0.1)).hash


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([{"at": 5}, {"when": "t > 1"}, {"at": 4}], "step 3 at: 4 s comes after a step at 5 s"),
        ([{"at": -1}], "cannot be -1"),
        ([{"throttle": 1}], "exactly one of at and when"),
        ([{"at": 0, "when": "t > 1"}], "exactly one of at and when"),
        (hold(throtle=1), "Did you mean throttle"),
        (hold(throttle=40), "from 0 to 1"),
        (hold(throttle=float("nan")), "cannot be nan"),
        (hold(throttle=True), "cannot be true"),
        (hold(turn=1, attitude=5), "both attitude and turn"),
        ([{"when": "altitud < 4"}], "Did you mean altitude"),
        ([{"when": "__import__('os').getpid() > 0"}], "not allowed"),
    ],
)
def test_a_bad_script_is_refused_when_the_mission_loads(script, message):
    with pytest.raises(lander.LanderError, match=message):
        mission(script=script)
