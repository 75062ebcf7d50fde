"""What the wheels leave behind: tracks that darken with slip, and dust."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.physics.rover.columns import CRASHED
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.rover.craft import AXLE, TRACK, TYRE
from lander_cli.video.rover.ground import RoverGround
from lander_cli.video.rover.track import RoverInstant, RoverTrack
from lander_cli.video.scenery.noise import draws

_MOST_MARKS = 20_000
_LIVE_MARKS, _FADING_MARKS = 100, 40
_RUBBER, _SPRAY = (14, 13, 14), (196, 212, 228)
_PUFFS, _PUFF_LIFE = 40, 1.1  # a second; seconds
_LUCK = draws("rover dust", 3, 256)
_BURST = 26  # puffs in a crash


class WheelTracks:
    def __init__(self, track: RoverTrack, ground: RoverGround, size: float, live: bool) -> None:
        """Lay a mark for every quarter of the car's length that it drove.

        In a `live` picture they soon fade, since many laps of them would slow it down.
        """
        steps = np.abs(np.diff(track.places))
        steps[track.jumps.rows] = 0.0
        driven, self._jumps = np.append(0.0, steps.cumsum()), track.jumps
        gone = driven[-1] - _LIVE_MARKS * size / 2  # where live marks have faded away
        first = max(gone, 0.0) if live else 0.0
        marks = np.arange(first, driven[-1], max(size / 2, (driven[-1] - first) / _MOST_MARKS))
        self._times = np.append(np.interp(marks, driven, track.times), track.end)
        states, self._size = track.at(self._times), size
        self._corners = (
            size * np.array([[-TRACK, TRACK] * 2, [-AXLE, -AXLE, AXLE, AXLE]])[..., None]
        )
        self._wheels = states.on_car(*self._corners)
        ruts = np.array([material.rut for material in ground.materials_at(states.place)])
        skids = np.minimum(np.nan_to_num(states.slip) * 1.4, 1.0)
        self._darkness = ruts + (0.85 - ruts) * skids * np.array([[1], [1], [0.55], [0.55]])
        if live:
            left = (np.append(marks, driven[-1]) - gone) / (_FADING_MARKS * size / 2)
            self._darkness *= np.minimum(left, 1.0)

    def paint(self, canvas: Canvas, camera: Camera, state: RoverInstant) -> None:
        if count := int(self._times.searchsorted(state.t)):
            wheels = np.hstack((self._wheels[:, :count], state.on_car(*self._corners)))
            xs, ys = camera.to_screen(wheels.real, wheels.imag)
            ends = [part.ravel() for part in (xs[:, :-1], ys[:, :-1], xs[:, 1:], ys[:, 1:])]
            width = max(1.0, TYRE * self._size * camera.scale)
            # Far into a zoom, only the width of the marks is kept within reason.
            width = min(width, camera.height / 20)
            joined = np.diff(self._jumps.stretch_of(np.append(self._times[:count], state.t))) == 0
            canvas.segments(ends, width, _RUBBER, (self._darkness[:, :count] * joined).ravel())


class WheelDust:
    """The dust behind the wheels.

    Each puff starts at a fixed time, so any picture can be painted alone.
    """

    def __init__(self, track: RoverTrack, ground: RoverGround, size: float) -> None:
        self._track, self._ground, self._size = track, ground, size

    def paint(self, canvas: Canvas, camera: Camera, clock: float) -> None:
        track, size, wetness = self._track, self._size, self._track.mission.weather.wetness
        numbers = np.arange(int((clock - _PUFF_LIFE) * _PUFFS) + 1, int(clock * _PUFFS) + 1)
        numbers = numbers[(numbers >= track.start * _PUFFS) & (numbers <= track.end * _PUFFS)]
        born, (angle, throw, bulk) = track.at(numbers / _PUFFS), _LUCK[:, numbers % 256]
        ages, velocity = ((clock - born.t) / _PUFF_LIFE).clip(0, 1), np.nan_to_num(born.velocity)
        wheels = born.on_car(np.where(numbers % 2, TRACK, -TRACK) * size, -1.2 * AXLE * size)
        flung = 0.12 * velocity + 0.7 * size * throw * np.exp(2j * np.pi * angle)
        places = wheels + flung * ages * (2 - ages)
        radii = size * (0.22 + (0.35 + 0.5 * bulk) * np.sqrt(ages))
        fading = (1 - ages) ** 2 * np.minimum(abs(velocity) / 4, 1)
        skids = np.maximum(np.nan_to_num(born.slip) - 0.15, 0)
        materials = self._ground.materials_at(wheels)
        colours = {each: theme.mix(each.dust, _SPRAY, 0.7 * wetness) for each in set(materials)}
        amounts = 0.4 * np.maximum([each.loose for each in materials], 0.6 * wetness) + skids
        _puffs(canvas, camera, places, radii, map(colours.__getitem__, materials), amounts * fading)

    def paint_crash(self, canvas: Canvas, camera: Camera, after: float) -> None:
        """Paint the cloud round a car that has struck something."""
        last, age = self._track.last, after / 1.6
        unfinished = last.waypoint < max(len(self._track.mission.waypoint), 1)
        if last.state == CRASHED and unfinished and 0 < age < 1:
            (material,) = self._ground.materials_at(np.array([last.place]))
            spread, (angle, throw, bulk) = self._size * np.sqrt(age), _LUCK[:, :_BURST]
            places = last.on_car(0, self._size) + 2.2 * spread * throw * 1j ** (4 * angle)
            colours, opacities = [material.dust] * _BURST, np.full(_BURST, 0.6 * (1 - age))
            _puffs(canvas, camera, places, spread * (0.6 + bulk), colours, opacities)


def _puffs(
    canvas: Canvas,
    camera: Camera,
    places: Any,
    radii: Floats,
    colours: Iterable[theme.Colour],
    opacities: Floats,
) -> None:
    rows = np.array([*camera.to_screen(places.real, places.imag), radii * camera.scale, opacities])
    for (x, y, radius, opacity), colour in zip(rows.T.tolist(), colours, strict=True):
        canvas.puff(x, y, radius, colour, opacity)
