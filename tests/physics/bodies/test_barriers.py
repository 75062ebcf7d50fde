"""Nothing passes through a wall, the ground, a segment or the paddle."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.physics.bodies.scenes import by_frame, play

SPEEDS = st.sampled_from([30, 500, 1e4, 1e6, 1e9])
SHARES = st.sampled_from([0, 0.5, 1])


def swarm(speed, region, count=30):
    return [{"count": count, "radius": [0.02, 0.5], "speed": [speed / 2, speed], "region": region}]


@settings(max_examples=40)
@given(st.integers(0, 999), SPEEDS, SHARES, SHARES)
def test_no_body_leaves_a_cage_of_segments_with_sharp_corners(seed, speed, bounce, friction):
    corners = np.array([(5, 20), (75, 12), (30, 45)])
    sides = np.hstack((corners, np.roll(corners, -1, axis=0))).tolist()
    flight = play(
        seed=seed,
        physics={"gravity": 10, "restitution": bounce, "friction": friction},
        segment=[dict(zip(("x0", "y0", "x1", "y1"), side, strict=True)) for side in sides],
        fill=swarm(speed, [25, 22, 40, 30]),
        sim__max_time=1,
    )
    c = flight.arrays
    for x0, y0, x1, y1 in sides:
        inside = ((x1 - x0) * (c["y"] - y0) - (y1 - y0) * (c["x"] - x0)) / np.hypot(
            x1 - x0, y1 - y0
        )
        assert (inside / c["radius"]).min() > 0.49


@settings(max_examples=40)
@given(st.integers(0, 999), SPEEDS, SHARES, st.sampled_from(["semi-implicit", "trapezoid"]))
def test_no_body_enters_jagged_ground_or_leaves_the_box(seed, speed, bounce, integrator):
    xs, ys = np.linspace(3, 77, 150), 1 + 19 * np.random.default_rng(seed).random(150) ** 4
    flight = play(
        seed=seed,
        physics={"gravity": 50, "restitution": bounce},
        terrain__points=np.column_stack((xs, ys)).tolist(),
        fill=swarm(speed, [0, 21, 80, 40]),
        sim={"max_time": 1.5, "integrator": integrator},
    )
    c = flight.arrays
    assert (c["y"] > np.interp(c["x"], xs, ys)).all()
    assert (np.min([c["x"], 80 - c["x"], 60 - c["y"]], axis=0) / c["radius"]).min() > 0.49


def test_a_ball_crosses_the_box_several_times_in_a_substep_as_its_mirror_image_would():
    perfect = {"gravity": 0, "restitution": 1, "friction": 0}
    start = {"x": 10, "y": 10, "vx": 50_000, "vy": 31_000, "radius": 1}
    c = play(physics=perfect, body=[start], sim__max_time=0.5).arrays
    for name, room in (("x", 78), ("y", 58)):
        unfolded = 9 + start[f"v{name}"] * c["t"]
        assert c[name] == approx(1 + room - np.abs(unfolded % (2 * room) - room), abs=1e-6)


def test_the_end_of_a_segment_is_a_point_to_glance_off_or_just_miss():
    perfect = {"gravity": 0, "restitution": 1, "friction": 0}
    bodies = [{"x": 10, "y": y, "vx": 2000, "radius": 1} for y in (40 + 0.5**0.5, 18.999)]
    post = {"x0": 30, "y0": 20, "x1": 30, "y1": 40}
    c = by_frame(play(physics=perfect, segment=[post], body=bodies, sim__max_time=1 / 60))
    assert [*c["vx"][-1], *c["vy"][-1]] == approx([0, 2000, 2000, 0], abs=1e-6)


def test_a_great_weight_cannot_press_a_grain_through_a_segment():
    grain, boulder = {"x": 40, "y": 20.05, "radius": 0.05}, {"x": 40, "y": 40, "radius": 5}
    shelf = {"x0": 0, "y0": 20, "x1": 80, "y1": 20}
    flight = play(physics__gravity=100, segment=[shelf], body=[grain, boulder], sim__max_time=3)
    assert flight.arrays["y"].min() > 20.024


@pytest.mark.parametrize("speed", [20, 5000, 1e6])
def test_the_paddle_stops_a_ball_however_fast(speed):
    start = {"x": 40, "y": 30, "vy": -speed, "radius": 0.05}
    flight = play(physics__restitution=1, paddle={}, body=[start], sim__max_time=2)
    assert (flight.outcome, flight.arrays["y"].min() >= 6.05) == ("COMPLETED", True)
    assert flight.arrays["hits"][-1] >= 1


def test_a_fast_paddle_strikes_a_ball_with_its_end_and_stops_at_the_wall():
    flight = play(
        physics={"gravity": 0, "friction": 0},
        world={"width": 1000, "height": 60},
        paddle={"x": 10, "y": 6, "width": 2, "speed": 3000, "end_on_miss": False},
        body=[{"x": 40, "y": 6, "radius": 0.1}],
        script=[{"at": 0, "move": 1}],
        sim__max_time=1,
    )
    c = flight.arrays
    assert c["vx"][1] == approx(6000)
    assert (c["paddle_x"][1], c["paddle_x"].max(), c["paddle_x"][-1]) == approx((60, 999, 999))
    assert c["x"].min() >= 0 and c["x"].max() <= 1000
