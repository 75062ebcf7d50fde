"""The painter of bodies, and the debris of a crash, by their pixels and their places."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.video import theme
from lander_cli.video.bodies.track import BodiesTrack
from lander_cli.video.lander.debris import Debris
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.painters import Moment
from tests.physics.bodies.scenes import play
from tests.support import fly, python
from tests.video.films import around, near, paint, read_gif

STILL = {"physics__gravity": 0, "sim__max_time": 1}
HILLS = [[-60, 9], [-20, 1], [-6, 0], [5, 0], [9, 3], [14, 1], [60, 6]]


def coloured(picture):
    return np.ptp(picture, axis=-1) > 50


@pytest.mark.parametrize("radius", [1, 12])
def test_a_ball_is_drawn_to_scale_where_it_is_between_two_stored_frames(radius):
    flight = play(
        **STILL, body=[{"x": 20, "y": 40, "vx": 30, "radius": radius}], sim__record_every=60
    )
    picture, camera = paint(flight, 0.25, hud=False)
    rows, columns = np.nonzero(coloured(picture))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == approx(camera.to_screen(27.5, 40), abs=0.6)
    assert (len(rows) / np.pi) ** 0.5 == approx(radius * camera.scale, abs=0.6)


def test_a_fast_spin_is_followed_between_frames_and_a_body_shows_only_while_it_lives():
    burst = [{"x": 60, "y": 30, "at": 0.5, "lifetime": 0.25, "count": 4}]
    flight = play(**STILL, body=[{"x": 9, "y": 9, "spin": 1000}], burst=burst, sim__record_every=15)
    assert BodiesTrack(flight).at(0.2).bodies["angle"] == approx([200])
    assert [len(BodiesTrack(flight).at(t).bodies["x"]) for t in (0.49, 0.5, 0.74, 0.75)] == [
        1,
        5,
        5,
        1,
    ]


def test_the_debug_view_marks_cells_and_contacts_with_bodies_and_walls():
    bodies = [{"x": x, "y": 8, "radius": 8} for x in (20, 36, 65)]
    flight = play(**STILL, body=bodies)
    (picture, camera), (plain, _) = (paint(flight, 0.5, hud=False, debug=d) for d in (True, False))
    red = near(picture, theme.BAD, 12)
    for x, y, touching in ((28, 8, True), (65, 0, True), (44, 8, False), (57, 8, False)):
        assert around(red, *camera.to_screen(x, y), 2).any() == touching
    # Its cells are one diameter wide, and one holds each ball.
    changed = (picture != plain).any(axis=-1)
    assert around(changed, *camera.to_screen(31, 16.3), 2).any()
    assert not around(changed, *camera.to_screen(5, 16.3), 2).any()


def test_segments_the_paddle_and_a_ghost_are_drawn_where_they_are():
    keys = {**STILL, "segment": [{"x0": 10, "y0": 50, "x1": 30, "y1": 50}], "paddle": {"speed": 20}}
    flight = play(**keys, script=[{"at": 0, "move": 1}])
    ghost = play(**keys, body=[{"x": 60, "y": 40, "radius": 5}])
    picture, camera = paint(flight, 1.0, ghosts=(ghost,))
    for place, colour in (
        ((20, 50), theme.MUTED),
        ((65, 6), theme.INK),
        ((55, 40), theme.GHOSTS[0]),
    ):
        assert near(around(picture, *camera.to_screen(*place), 3), colour, 60).any()


def test_a_zoomed_camera_follows_a_ball_that_fills_the_view():
    flight = play(**STILL, body=[{"x": 20, "y": 20, "radius": 5}])
    assert coloured(paint(flight, 0.0, hud=False, zoom=500)[0]).all()


def test_a_video_shows_the_bodies_move():
    flight = play(**STILL, body=[{"x": 10, "y": 30, "vx": 50, "radius": 6}])
    lander.render(flight, "f.gif", size=(160, 90), fps=5, hud=False, outro=0)
    places = [np.nonzero(coloured(picture))[1].mean() for picture in read_gif("f.gif")[0]]
    assert len(places) == 5 and (np.diff(places) > 10).all()


def crash(**keys):
    flight = fly(HILLS, **{"start__y": 3, "start__vy": -8} | keys)
    assert flight.outcome == "CRASHED"
    return flight


def pieces(flight, times):
    debris = Debris(LanderTrack(flight), 4.0)
    return {name: np.array([debris.at(t)[name] for t in times]) for name in ("x", "y", "vy")}


@pytest.mark.parametrize("speed", [8, 500])
def test_debris_bounces_on_the_real_terrain(speed):
    c = pieces(crash(start__vy=-speed), np.arange(0, 160) / 40)
    heights = c["y"] - np.interp(c["x"], *np.transpose(HILLS))
    assert heights.min() > 0.04
    bounces = (c["vy"][:-1] < -0.5) & (c["vy"][1:] > 0.1)
    assert (bounces & (heights[1:] < 0.35)).any(axis=0).sum() >= 8


def test_debris_follows_the_impact_and_the_seed_but_not_the_order_of_pictures():
    left, right = (pieces(crash(start__vx=vx), [0, 0.2])["x"] for vx in (-15, 15))
    assert np.diff(left, axis=0).mean() < -0.3 and np.diff(right, axis=0).mean() > 0.3
    flight = crash()
    assert np.array_equal(pieces(flight, [2, 1])["x"][1], pieces(flight, [1])["x"][0])
    reseeded = type(flight)(
        flight.mission.model_copy(update={"seed": 1}), flight.arrays, flight.verdict, flight.origin
    )
    assert not np.array_equal(pieces(reseeded, [1])["x"], pieces(flight, [1])["x"])


def test_debris_is_painted_in_the_outro_of_a_crash(monkeypatch):
    flight = crash()
    moment = Moment(flight.duration, after=2.0)
    picture, camera = paint(flight, moment, hud=False)
    monkeypatch.setattr(Debris, "paint", lambda *_: None)
    changed = (picture != paint(flight, moment, hud=False)[0]).any(axis=-1)
    c = pieces(flight, [2.0])
    places = np.transpose(camera.to_screen(c["x"][0], c["y"][0]))
    seen = [(x, y) for x, y in places if 2 < x < 638 and 2 < y < 358]
    assert len(seen) > 10 and all(around(changed, x, y, 2).any() for x, y in seen)


def test_a_crash_video_never_waits_for_the_compiler():
    crash().save("f.parquet")
    code = (
        "import lander_cli as l; from lander_cli.physics.bodies.loop import compiled_advance as e"
    )
    code += "; l.render('f.parquet', 'f.png'); print(e.is_loaded)"
    assert python("-c", code, LANDER_JIT="1").stdout.strip() == "False"
