"""What the lander's pictures show, judged by their pixels."""

from math import cos, radians, sin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lander_cli as lander
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.debug import contact_points
from lander_cli.video.lander.instruments import readings
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.overlay.card import card_rows
from lander_cli.video.painters import Look, Moment, painter_for
from tests.support import fly, hold
from tests.video.films import around, built_in, drop, near, paint, seconds_of, telemetry

SPIKE = [[-50, 0], [0.4, 0], [0.5, 2], [0.6, 0], [50, 0]]
LOOK = Look((640, 360))


def golden(picture):
    return (picture[..., 0] > 150) & (picture[..., 0] > picture[..., 2] + 70)


def lit(picture):
    """The near ground, which is brighter than all that lies behind it."""
    return picture.min(axis=-1) > 90


@pytest.mark.parametrize(("width", "height"), [(4, 3), (8.48, 7), (3, 6)])
def test_the_footpads_stand_on_the_corners_of_the_box(width, height):
    flight = fly(craft__width=width, craft__height=height, start__on_ground=True, sim__max_time=1)
    picture, camera = paint(flight, 0.5, (1280, 720), hud=False)
    for side in (-1, 1):
        column, row = camera.to_screen(side * width / 2, 0)
        rows, columns = np.nonzero(golden(picture))
        foot = np.abs(columns - column) < 15
        sole = foot & (rows == rows[foot].max())
        assert rows[foot].max() + 1 == pytest.approx(row, abs=1)
        assert columns[sole].mean() + 0.5 == pytest.approx(column, abs=1)


@pytest.mark.parametrize("angle", [35, -120])
def test_the_feet_turn_with_the_craft(angle):
    picture, camera = paint(drop(2, start__angle=angle), 0, (1280, 720), hud=False)
    s, c = sin(radians(angle)), cos(radians(angle))
    for right, up, foot in ((-2, -1.5, True), (2, -1.5, True), (-2, 1.5, False), (2, 1.5, False)):
        corner = camera.to_screen(right * c + up * s, 5.5 + up * c - right * s)
        assert golden(around(picture, *corner, 3)).any() == foot


def test_the_ground_is_drawn_where_the_physics_has_it_with_a_smooth_edge():
    flight = fly([[-100, -20], [100, 20]], start__y=9)
    picture, camera = paint(flight, 0, hud=False)
    for column in range(20, 200, 7):
        x, _ = camera.to_world(column + 0.5, 0)
        row = camera.to_screen(x, 0.2 * x)[1]
        reds = picture[int(row) - 3 : int(row) + 2, column, 0]
        cover = ((reds - reds[0]) / (reds[-1] - reds[0])).clip(0, 1)
        assert int(row) + 2 - cover.sum() == pytest.approx(row, abs=0.35)


def test_a_spike_narrower_than_a_pixel_is_drawn():
    flight = fly([[-900, 0], [200, 0], [200.1, 150], [200.2, 0], [900, 0]], start__y=400)
    picture, camera = paint(flight, 0, hud=False)
    assert camera.scale * 0.2 < 0.2
    assert lit(around(picture, *camera.to_screen(200.1, 30), 2)).any()


def test_the_pad_is_marked_from_end_to_end():
    picture, camera = paint(drop(3, terrain__pads=[[3, 11]]), 0, hud=False)
    (left, right), row = camera.to_screen(np.array([3, 11]), 0)
    columns = np.flatnonzero(near(picture[int(row) + 1], theme.GOOD, 45))
    assert (columns[0], columns[-1] + 1) == pytest.approx((left, right), abs=1.5)


def flame_length(**keys):
    picture, camera = paint(
        drop(9, sim__max_time=0.1, **keys), 0.001, (1280, 720), hud=False, zoom=5
    )
    column, row = camera.to_screen(0, 82.5 - 1.2)
    return np.flatnonzero(golden(picture[round(row) :, round(column)])).max(initial=0)


def test_the_flame_follows_thrust_and_needs_fuel():
    off, low, high = (flame_length(script=hold(throttle=level)) for level in (0, 0.1, 0.6))
    assert off == 0
    assert high / low == pytest.approx(6**0.5, rel=0.1)
    assert flame_length(script=hold(throttle=1), start__fuel=0) == 0


def test_the_flame_stops_at_the_ground():
    burning, camera = paint(drop(0.5, script=hold(throttle=1), sim__max_time=1), 0.001, hud=False)
    column, row = camera.to_screen(0, 0)
    assert golden(burning[round(row) - 3]).any()
    assert not golden(burning[round(row) + 18 :, round(column)]).any()


@pytest.mark.parametrize("turn", [-1, 1])
def test_the_attitude_jets_blow_so_as_to_turn_the_craft(turn):
    still, camera = paint(drop(2), 0, hud=False)
    turning, _ = paint(drop(2, script=hold(turn=turn)), 0, hud=False)
    column, row = camera.to_screen(0, 5.5 + 1.3)
    puffs = np.abs(turning - still).max(axis=2)[: round(row)] > 40
    # A jet that blows up on the right pushes that side down, which is clockwise.
    assert np.sign(np.nonzero(puffs)[1].mean() - column) == turn


def test_dust_rises_only_near_the_ground_and_settles():
    flight, dusty = built_in("apollo11"), []
    for moment in (Moment(1), *(Moment(flight.duration, after) for after in (0, 2))):
        picture, camera = paint(flight, moment, hud=False)
        clean, _ = paint(telemetry(flight, ("accel", "throttle")), moment, hud=False)
        row = round(camera.to_screen(0, flight.mission.ground_height(flight.touchdown["x"]))[1])
        dusty.append(bool((picture != clean)[row - 25 : row, :270].any()))
    assert dusty == [False, True, False]


def test_the_path_shows_the_past_and_not_the_future():
    picture, camera = paint(drop(10, start__vx=10), 6, hud=False, camera="fixed")
    for t, flown in ((2, True), (4, True), (8, False)):
        patch = around(picture, *camera.to_screen(10 * t, 101.5 - t * t), 2)
        assert (patch[..., 2] > patch[..., 0] + 45).any() == flown


@pytest.mark.parametrize(("fuel", "blinks"), [(20, False), (19, True), (0, True)])
def test_the_fuel_gauge_blinks_under_a_fifth(fuel, blinks):
    flight = drop(3, start__fuel=fuel, craft__fuel_capacity=100)
    on, off = (paint(flight, Moment(0, clock=clock))[0] for clock in (0.1, 0.35))
    assert (on != off).any() == blinks


def test_the_instruments_read_the_state():
    flight = drop(4, start__vx=3, start__angle=-20, start__fuel=30, craft__fuel_capacity=120)
    shown = {
        each.label: each.text
        for each in readings(flight.mission, LanderTrack(flight).at(1.5), 0, LOOK)
    }
    assert shown == {
        "TIME": "1.50",
        "ALTITUDE": f"{17.5 - 2.25 - 1.5 * cos(radians(20)) - 2 * sin(radians(20)):.1f}",
        "VERTICAL": "-3.00",
        "HORIZONTAL": "3.00",
        "TILT": "-20.0",
        "THROTTLE": "0",
        "FUEL": "25",
    }


def test_the_card_gives_each_limit_and_a_hull_strike():
    flight = drop(2, start__angle=180, limits__min_fuel=5, limits__require_pad=True)
    assert [tuple(row) for row in card_rows(flight)] == [
        ("Hull", "hit", "", False),
        ("Vertical speed", "4 m/s", "under 2 m/s", False),
        ("Horizontal speed", "0 m/s", "under 1 m/s", True),
        ("Tilt", "180°", "under 10°", False),
        ("On pad", "yes", "required", True),
        ("Fuel", "100", "at least 5", True),
    ]


@pytest.mark.parametrize("keys", [{}, {"sim__max_time": 0.1}])
def test_the_card_leaves_the_craft_in_sight(keys):
    flight = drop(9, **keys)
    bare, camera = paint(flight, Moment(flight.duration, 2))
    carded, _ = paint(flight, Moment(flight.duration, 2, verdict=1))
    place = camera.to_screen(0, flight.arrays["y"][-1])
    assert (bare != carded).any(axis=2).sum() > 5000
    assert (around(bare, *place, 15) == around(carded, *place, 15)).all()


def test_telemetry_shows_dashes_for_what_it_lacks():
    lacking = ("vx", "angle", "fuel", "accel", "throttle", "turn")
    flight = telemetry(drop(2), lacking, rows=[0, 7, 50, 51, 110, -1], delay=300)
    shown = [each.text for each in readings(flight.mission, LanderTrack(flight).at(301), 0, LOOK)]
    assert shown == ["301.00", "3.00", "-2.00", "--", "--", "--", "--"]
    assert ("Tilt", "--", "under 10°", None) in card_rows(flight)
    picture, camera = paint(flight, Moment(302, 2, 1), debug=True, ghosts=(drop(1),))
    assert golden(around(picture, *camera.to_screen(0, 1.5), 20)).any()


def test_contact_points_are_feet_corners_or_peaks():
    def contacts(flight):
        return np.array(contact_points(flight.mission, LanderTrack(flight).last))

    assert contacts(drop(1)) == pytest.approx(np.array([(-2, 0), (2, 0)]), abs=1e-6)
    assert contacts(fly(SPIKE, start__y=9)) == pytest.approx(np.array([(0.5, 2)]))
    x = 2 * cos(radians(150)) + 1.5 * sin(radians(150))  # the top right corner, now lowest
    assert contacts(drop(2, start__angle=150)) == pytest.approx(np.array([(x, 0)]), abs=1e-6)


def test_debug_draws_the_box_the_velocity_and_the_contact():
    flight = fly(SPIKE, start__y=9)
    picture, camera = paint(flight, flight.duration, (1280, 720), hud=False, debug=True)
    for x, y, colour, reach in (
        (-2, 5, theme.DEBUG, 2),
        (2, 3.5, theme.DEBUG, 2),
        (0, 1.2, theme.ACCENT, 2),
        (0.5, 2, theme.BAD, 14),
        (0.6, 0, theme.INK, 2),
    ):
        assert near(around(picture, *camera.to_screen(x, y), reach), colour, 45).any(), (x, y)


def test_a_ghost_is_translucent_and_its_divergence_is_marked_from_then_on():
    flight = drop(8, start__vx=8)
    ghost = drop(8, start__vx=8, script=[{"at": 4, "throttle": 0.11}], sim__max_time=9)
    for t, marked in ((3.9, False), (7, True)):
        picture, camera = paint(flight, t, ghosts=(ghost,), camera="fixed")
        assert (
            near(around(picture, *camera.to_screen(32, 49.5), 7), theme.GHOSTS[0], 12).any()
            == marked
        )
    body = around(picture, *camera.to_screen(56, ghost.row(420)["y"] + 1), 4)
    assert (body[..., 2] > body[..., 1] + 40).mean() > 0.8
    assert body[..., 2].max() < 230  # opaque, it would reach 255


def test_a_picture_does_not_depend_on_those_before_it():
    flight, canvas = built_in("apollo11"), Canvas((320, 180))
    painter = painter_for(flight, Look((320, 180)))
    for moment in (
        Moment(3),
        Moment(3.1),
        Moment(flight.duration, 1, 1),
        Moment(3),
        Moment(3.1),
        Moment(3.2),
    ):
        painter.paint(canvas, moment)
        assert (canvas.rgba[..., :3] == paint(flight, moment, (320, 180))[0]).all()


@settings(max_examples=50)
@given(
    size=st.sampled_from([(16, 16), (17, 300), (900, 16), (176, 120), (321, 181)]),
    craft=st.sampled_from([(0, 0), (0, 5), (5, 0), (4, 3), (1e-4, 1e-4), (900, 700)]),
    height=st.sampled_from([0.01, 5, 2e5, 9e8]),
    angle=st.floats(-180, 180),
    share=st.sampled_from([0, 0.5, 1]),
    zoom=st.sampled_from([1e-3, 1, 30, 1e3]),
    camera=st.sampled_from(["follow", "fixed"]),
)
def test_any_flight_fills_any_picture(size, craft, height, angle, share, zoom, camera):
    mission = {"craft__width": craft[0], "craft__height": craft[1], "start__angle": angle}
    start = {"start__y": height + sum(craft), "start__vy": -height - sum(craft), "sim__max_time": 2}
    flight = fly(SPIKE, script=hold(throttle=0.05, turn=0.1), sim__rate=5, **mission, **start)
    canvas = Canvas(size)
    canvas.pixels[:] = 0
    painter = painter_for(flight, Look(size, camera, zoom, debug=True, ghosts=(built_in("mars"),)))
    painter.paint(canvas, Moment(share * flight.duration, 0.3 * (share == 1), share == 1))
    assert canvas.rgba[..., 3].min() > 0


def test_a_flight_of_one_row_renders():
    lander.render(telemetry(drop(1), rows=[0]), "a.gif", size=(64, 36), fps=5)
    assert seconds_of("a.gif") == 2
