"""Bodies against closed forms and the laws of conservation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import lander_cli as lander
from tests.physics.bodies.scenes import by_frame, energy, pile, play, spring_energy

SPACE = {"physics__gravity": 0, "world": {"width": 1000, "height": 1000}}


def ball(x, y, **keys):
    return {"x": x, "y": y, "radius": 1, **keys}


def last(flight, name):
    return by_frame(flight)[name][-1]


@pytest.mark.parametrize("speed", [0.5, 7, 300, 2500])
def test_an_elastic_head_on_hit_swaps_the_velocities(speed):
    bodies = [ball(450, 500, vx=speed), ball(452 + speed / 20, 500, vx=-speed / 2)]
    flight = play(**SPACE, physics__restitution=1, body=bodies, sim__max_time=0.1)
    assert last(flight, "vx") == approx([-speed / 2, speed], rel=1e-12)
    assert not last(flight, "vy").any() and not last(flight, "spin").any()


@pytest.mark.parametrize("e", [0, 0.3, 1])
def test_unequal_masses_part_as_newton_says(e):
    bodies = [ball(490, 500, vx=10, mass=3), ball(500, 500, mass=7, radius=4)]
    flight = play(**SPACE, physics__restitution=e, body=bodies, sim__max_time=1)
    assert last(flight, "vx") == approx([3 - 7 * e, 3 + 3 * e], abs=1e-9)


def test_a_glancing_hit_of_equal_smooth_balls_sends_them_off_at_right_angles():
    bodies = [ball(400, 501, vx=200), ball(500, 500)]
    flight = play(
        **SPACE, physics__restitution=1, physics__friction=0, body=bodies, sim__max_time=1
    )
    # The centres meet on a line at 30°.
    assert last(flight, "vx") == approx([50, 150])
    assert last(flight, "vy") == approx([50 * 3**0.5, -50 * 3**0.5])


def test_a_near_miss_at_speed_is_no_hit():
    flight = play(**SPACE, body=[ball(400, 502.001, vx=400), ball(500, 500)], sim__max_time=0.5)
    assert (last(flight, "vx").tolist(), last(flight, "vy").tolist()) == ([400, 0], [0, 0])


@pytest.mark.parametrize("gap", [0, 0.01])
@pytest.mark.parametrize("way", [1, -1])
def test_newtons_cradle_passes_the_blow_to_the_last_ball(gap, way):
    bodies = [ball(500 - 5 * way, 500, vx=5 * way)]
    bodies += [ball(500 + way * (2 + gap) * k, 500) for k in range(12)]
    order = slice(None, None, way)
    flight = play(**SPACE, physics__restitution=1, body=bodies[order], sim__max_time=2)
    assert last(flight, "vx")[order] == approx([0] * 12 + [5 * way], abs=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0, 1), st.floats(0, 1))
def test_momentum_is_conserved_between_bodies(seed, restitution, friction):
    cloud = {"count": 100, "radius": [0.2, 1], "speed": [0, 20], "region": [488, 488, 512, 512]}
    keys = {"physics__restitution": restitution, "physics__friction": friction, "seed": seed}
    c = by_frame(play(**SPACE, **keys, fill=[cloud], sim__max_time=2))
    assert np.count_nonzero(c["vx"][0] != c["vx"][-1]) > 30
    for name in ("vx", "vy"):
        momentum = (c["radius"] ** 2 * c[name]).sum(axis=1)
        assert np.ptp(momentum) < 1e-10


@pytest.mark.parametrize("integrator", ["semi-implicit", "trapezoid"])
@pytest.mark.parametrize(("gravity", "height"), [(1.62, 2), (10, 5), (10, 40), (500, 500)])
@pytest.mark.parametrize("e", [0.3, 0.5, 0.8, 1])
def test_a_drop_bounces_to_restitution_squared_of_its_height(e, gravity, height, integrator):
    fall = (2 * height / gravity) ** 0.5
    flight = play(
        physics={"gravity": gravity, "restitution": e},
        sim={"max_time": fall * (1 + 1.5 * e), "integrator": integrator},
        world__height=600,
        body=[ball(40, 1 + height)],
    )
    peak = flight.arrays["y"][flight.arrays["t"] > fall + 0.02].max() - 1
    assert peak == approx(e * e * height, rel=0.03)


def test_free_flight_is_a_parabola_under_the_trapezoid_rule_and_damping_divides():
    thrown = {"body": [ball(10, 30, vx=3, vy=2, spin=100)], "sim__max_time": 2}
    c = play(**thrown, sim__integrator="trapezoid").arrays
    assert c["y"] == approx(30 + 2 * c["t"] - 0.81 * c["t"] ** 2, abs=1e-10)
    assert (c["x"][-1], c["angle"][-1]) == approx((16, 200 - 360))
    c = play(**thrown, physics__damping=0.606).arrays
    assert c["vx"] == approx(3 / (1 + 0.606 / 240) ** (4 * c["frame"]))


@pytest.mark.parametrize("pieces", [0, 1, 1000])
def test_a_sliding_disc_ends_up_rolling_at_two_thirds_of_its_speed(pieces):
    level = [[x, 0] for x in np.linspace(0, 80, pieces + 1).tolist()]
    ground = {"terrain__points": [[x, 5] for x, _ in level]} if pieces else {}
    start = ball(5, 6 if pieces else 1, vx=9)
    c = play(**ground, physics__gravity=10, body=[start], sim__max_time=3).arrays
    assert c["vx"][30] == approx(9 - 0.3 * 10 * 0.5, rel=0.01)
    assert (c["vx"][-1], np.radians(c["spin"][-1])) == approx((6, 6), rel=1e-3)
    assert np.abs(c["y"] - start["y"]).max() < 0.002  # no joint is a bump


def test_a_disc_rolls_down_a_slope_at_two_thirds_of_a_slide():
    slope = {"x0": 0, "y0": 45, "x1": 60, "y1": 0}  # its sine is 0.6
    start = ball(8 + 0.6, 39 + 0.8)
    c = play(physics__gravity=10, segment=[slope], body=[start], sim__max_time=3).arrays
    assert np.hypot(c["vx"][-1], c["vy"][-1]) == approx(2 / 3 * 6 * 3, rel=0.01)


@pytest.mark.parametrize("friction", [0, 0.4])
@pytest.mark.parametrize("restitution", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("gravity", [0, 10])
def test_energy_never_grows_in_a_passive_scene(gravity, restitution, friction):
    flight = play(
        physics={"gravity": gravity, "restitution": restitution, "friction": friction},
        world={"width": 20, "height": 30},
        segment=[{"x0": 3, "y0": 5, "x1": 12, "y1": 2}],
        fill=[{"count": 150, "radius": [0.3, 0.7], "speed": [0, 10], "region": [0, 6, 20, 30]}],
    )
    joules = energy(flight)
    assert joules[1:].max() <= joules[0] * (1 + 1e-12)
    # All that may come back is what the overlaps in a heap have stored.
    least = np.minimum.accumulate(joules + spring_energy(flight))
    assert (joules[1:] - least[:-1]).max() < 1e-12 * joules[0]
    assert (joules - np.minimum.accumulate(joules)).max() < (5e-4 if gravity else 1e-5) * joules[0]


@pytest.mark.parametrize(("restitution", "friction"), [(0, 0), (0.2, 0.3), (0.8, 1)])
def test_a_tall_heap_gives_back_no_more_than_its_overlaps_have_stored(restitution, friction):
    physics = {"gravity": 10, "restitution": restitution, "friction": friction}
    flight = lander.run(pile(20, physics=physics, sim={"max_time": 4}))
    joules, stored = energy(flight), spring_energy(flight)
    assert 0.002 < (joules - np.minimum.accumulate(joules)).max() / joules[0] < 0.015  # it heaves
    assert (joules[1:] < np.minimum.accumulate(joules + stored)[:-1]).all()


@pytest.mark.parametrize(
    ("seed", "friction", "integrator"),
    [(0, 0, "semi-implicit"), (2, 0.3, "semi-implicit"), (1, 0, "trapezoid")],
)
def test_no_body_rattles_against_a_wall_under_a_heap(seed, friction, integrator):
    rows = play(
        seed=seed,
        physics={"gravity": 10, "restitution": 0.5, "friction": friction},
        world={"width": 20, "height": 30},
        fill=[{"count": 300, "radius": [0.2, 0.6], "speed": [0, 10]}],
        sim={"record_every": 600, "integrator": integrator},
    ).rows_of(-1)
    x, y, radius = rows["x"], rows["y"], rows["radius"]
    depths = radius + radius[:, None] - np.hypot(x - x[:, None], y - y[:, None]) - 9 * np.eye(300)
    assert (depths / (2 * np.minimum(radius, radius[:, None]))).max() < 0.07
    assert np.hypot(rows["vx"], rows["vy"])[y < 6].max() < 0.1


@pytest.mark.parametrize("integrator", ["semi-implicit", "trapezoid"])
def test_a_perfect_ball_never_gains_from_a_bounce_and_keeps_nearly_all(integrator):
    perfect = {"gravity": 10, "restitution": 1, "friction": 0}
    start = ball(9, 30, vx=31, vy=40)
    joules = energy(play(physics=perfect, sim__integrator=integrator, body=[start]))
    assert np.diff(joules).max() < 1e-12 * joules[0]
    assert joules[-1] > 0.997 * joules[0]


@pytest.mark.parametrize(("count", "fastest"), [(2, 1e-9), (3, 2), (30, 15)])
def test_bodies_at_one_point_separate(count, fastest):
    flight = play(**SPACE, body=[ball(500, 500)] * count, sim__max_time=4)
    x, y = last(flight, "x"), last(flight, "y")
    apart = np.hypot(x - x[:, None], y - y[:, None]) + 9 * np.eye(count)
    assert apart.min() > 1.99
    assert (x.mean(), y.mean()) == approx((500, 500))
    assert np.abs(last(flight, "vx")).max() < fastest


def test_a_force_falls_linearly_to_its_radius_and_lasts_from_at_until_until():
    heavy = [ball(500 + x, 500, mass=1e6) for x in (0, -25, 75, 101)]
    force = {"x": 500, "y": 500, "radius": 100, "fy": 8, "outward": 4, "at": 1, "until": 3}
    c = by_frame(play(**SPACE, body=heavy, force=[force], sim__max_time=4))
    assert not c["vy"][60].any()
    assert c["vy"][-1][1:] * 1e6 == approx([12, 4, 0], rel=1e-4)
    assert c["vx"][-1] * 1e6 == approx([0, -6, 2, 0], rel=1e-4)


def test_the_push_is_a_radial_force_that_the_controls_place():
    heavy = [ball(500 + x, 500, mass=1e6) for x in (-25, 75, 101)]
    script = [{"at": 1, "push": 0.5, "push_x": 500, "push_y": 500}, {"at": 3, "push": 0}]
    keys = {"body": heavy, "push": {"radius": 100, "force": 8}, "script": script}
    c = by_frame(play(**SPACE, **keys, sim__max_time=4))
    assert not c["vx"][60].any()
    assert c["vx"][-1] * 1e6 == approx([-6, 2, 0], rel=1e-4)


@pytest.mark.parametrize("mass", [1, 100, 2100])
def test_a_weight_sinks_into_a_light_body_as_into_a_spring(mass):
    bodies = [{"x": 40, "y": 0.5, "mass": 1}, {"x": 40, "y": 1.5, "mass": mass}]
    flight = play(physics={"gravity": 10, "damping": 5}, body=bodies)
    stiffness = mass / (mass + 1) * (2 * np.pi * 240 / 5) ** 2
    assert 1 - np.ptp(last(flight, "y")) == approx(10 * mass / stiffness, rel=0.03)


def test_the_pile_holds():
    rows = lander.run(pile(200)).rows_of(-1)
    assert (rows["t"][0], len(rows["x"])) == (10, 10_000)
    order = np.argsort(rows["x"])
    x, y = rows["x"][order], rows["y"][order]
    assert (x[200:] - x[:-200]).min() > 1  # so no pair lies further apart in this order
    depths = np.concatenate([1 - np.hypot(x[k:] - x[:-k], y[k:] - y[:-k]) for k in range(1, 200)])
    overlaps = depths[depths > 0]
    assert len(overlaps) > 15_000
    assert overlaps.mean() < 0.01 and overlaps.max() < 0.07
    assert x.min() > 0.43 and x.max() < 249.57 and y.min() > 0.43 and y.max() < 45
