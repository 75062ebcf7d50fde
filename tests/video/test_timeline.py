import numpy as np
import pytest

from lander_cli import LanderError
from lander_cli.video.options import VideoOptions
from lander_cli.video.timeline import plan_timeline
from tests.video.films import drop, telemetry


def moments(flight, fps=10, **options):
    timeline = plan_timeline(flight, VideoOptions(**options), fps)
    return [timeline.moment(number) for number in range(timeline.pictures)]


def test_a_window_alone_is_slowed():
    times = [m.t for m in moments(drop(4), slowmo_window=(1, -2), slowmo=5, outro=1)]
    expected = np.interp(np.arange(90) / 10, (0, 1, 6, 8), (0, 1, 2, 4))
    assert times == pytest.approx(expected)


@pytest.mark.parametrize("rest", [{"speed": 3}, {"duration": 5}])
def test_the_rest_has_its_own_pace_beside_a_window(rest):
    times = [m.t for m in moments(drop(4), slowmo_touchdown=1, outro=1, **rest)]
    assert times == pytest.approx(np.interp(np.arange(60) / 10, (0, 1, 5), (0, 3, 4)))


def test_a_duration_must_leave_time_for_the_window():
    with pytest.raises(LanderError, match="alone takes 4 s"):
        moments(drop(4), slowmo_touchdown=1, duration=4)


@pytest.mark.parametrize("outro", [0.01, 0.3, 2, 30])
def test_any_outro_ends_on_the_verdict_which_never_comes_before_the_end(outro):
    shown = moments(drop(1), outro=outro)
    assert shown[-1].verdict == 1
    assert all(m.t == pytest.approx(1) for m in shown if m.verdict or m.after)


def test_without_an_outro_the_last_picture_is_the_contact():
    last = moments(drop(1), outro=0)[-1]
    assert (last.t, last.after, last.verdict) == (pytest.approx(1), 0, 0)


def test_a_clip_that_stops_early_holds_its_last_picture_and_gives_no_verdict():
    outro = moments(drop(4), end=1)[10:]
    assert {(m.t, m.after, m.verdict) for m in outro} == {(1, 0, 0)}


def test_telemetry_keeps_its_own_clock():
    late = telemetry(drop(2), delay=100)
    assert moments(late)[0].t == moments(late, start=0)[0].t == 100
    assert moments(late, start=-0.5)[0].t == pytest.approx(101.5)
    with pytest.raises(LanderError, match="from 100 to 102"):
        moments(late, end=50)
