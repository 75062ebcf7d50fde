"""What the rover's pictures show."""

import numpy as np
import pytest

import lander_cli as lander
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look, Moment, painter_for
from tests.physics.rover.drives import FRICTIONLESS, circle, drive
from tests.support import ROOT
from tests.video.films import around, built_in, near, paint, read_gif

RED = (226, 58, 44)


def test_the_car_is_drawn_at_its_place_with_its_nose_along_its_heading():
    flight = drive(1, craft__look="racer", start={"x": 500, "y": -70, "heading": 60})
    picture, camera = paint(flight, 0.5, hud=False, zoom=3)
    rows, columns = np.nonzero(near(picture, RED))
    xs, ys = camera.to_world(columns + 0.5, rows + 0.5)
    assert (xs.mean(), ys.mean()) == pytest.approx((500, -70), abs=0.3)
    east, north = np.linalg.eigh(np.cov(xs, ys))[1][:, 1]
    assert np.degrees(np.arctan(east / north)) == pytest.approx(60, abs=2)


def test_surfaces_and_the_next_waypoint_are_drawn_where_they_are():
    ice = {"region": [4, -2, 12, 6], "look": "ice"}
    flight = drive(1, surface=[ice], waypoint=[circle(-9, 3, 4)], ground__look="grass")
    picture, camera = paint(flight, 0.5, hud=False)
    icy = np.nonzero(near(picture, (140, 170, 190), 25)[:, 345:])  # right of the car
    xs, ys = camera.to_world(icy[1] + 345, icy[0])
    assert [xs.min(), ys.min(), xs.max(), ys.max()] == pytest.approx(ice["region"], abs=0.8)
    rows, columns = np.nonzero(near(picture, theme.ACCENT))
    xs, ys = camera.to_world(columns + 0.5, rows + 0.5)
    assert np.hypot(xs + 9, ys - 3).max() == pytest.approx(4, abs=0.2)


def test_tracks_darken_with_slip():
    def darkest(**keys):
        flight = drive(0.8, start__vy=20, steer=1, ground__look="sand", **keys)
        picture, camera = paint(flight, Moment(0.8, after=2), hud=False)
        row = flight.row(30)
        return around(picture, *camera.to_screen(row["x"], row["y"]), 14).sum(axis=2).min()

    assert darkest(handbrake=1) < 0.6 * darkest(physics__grip=1000)


def test_dust_rises_behind_the_car_and_settles():
    flight = drive(2, start__vy=10, **FRICTIONLESS)
    (dusty, camera), (later, _) = (paint(flight, Moment(2, after), hud=False) for after in (0, 2))
    rows, _ = np.nonzero((dusty - later).sum(axis=2) > 30)
    assert len(rows) > 100
    assert camera.to_world(0, rows)[1].max() < 20


def test_debug_draws_the_forward_and_sideways_velocity_to_one_scale():
    flight = drive(1, start={"vx": -6, "vy": 12})
    picture, camera = paint(flight, 0.0, hud=False, debug=True)
    picture[:, :170] = 0  # the legend
    x, y = camera.to_screen(0, 0)
    forward = y - np.nonzero(near(picture, theme.ACCENT))[0].min()
    leftward = x - np.nonzero(near(picture, theme.CAUTION))[1].min()
    assert forward / leftward == pytest.approx(2, rel=0.05)


def test_a_picture_depends_on_its_moment_alone():
    flight, used = built_in("racer"), Canvas((320, 180))
    painter = painter_for(flight, Look(used.size))
    for t in (29.0, 14.2 + 3.3 * 6 / 8, 3.0, 15.0):
        painter.paint(used, Moment(t))
    assert np.array_equal(used.rgba[..., :3], paint(flight, 15.0, used.size)[0])


def test_the_camera_keeps_the_car_in_view_all_round_the_lap():
    flight = built_in("racer")
    for look in ({}, {"zoom": 8}, {"camera": "fixed"}):
        painter = painter_for(flight, Look((640, 360), **look))
        for row in map(flight.row, range(0, len(flight), 20)):
            camera = painter.camera(Moment(row["t"]))
            x, y = camera.to_screen(row["x"], row["y"])
            assert 10 < x < camera.width - 10 and 10 < y < camera.height - 10


@pytest.mark.parametrize(
    "options",
    [{"size": (16, 16)}, {"zoom": 1000}, {"zoom": 0.001}, {"camera": "fixed", "debug": True}],
    ids=str,
)
def test_a_crash_is_filmed_with_a_ghost_at_any_size_and_zoom(options):
    crash, other = (ROOT / f"replays/rover-{name}.parquet" for name in ("obstacle", "sliding"))
    lander.render(crash, "f.gif", **{"size": (200, 120)} | options, fps=4, ghost=other)
    assert sum(read_gif("f.gif")[1]) == pytest.approx(3000, abs=300)
