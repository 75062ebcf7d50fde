import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.video.camera import Camera
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.painters import Look, Moment, painter_for
from tests.support import fly
from tests.video.films import built_in, drop

PLACES = st.floats(-1e6, 1e6)


def test_the_world_is_y_up_and_the_picture_y_down():
    assert Camera(10, 20, 4, 200, 100).to_screen(15, 30) == (120, 10)


@given(PLACES, PLACES, st.floats(1e-3, 1e3), PLACES, PLACES)
def test_to_world_undoes_to_screen(x, y, scale, px, py):
    camera = Camera(x, y, scale, 640, 360)
    assert camera.to_world(*camera.to_screen(px, py)) == pytest.approx((px, py), abs=1e-6)


@pytest.mark.parametrize("camera", ["follow", "fixed"])
@pytest.mark.parametrize("size", [(640, 360), (360, 640)])
@pytest.mark.parametrize("name", ["apollo11", "hop", "lunar-1969", "mars"])
def test_the_craft_and_the_ground_beneath_it_stay_in_view(name, size, camera):
    flight = built_in(name)
    painter, track = painter_for(flight, Look(size, camera)), LanderTrack(flight)
    for t in np.linspace(0, flight.duration, 80):
        view, state = painter.camera(Moment(t)), track.at(t)
        column, row = view.to_screen(state.x, state.y)
        assert 0.1 < column / view.width < 0.9
        assert 0.1 < row / view.height < 0.9
        assert view.to_screen(0, flight.mission.ground_height(state.x))[1] < view.height


def test_a_craft_that_passes_a_cliff_stays_in_view():
    flight = fly(
        [[-50, 0], [0, 0], [0.1, -900], [900, -900]], start__x=-40, start__y=6, start__vx=60
    )
    painter, track = painter_for(flight, Look((640, 360))), LanderTrack(flight)
    for t in np.arange(0, 3, 0.02):
        view, state = painter.camera(Moment(t)), track.at(t)
        assert 0 < view.to_screen(state.x, state.y)[1] < view.height


def test_the_camera_closes_in_without_a_jolt():
    flight = built_in("apollo11")
    painter = painter_for(flight, Look((640, 360)))
    zoom = np.log([painter.camera(Moment(t)).scale for t in np.arange(0, flight.duration, 1 / 30)])
    assert zoom[-1] - zoom[0] > np.log(5)
    assert np.abs(np.diff(zoom)).max() < 0.04
    assert np.abs(np.diff(zoom, 2)).max() < 0.004


def test_the_fixed_camera_never_moves():
    painter = painter_for(built_in("hop"), Look((640, 360), "fixed"))
    assert len({painter.camera(Moment(t)) for t in range(20)}) == 1


@pytest.mark.parametrize("camera", ["follow", "fixed"])
def test_zoom_scales_either_camera_and_keeps_the_touchdown_in_view(camera):
    flight = drop(6, start__vx=5)
    plain, close = (
        painter_for(flight, Look((640, 360), camera, zoom)).camera(Moment(6)) for zoom in (1, 8)
    )
    assert close.scale == pytest.approx(8 * plain.scale)
    column, row = close.to_screen(30, 1.5)
    assert 0 < column < close.width
    assert 0 < row < close.height
