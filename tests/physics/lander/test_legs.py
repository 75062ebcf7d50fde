"""A craft on legs, against closed forms, and against what must hold of any landing."""

import math
import random

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.errors import LanderWarning
from lander_cli.physics.lander import simulation
from tests.physics.lander.touchdowns import tips_in_lander, tips_in_pymunk, touchdown
from tests.support import LEVEL, fly, hold, mission

G = 1.62
LOOSE = {"limits__max_vertical_speed": 99, "limits__max_horizontal_speed": 99}
LOOSE |= {"limits__max_tilt": 180}


def land(points=LEVEL, **keys):
    usual = {"legs": {}, "sim__max_time": 40, "start__y": keys.get("craft__height", 3) / 2 + 1e-9}
    return fly(points, **(usual | LOOSE | keys))


def stand_on_slope(degrees, width, height, friction):
    """Sets the craft down on both feet, on ground that falls to the right."""
    slope, lift = math.radians(degrees), height / 2 + 1e-6
    return land(
        [[-500, 500 * math.tan(slope)], [500, -500 * math.tan(slope)]],
        craft__width=width,
        craft__height=height,
        legs__friction=friction,
        start__x=lift * math.sin(slope),
        start__y=lift * math.cos(slope),
        start__angle=degrees,
        sim__rate=30,
        sim__max_time=25,
    )


def contacts(flight):
    return [event for event in flight.events if event.name == "contact"]


@pytest.mark.parametrize(("width", "height"), [(1, 10), (2, 6), (4, 5)])
def test_on_a_slope_it_tips_where_its_centre_passes_its_foot(width, height):
    critical = math.degrees(math.atan(width / height))
    stands, tips = (stand_on_slope(critical + more, width, height, 2) for more in (-0.1, 0.1))
    assert (stands.outcome, tips.outcome, tips.reasons) == ("LANDED", "CRASHED", ("tipped",))
    assert stands.checks[-1].name == "overturn"
    assert stands.checks[-1].margin == approx(0.1, abs=1e-3)
    assert tips.checks[-1].margin < -45


@pytest.mark.parametrize("friction", [0.1, 0.6])
def test_on_a_slope_it_slides_where_friction_gives_out(friction):
    critical = math.degrees(math.atan(friction))
    stands, slides = (stand_on_slope(critical + more, 6, 2, friction) for more in (-0.1, 0.1))
    assert stands.rest["x"] == approx(stands.touchdown["x"], abs=1e-5)
    assert (slides.outcome, slides.rest, slides.passed) == ("TIMEOUT", None, False)
    slope = math.radians(critical + 0.1)
    speed = G * (math.sin(slope) - friction * math.cos(slope)) * 25
    assert math.hypot(slides.arrays["vx"][-1], slides.arrays["vy"][-1]) == approx(speed, rel=0.01)


@pytest.mark.parametrize(("speed", "friction", "rate"), [(3, 0.6, 60), (-1, 0.2, 60), (4, 0.4, 1)])
def test_a_slide_stops_in_the_closed_form_distance(speed, friction, rate):
    flight = land(start__vx=speed, legs__friction=friction, sim__rate=rate)
    assert flight.rest["x"] == approx(speed * abs(speed) / (2 * friction * G), rel=1e-3)
    assert flight.rest["t"] == approx(abs(speed) / (friction * G), abs=0.02)
    assert flight.rest["angle"] == approx(0, abs=1e-6)


@pytest.mark.parametrize(("b", "h", "k"), [(3.009, 3.62, 1.602), (1, 3, None)])
def test_tripping_overturns_above_the_closed_form_speed(b, h, k):
    length, square = math.hypot(b, h), k * k if k else (b * b + h * h) / 3
    speed = math.sqrt(2 * G * length * (1 - h / length) * (square + length**2)) / h
    assert k is None or speed == approx(2.58, abs=0.005)  # the lunar module
    craft = {"craft__width": 2 * b, "craft__height": 2 * h, "craft__gyration": k}
    slow, fast = (land(start__vx=speed * s, legs__friction=100, **craft) for s in (0.99, 1.01))
    assert (slow.outcome, fast.reasons) == ("LANDED", ("tipped",))
    assert abs(fast.rest["angle"]) == approx(90)


@pytest.mark.parametrize(("restitution", "gravity"), [(0.5, G), (0.8, 9.81), (0.3, G)])
def test_a_bounce_keeps_the_square_of_the_restitution(restitution, gravity):
    flight = land(start__y=5.5, legs__restitution=restitution, physics__gravity=gravity)
    t, altitude = flight.arrays["t"], flight.arrays["altitude"]
    first, second, third = contacts(flight)[:3]
    assert altitude[t > first.t].max() == approx(4 * restitution**2, rel=0.02)
    assert third.details["speed"] == approx(restitution * second.details["speed"], rel=1e-6)
    assert (flight.outcome, flight.rest["x"], flight.rest["angle"]) == ("LANDED", 0, 0)


def test_struts_use_the_closed_form_stroke_or_bottom_out():
    struts = {"legs__stroke": 0.5, "legs__crush_accel": 6}
    soft, hard = (land(start__vy=-speed, **struts) for speed in (2, 2.2))
    used = 2**2 / (2 * (6 - G))
    assert soft.outcome == "LANDED"
    assert soft.row(-1)["stroke_left"] == soft.row(-1)["stroke_right"] == approx(used, rel=1e-3)
    assert soft.row(-1)["y"] == approx(1.5 - used, abs=1e-3)
    assert (soft.checks[-1].name, soft.checks[-1].margin) == ("stroke", approx(0.5 - used, 0.02))
    assert (hard.reasons, hard.checks[-1].value) == (("bottomed",), 0.5)
    assert hard.row(-1)["y"] == approx(1, abs=1e-6)


def test_the_touchdown_is_that_of_the_same_flight_without_legs():
    keys = {"start__y": 3, "start__vx": 0.7, "start__angle": 4}
    assert land(**keys).touchdown == fly(**keys).touchdown | {"spin": 0}
    assert "rest" not in fly(**keys).summary()


def test_limits_apply_to_every_impact_and_the_pad_to_the_rest():
    flight = land([[-99, 99 * 0.2], [99, -99 * 0.2]], start__y=2, limits__max_tilt=10)
    assert (flight.touchdown["angle"], flight.reasons) == (0, ("max_tilt",))
    assert [event.details["part"] for event in contacts(flight)][:2] == ["left foot", "right foot"]
    assert flight.rest["angle"] == approx(math.degrees(math.atan(0.2)))
    flight.save("slope.parquet")
    (again,) = lander.check("slope.parquet", overrides={"limits.max_tilt": 12}).results
    assert (again.outcome, again.rest) == ("LANDED", flight.rest)

    slide = {"start__vx": 3, "limits__require_pad": True}  # which is 4.63 m long
    assert land(terrain__pads=[[2.5, 7]], **slide).outcome == "LANDED"
    assert land(terrain__pads=[[-3, 6]], **slide).reasons == ("require_pad",)


def test_the_engine_lifts_it_off_again():
    script = [{"when": "touching > 0", "throttle": 0.2}, {"when": "altitude > 2", "throttle": 0}]
    flight = land(start__y=2, script=script)
    assert len(contacts(flight)) == 2
    assert flight.arrays["altitude"].max() == approx(2 * 3.6 / G, rel=0.02)


def test_a_torque_lifts_a_foot_only_once_it_beats_the_weight():
    enough = math.degrees(G * 2 / ((2**2 + 1.5**2) / 3))  # g b / k²
    weak, strong = (
        land(start__vy=-0.1, physics__turn_accel=enough * share, script=hold(turn=1))
        for share in (0.98, 1.02)
    )
    assert (weak.rest["angle"], strong.reasons) == (approx(0, abs=0.01), ("tipped",))


def test_sliding_into_a_wall_is_a_hull_strike_but_no_tip():
    flight = land([[-99, 0], [4, 0], [4.001, 9], [99, 9]], start__vx=3)
    assert (flight.reasons, flight.rest["angle"]) == (("hull",), approx(0, abs=1e-6))
    assert flight.arrays["x"].max() == approx(2, abs=0.01)


def test_a_craft_stops_rocking_on_a_rounded_hill():
    hill = [[x / 10, -((x / 10) ** 2) / 20] for x in range(-60, 61)]
    flight = land(hill, start__y=1.6, start__angle=3, start__x=0.2, sim__rate=20)
    assert flight.row(-1)["touching"] == 4  # on its underside alone
    assert flight.rest["t"] < 30


@pytest.mark.parametrize(("width", "height"), [(0, 0), (4, 0)])
def test_a_point_or_a_line_slides_to_rest(width, height):
    flight = land(craft__width=width, craft__height=height, start__vx=2)
    assert (flight.outcome, flight.rest["x"]) == ("LANDED", approx(4 / (1.2 * G), rel=1e-3))


def test_impacts_beyond_the_log_are_still_judged(monkeypatch):
    keys = {"start__y": 4, "start__angle": 3, "legs__restitution": 0.6}
    whole = land(**keys)
    monkeypatch.setattr(simulation, "MOST_IMPACTS", 2)
    with pytest.warns(LanderWarning, match="stored as one event"):
        cut = land(**keys)
    assert contacts(cut)[-1].details["merged"] == len(contacts(whole)) - 1
    assert cut.verdict == whole.verdict


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"legs__stroke": 0.5}, "needs legs.crush_accel"),
        ({"legs__stroke": 2, "legs__crush_accel": 5}, "more than half the craft's height"),
        ({"legs__restitution": 1.1}, "at most 1"),
    ],
)
def test_impossible_legs_are_refused(keys, message):
    with pytest.raises(lander.LanderError, match=message):
        mission(**keys)


def rough_landing(seed, side=1, **more):
    """Any craft, thrown at jagged ground. With a side of -1, its mirror image."""
    draw = random.Random(seed).uniform
    gap, rough = draw(0.4, 4), draw(0, 0.5)
    points = [[side * gap * k, draw(-1, 1) * rough * gap] for k in range(-80, 81)][::side]
    width, height = draw(1, 6), draw(1, 6)
    keys = {
        "craft__width": width,
        "craft__height": height,
        "start__y": rough * gap + math.hypot(width, height) / 2 + 0.01,
        "start__vx": side * draw(-3, 3),
        "start__vy": draw(-4, 0),
        "start__angle": side * draw(-30, 30),
        "start__spin": side * draw(-30, 30),
        "physics__turn_accel": 1,
        "physics__gravity": 5,
        "legs__friction": draw(0.2, 1.2),
        "legs__restitution": draw(0, 0.6) * (seed % 2),
        "legs__stroke": 0.4 * (seed % 3 == 0),
        "legs__crush_accel": draw(8, 30),
        "sim__integrator": "trapezoid",
    }
    return land(points, **(keys | more))


def deepest(flight):
    """How far any point of the outline is under the ground on any row, across the slope."""
    rows, craft = flight.arrays, flight.mission.craft
    xs, ys = np.array(flight.mission.terrain.points).T
    b, h, turn = craft.width / 2, craft.height / 2, np.exp(-1j * np.radians(rows["angle"]))
    feet = [-b + 1j * (rows["stroke_left"] - h), b + 1j * (rows["stroke_right"] - h)]
    legs, centre = flight.mission.legs, rows["x"] + 1j * rows["y"]
    lower = [side + 1j * (legs.stroke - h) for side in (-b, b)] if legs.stiffness else feet
    corners = [centre + turn * c for c in (*lower, b + 1j * h, -b + 1j * h)]
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    points = [a + (z - a) * s for a, z in edges for s in np.linspace(0, 1, 60)]
    points = np.concatenate(points + [centre + turn * foot for foot in feet])
    return (np.interp(points.real, xs, ys) - points.imag).max()


def energy(flight):
    rows, craft = flight.arrays, flight.mission.craft
    spinning = np.radians(rows["spin"]) ** 2 * (craft.width**2 + craft.height**2) / 12
    moving = (rows["vx"] ** 2 + rows["vy"] ** 2 + spinning) / 2
    return moving + flight.mission.physics.gravity * rows["y"]


@pytest.mark.parametrize("seed", range(12))
def test_any_landing_rests_truly_without_sinking_or_gaining_energy(seed):
    flight, mirrored = rough_landing(seed), rough_landing(seed, -1)
    assert np.diff(energy(flight)).max() < 1e-8
    assert deepest(flight) < 1e-5
    still = flight.arrays["t"] > flight.rest["t"]
    assert still.sum() >= 29
    assert not any(flight.arrays[name][still].any() for name in ("vx", "vy", "spin"))
    assert all(np.ptp(flight.arrays[name][still]) == 0 for name in ("x", "y", "angle"))
    assert mirrored.reasons == flight.reasons
    assert mirrored.rest["x"] == approx(-flight.rest["x"], abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_a_craft_that_slides_into_a_valley_rests_there(seed):
    draw = random.Random(seed).uniform
    flight = land(
        [[-50, draw(15, 60)], [0, 0], [50, draw(15, 60)]],
        craft__width=draw(1, 2),
        craft__height=draw(1, 1.6),
        physics__gravity=10,
        legs__friction=0.14,
        start__x=draw(-2, 2),
        start__y=4,
        start__angle=draw(-40, 40),
    )
    assert flight.rest is not None
    assert deepest(flight) < 1e-5


def test_a_bounce_that_is_over_within_a_step_keeps_its_spin():
    keys = {"craft__width": 0.4, "craft__height": 0.6, "craft__gyration": 2, "sim__rate": 8}
    keys |= {"start__y": 0.4, "start__vy": -1.9, "start__angle": 0.5, "legs__restitution": 0.9}
    spin = land(physics__gravity=0.5, sim__max_time=1, **keys).arrays["spin"]
    assert spin[1] < -1
    assert set(spin[1:]) == {spin[1]}  # nothing turns it in the air


def test_results_converge_as_substeps_grow():
    keys = {"start__y": 2.6, "start__vx": 2, "start__angle": -12, "sim__rate": 30}
    keys |= {"legs__stroke": 0.4, "legs__crush_accel": 8}
    *coarse, fine = (land(sim__substeps=n, **keys).rest["x"] for n in (1, 4, 16, 48))
    errors = [abs(x - fine) for x in coarse]
    assert errors[2] < errors[0] / 8 and errors[2] < 0.005


@pytest.mark.parametrize("seed", range(8))
def test_it_tips_or_stands_as_in_pymunk(seed):
    """The benchmark `physics` compares 500."""
    pytest.importorskip("pymunk")
    case = touchdown(seed)
    assert tips_in_lander(case) == tips_in_pymunk(case)
