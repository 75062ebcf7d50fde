import numpy as np
import pytest

from lander_cli.video.lander.track import LanderTrack
from tests.support import fly, hold
from tests.video.films import drop, telemetry


def test_poses_between_the_rows_of_a_1_hz_flight_lie_on_its_parabola():
    track = LanderTrack(drop(3.5, sim__rate=1, start__vx=3))
    times = np.linspace(0, 3, 23)
    for t in times:
        state = track.at(t)
        assert (state.x, state.altitude, state.vy) == pytest.approx((3 * t, 12.25 - t * t, -2 * t))
    assert track.places(times)[1] == pytest.approx(13.75 - times**2, abs=1e-3)


def test_a_frames_time_gives_its_row():
    flight = fly(start__y=9, sim__rate=50, script=hold(turn=0.1, throttle=0.02))
    track = LanderTrack(flight)
    for frame in range(100):
        state, row = track.at(frame * 0.02), flight.row(frame)
        assert (state.frame, state.y, state.angle) == pytest.approx((frame, row["y"], row["angle"]))


def test_the_angle_turns_the_short_way_through_180():
    track = LanderTrack(drop(5, sim__rate=1, start__angle=150, script=hold(turn=1)))
    assert [track.at(t).angle for t in (0.25, 0.75)] == pytest.approx([165, -165])


def test_two_last_rows_at_one_time_end_on_the_second():
    flight = drop(1.01)
    twice = telemetry(flight, rows=[*range(len(flight)), -1])
    assert LanderTrack(twice).at(9).y == pytest.approx(1.5, abs=1e-6)
    assert np.isfinite(LanderTrack(twice).places(np.linspace(0, 2, 50))).all()


def test_without_velocities_the_path_is_straight():
    track = LanderTrack(telemetry(drop(3, sim__rate=1), lacking=("vx", "vy")))
    assert track.at(1.5).altitude == pytest.approx((8 + 5) / 2)
    assert np.isnan(track.at(1.5).vy)


def test_velocities_that_the_places_belie_do_not_bend_the_path():
    flight = telemetry(drop(3, sim__rate=1))
    arrays = dict(flight.arrays) | {"vx": np.full(len(flight), 500.0)}
    assert (
        LanderTrack(type(flight)(flight.mission, arrays, flight.verdict, flight.origin)).at(1.2).x
        == 0
    )


def test_thrust_is_the_engines_not_the_levers():
    track = LanderTrack(
        drop(9, physics__throttle_rate=0.25, start__fuel=0.108, script=hold(throttle=1))
    )
    # The level is t / 4, which burns 18 × 0.012 × t² / 8: all of the fuel by 2 s.
    assert track.thrust(track.at(1.0)) == pytest.approx(0.25, abs=0.01)
    assert track.thrust(track.at(2.5)) == 0


def test_the_path_of_a_long_flight_has_few_points_and_both_ends():
    times = LanderTrack(drop(500, sim__rate=1)).path_times(432.1)
    assert (times[0], times[-1]) == (0, 432.1)
    assert len(times) < 400
    assert np.diff(times)[-5:].max() <= 0.125
