"""Exact ties and far ends, each with an answer that can be worked out by hand."""

import pytest
from pytest import approx

import lander_cli as lander
from tests.support import fly, mission

WEIGHTLESS = {"physics__gravity": 0, "start__y": 50}


def column(flight, name):
    return flight.arrays[name].tolist()


def test_half_turns_are_180_from_either_side():
    turns = {0: 0.25, 8: -0.25, 16: 1, 18: -1}  # 135° a frame, and then 540°
    script = [{"at": at, "turn": turn} for at, turn in turns.items()]
    script += [{"at": 20, "attitude": -179.5}, {"at": 21, "attitude": 180.5}]
    keys = {"sim__rate": 1, "sim__max_time": 22, "physics__turn_rate": 540, "start__angle": -180}
    there = [180, -45, 90, -135, 0, 135, -90, 45]
    back = [180, 45, -90, 135, 0, -135, 90, -45]
    angles = column(fly(**WEIGHTLESS, **keys, script=script), "angle")
    assert angles == approx([*there, *back, 180, 0, 180, 0, 180, -179.5, -179.5])


def test_an_attitude_is_reached_through_a_long_delay_without_overshooting():
    keys = {"sim__rate": 10, "sim__max_time": 2.3, "faults__control_delay": 1.7}
    flight = fly(**WEIGHTLESS, **keys, script=[{"at": 0, "attitude": 20}])
    assert column(flight, "angle") == approx([0] * 18 + [6, 12, 18, 20, 20, 20])


def test_a_condition_whose_sides_are_equal_or_missing():
    first_frames = {
        "1 < frame": 2,
        "4 <= frame": 4,
        "frame == 6 or frame < 0": 6,
        "frame / (frame - 7) > 0": 8,
        "frame + 1 > 10 and not frame - 2 < 9": 11,
        "not 1 / (frame - 12) < 0": 13,
    }
    script = [{"when": text, "turn": 0.1 * n} for n, text in enumerate(first_frames, 1)]
    turns = column(fly(**WEIGHTLESS, sim__rate=1, sim__max_time=15, script=script), "turn")
    assert [turns.index(step["turn"]) for step in script] == list(first_frames.values())


def test_side_thrusters_burn_the_last_of_the_fuel_after_a_delay():
    keys = {"physics__side_accel": 2, "physics__fuel_per_dv": 0.5, "faults__control_delay": 0.5}
    script = [{"at": 0, "strafe": -0.7}, {"at": 1, "strafe": 1}]
    flight = fly(
        **WEIGHTLESS, **keys, sim__rate=4, sim__max_time=2.5, start__fuel=1.3, script=script
    )
    assert column(flight, "fuel") == approx([1.3] * 3 + [1.125, 0.95, 0.775, 0.6, 0.35, 0.1, 0, 0])
    assert flight.row(-1)["vx"] == approx(-0.7 / 0.5 + 0.6 / 0.5)


def test_a_pad_is_wider_than_the_craft_and_includes_its_ends():
    points = [[0, 2], [4, 2], [10, 0], [13, 0], [15, 0], [20, 3], [24.5, 3]]
    keys = {"limits__require_pad": True, "limits__min_fuel": 100}
    flight = fly(points, start__x=13, start__y=2.5, **keys)
    margins = {check.name: check.margin for check in flight.checks}
    assert flight.mission.pads == ((10, 15), (20, 24.5))
    assert (flight.outcome, margins["require_pad"], margins["min_fuel"]) == ("LANDED", 0, 0)


@pytest.mark.parametrize(
    ("width", "spacing", "pad_width", "grid"),
    [(200.5, 100, 10, [100]), (210, 100, 10, [200]), (90, 25, 10.25, [25, 75])],
    ids=["the end", "a pad's start", "a pad's end"],
)
def test_generated_ground_drops_a_point_within_a_hundredth_of_a_step_of(
    width, spacing, pad_width, grid
):
    terrain = {"width": width, "spacing": spacing, "pad_width": pad_width, "roughness": 3}
    made = lander.load_mission({"terrain": terrain, "start.x": 45})
    assert [x for x, _ in made.terrain.points] == sorted([0, *grid, *made.pads[0], width])


def test_the_autopilot_lands_from_above_the_terrains_last_point():
    keys = {"pilot": "auto", "sim__rate": 10, "start__x": 30, "start__y": 8}
    flight = fly([[0, 0], [24, 0], [30, 2]], terrain__pads=[[10, 22]], **keys)
    assert flight.outcome == "LANDED" and 12 <= flight.touchdown["x"] <= 20


def test_a_whirling_craft_strikes_with_the_first_corner_that_comes_round():
    # A corner is 2.5 m out and 36.87° below the level. It is 2.3 m down at 66.93°.
    keys = {"sim__rate": 1, "physics__turn_rate": 12_000, "physics__gravity": 0}
    touchdown = fly(**keys, start__y=2.3, script=[{"at": 0, "turn": 1}]).touchdown
    assert (touchdown["angle"], touchdown["t"]) == approx((30.056, 30.056 / 12_000), rel=1e-4)


def test_contact_is_found_to_a_micrometre_at_the_far_corner_of_the_world():
    keys = {"physics__gravity": 0, "sim__rate": 2, "sim__substeps": 1000, "start__vy": -900}
    flight = fly([[-1e9, -1e9], [1e9, -1e9]], start__x=10 - 1e9, start__y=5 - 1e9, **keys)
    assert flight.touchdown["t"] * 900 == approx(3.5, abs=1e-5)


def test_a_flight_that_outgrows_its_rows_twice_keeps_them_all():
    flight = fly(**WEIGHTLESS, sim__rate=1, sim__max_time=20_100, start__vx=2**-10)
    assert column(flight, "x") == [frame / 1024 for frame in range(20_101)]


def test_an_empty_table_of_faults_changes_no_bit():
    keys = {"start__y": 9, "pilot": "auto"}
    assert lander.run(mission(**keys, faults={})).hash == fly(**keys).hash


@pytest.mark.parametrize("drag", [None, 1e-12])
@pytest.mark.parametrize("delay", [0.2, 0.4])
def test_auto_allows_for_a_delay_whatever_else_the_mission_has(delay, drag):
    keys = {"faults.control_delay": delay, "start.fuel": 100, "physics.drag": drag}
    assert lander.run("apollo11", overrides=keys).outcome == "LANDED"
