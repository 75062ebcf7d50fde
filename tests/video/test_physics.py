"""How pictures show legs, wind, side jets, a round body, wrecks, warnings and jumps."""

from dataclasses import replace
from math import hypot

import numpy as np
import pytest

from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.lander.warnings import Level, Lookout
from lander_cli.video.options import VideoOptions
from lander_cli.video.overlay.card import card_rows
from lander_cli.video.painters import Moment
from lander_cli.video.timeline import plan_timeline
from tests.support import fly, hold
from tests.video.films import around, built_in, drop, near, paint, telemetry

# All but the craft and the dust is grey.
BARE = replace(theme.THEMES["light"], accent=theme.WHITE, good=theme.WHITE)


def coloured(picture):
    return np.ptp(picture, axis=-1) > 40


def fiery(picture):
    return (near(picture, (255, 140, 36), 40)).sum() > 300


def tipping():
    keys = {"craft__width": 2, "craft__height": 6, "start__y": 3.2, "start__vx": 1.9}
    return fly(legs={"friction": 2}, **keys)


def test_crushed_struts_lower_the_body_and_leave_the_feet_on_the_ground():
    flight = fly(legs={"stroke": 0.6, "crush_accel": 5}, start__y=1.5001, start__vy=-1.8)
    stroke = 1.8**2 / (2 * (5 - 1.62))
    tops = []
    for t in (0, flight.duration):
        picture, camera = paint(flight, Moment(t, 2 * bool(t)), (1280, 720), hud=False, theme=BARE)
        rows = np.flatnonzero(coloured(picture).any(axis=1))
        assert rows[-1] + 1 == pytest.approx(camera.to_screen(0, 0)[1], abs=2)
        tops.append(camera.to_world(0, rows[0])[1])
    assert tops[0] - tops[1] == pytest.approx(stroke, abs=0.06)


def test_a_craft_that_tips_over_lies_whole_on_its_side():
    flight = tipping()
    assert "tipped" in flight.reasons
    assert LanderTrack(flight).wreck is None
    picture, camera = paint(flight, Moment(flight.duration, 2), hud=False, theme=BARE)
    columns = np.nonzero(picture[: int(camera.to_screen(0, 0)[1]) - 1].min(axis=2) < 200)[1]
    assert np.ptp(columns) / camera.scale == pytest.approx(6, abs=0.4)
    # The red nose reaches down to near the ground, where the box alone would leave it 0.4 m up.
    nose = np.nonzero(near(picture, (206, 72, 60)))[0]
    assert camera.to_world(0, nose.mean())[1] == pytest.approx(0.7, abs=0.2)
    assert ("Stability", "tipped over", "", False) in card_rows(flight)
    assert "Tipped" not in [row.name for row in card_rows(flight)]


@pytest.mark.parametrize(("vx", "dusty"), [(0, False), (3, True)])
def test_a_slide_raises_dust_for_as_long_as_it_lasts(vx, dusty):
    flight = fly(legs={"friction": 0.4}, start__y=1.5001, start__vx=vx)
    dust = replace(BARE, dust=(255, 0, 255))
    for moment, expected in ((Moment(2.5), dusty), (Moment(flight.duration, 2), False)):
        moment = moment if flight.duration > moment.t else moment._replace(after=2)
        picture, _ = paint(flight, moment, hud=False, theme=dust)
        assert (picture[..., ::2].min(axis=2) > picture[..., 1] + 70).any() == expected


def test_slow_motion_is_about_the_first_contact_of_a_craft_that_bounces():
    flight = drop(2, legs={"restitution": 0.7})
    assert flight.duration > 8
    stretches = plan_timeline(flight, VideoOptions(slowmo_touchdown=0.5), 30).stretches
    assert stretches[1] == pytest.approx((1.5, 2.5, 4), abs=1e-3)


@pytest.mark.parametrize("wind", [-6, 6])
def test_streaks_drift_with_the_wind(wind):
    flight = drop(9, physics__wind=wind, physics__drag=1e-6)
    dust = replace(BARE, dust=(255, 0, 255))
    pictures = [paint(flight, t, hud=False, theme=dust, camera="fixed")[0] for t in (1, 1.1)]
    first, second = (picture[..., 2] - picture[..., 1] > 40 for picture in pictures)
    ahead, behind = ((np.roll(first, round(side * wind * 2), 1) & second).sum() for side in (1, -1))
    assert ahead > 3 * behind + 50


@pytest.mark.parametrize("strafe", [-1, 1])
def test_a_side_jet_blows_against_the_push(strafe):
    still, camera = paint(drop(2, physics__side_accel=1), 0, hud=False)
    pushed, _ = paint(drop(2, physics__side_accel=1, script=hold(strafe=strafe)), 0, hud=False)
    columns = np.nonzero(np.abs(pushed - still).max(axis=2) > 40)[1]
    assert np.sign(columns.mean() - camera.to_screen(0, 0)[0]) == -strafe


def test_a_round_camera_maps_heights_to_circles_and_back():
    camera = Camera(50.0, 10.0, 2.0, 640, 360, radius=100.0)
    column, row = camera.to_screen(50 + 100 * np.pi / 2, 20.0)
    assert (column, row) == pytest.approx((320 + 2 * 120, 180 + 2 * 110))
    assert camera.to_world(column, row) == pytest.approx((50 + 100 * np.pi / 2, 20))


def orbit(height, radius):
    wide = [[-1e9, 0], [1e9, 0]]
    speed = (1.62 * radius**2 / (radius + height)) ** 0.5
    return fly(wide, physics__radius=radius, start__y=height, start__vx=speed, sim__max_time=1)


def test_the_ground_of_a_small_body_is_a_disc():
    picture, camera = paint(orbit(3000, 1000), 0, hud=False, theme=BARE)
    rows, columns = np.nonzero(near(picture, BARE.ground, 0) & (np.arange(360) > 150)[:, None])
    x, y = camera.to_screen(0, -1000)
    assert np.hypot(columns - x, rows - y).max() == pytest.approx(1000 * camera.scale, abs=2)
    assert np.ptp(columns) == pytest.approx(2000 * camera.scale, abs=4)


def test_the_horizon_curves_as_it_would_through_a_lens():
    picture, _ = paint(orbit(15e3, 1737e3), 0, hud=False, theme=BARE)
    line = ~near(picture, theme.WHITE, 10)[120:]
    sag = line[:, 6].argmax() - line[:, 320].argmax()
    dip, lens = np.tan(np.arccos(1737 / 1752)), 0.42 * 640
    assert sag == pytest.approx(dip * (hypot(lens, 314) - lens), abs=2.5)


@pytest.mark.parametrize("legs", [{}, {"legs": {"friction": 0.6}}])
def test_at_19_m_s_the_craft_burns_and_ends_in_low_pieces(legs):
    flight = fly(start__y=3, start__vy=-19, **legs)
    touchdown = flight.touchdown["t"]
    burning = min(touchdown + 0.2, flight.duration)
    assert fiery(paint(flight, Moment(burning, touchdown + 0.2 - burning), hud=False)[0])
    picture, camera = paint(flight, Moment(flight.duration, 14), hud=False, theme=BARE)
    rows, columns = np.nonzero(picture.max(axis=2) < 90)
    assert camera.to_world(0, rows.min())[1] < 2.2  # of 3 m
    assert np.ptp(columns) / camera.scale > 3.5  # the hull is 2.4 m wide


def test_a_gentle_landing_off_the_pad_is_no_wreck():
    flight = drop(0.5, limits__require_pad=True, terrain__pads=[[50, 70]])
    assert flight.reasons == ("require_pad",)
    assert not fiery(paint(flight, Moment(flight.duration, 0.2), hud=False)[0])


def levels(flight, live=False):
    track = LanderTrack(flight)
    lookout = Lookout(flight, track, live)
    return {t: lookout.at(track.at(t)) for t in np.arange(0, flight.duration, 0.05)}


def test_a_perfect_landing_shows_no_red_and_little_else():
    worst = np.array([max(each) for each in levels(built_in("apollo11")).values()])
    assert Level.RED not in worst
    assert 0 < (worst == Level.QUIET).mean() < 0.3


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("start", "others"),
    [({}, (0, 0)), ({"start__vx": -1}, (1, 0)), ({"start__angle": 10}, (0, 1))],
)
def test_red_comes_just_before_a_limit_is_broken(start, others, live):
    flight = drop(9, **start)
    for t, found in levels(flight, live).items():
        if abs((left := flight.duration - t) - 1.5) > 0.06 and left > 0.01:
            assert [level == Level.RED for level in found] == [
                left < 1.5 and o for o in (1, *others)
            ]


def test_warnings_are_drawn_in_grey_and_then_in_red():
    flight, pink = drop(9), replace(theme.MOON, muted=(255, 0, 255))
    for t, quiet, red in ((2, False, False), (6.5, True, False), (8, False, True)):
        picture, camera = paint(flight, t, theme=pink)
        patch = around(picture, *camera.to_screen(0, 82.5 - t * t), 45)
        assert (near(patch, pink.muted, 0).any(), near(patch, pink.bad, 0).any()) == (quiet, red)
    assert not near(paint(flight, 8, hud=False)[0], theme.BAD, 0).any()


def wrapping(lacking=()):
    """A log that leaves at x = 100 between 2.0 and 2.1 s, and comes back at 0."""
    flight = telemetry(drop(6, start__vx=20, start__x=59, sim__rate=10), lacking)
    return replace(flight, arrays=dict(flight.arrays) | {"x": flight.arrays["x"] % 100})


@pytest.mark.parametrize("lacking", [(), ("vx", "vy")])
def test_a_jump_is_cut(lacking):
    flight = wrapping(lacking)
    track = LanderTrack(flight)
    assert [track.at(t).x for t in (2.0, 2.05, 2.099, 2.1)] == pytest.approx([99, 99, 99, 1])
    picture, camera = paint(flight, 2.5, hud=False, camera="fixed")
    patch = around(picture, *camera.to_screen(35, 37.5 - 2.05**2), 8)
    assert not (patch[..., 2] > patch[..., 0] + 45).any()
    for t in (2.09, 2.11):  # the camera does not swing across either
        camera, state = paint(flight, t, (64, 36))[1], track.at(t)
        assert camera.sees(*camera.to_screen(state.x, state.y))


def test_a_fast_or_coarse_flight_has_no_jumps():
    assert not LanderTrack(telemetry(drop(30, start__vx=-30, sim__rate=1), ("vx", "vy"))).jumps
    assert not LanderTrack(telemetry(drop(9), rows=[0, 1, 2, 400, 401, -1])).jumps


def test_high_up_an_enlarged_craft_is_centred_on_its_path():
    picture, camera = paint(drop(40, sim__rate=1), 0, hud=False, theme=BARE)
    rows = np.nonzero(picture[:200].min(axis=2) < 235)[0]
    assert np.ptp(rows) > 20 * 3 * camera.scale
    assert (rows.min() + rows.max()) / 2 == pytest.approx(camera.to_screen(0, 1601.5)[1], abs=2)
