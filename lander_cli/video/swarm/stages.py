"""What each kind gives a swarm: its scenery, a camera that holds the cloud, and a small craft."""

from typing import Protocol

import numpy as np

from lander_cli.flight.standard_view import standard_view
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.artwork import artwork_for
from lander_cli.video.lander.framing import closest_view
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.overlay.captions import paint_height_scale
from lander_cli.video.painters import Look
from lander_cli.video.rover import framing as rover_framing
from lander_cli.video.rover import track as rover_track
from lander_cli.video.rover.ground import RoverGround
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.landscape import Landscape
from lander_cli.video.swarm.cloud import RULE_BROKEN, Cloud
from lander_cli.video.theme import Colour

_KEY_TIMES, _EASING = 160, 21  # at which the cloud is measured; and those that one move spans
_CROWD = 40  # flights; more are drawn smaller


class SwarmStage(Protocol):
    def paint(self, canvas: Canvas, t: float) -> Camera:
        """Paint the scenery, and return the camera."""

    def size(self, camera: Camera) -> tuple[float, float, float]:
        """Return half the craft's longest side as drawn, in pixels.

        Then the heights of its centre above its feet: as drawn, and in truth.
        """

    def draw(self, canvas: Canvas, centre: int, half: float, angle: float, colour: Colour) -> None:
        """Draw the craft round the centre of a small canvas."""


class LanderStage:
    def __init__(self, cloud: Cloud, look: Look, view: tuple[int, int]) -> None:
        track = LanderTrack(standard_view(cloud.scene))
        mission, self._look, self._view = track.mission, look, view
        self._least = 7 if len(cloud) <= _CROWD else 5
        self._craft, self._radius = mission.craft, mission.physics.radius
        self._artwork, closest = artwork_for(mission.craft, look.theme), closest_view(track, view)
        self._ground = GroundPainter(mission.terrain, look.unit, closest / 8, look.theme)
        scale_height = mission.air.scale_height if mission.air else None
        self._landscape = Landscape(self._ground, look.theme, scale_height)

        self._times = np.linspace(cloud.extent.first, cloud.extent.last, _KEY_TIMES)
        xs, ys, *_ = cloud.at(self._times)
        self._datum = float(np.median(self._ground.heights(xs[-1])))
        # A following camera lets go of the flights that never come down.
        down = np.isin(cloud.outcomes, ("LANDED", "CRASHED", RULE_BROKEN))
        if look.camera == "follow" and down.any():
            xs, ys = xs[:, down], ys[:, down]
        floors = np.minimum(self._ground.heights(xs), ys)
        # How far the cloud reaches to the left, right, bottom and top; each grows outward.
        reach = np.array([side.max(axis=1) for side in (-xs, xs, -floors, ys)])
        if look.camera == "fixed":
            reach[:] = reach.max(axis=1, keepdims=True)
        self._reach, self._closest = np.array([_eased(side) for side in reach]), closest

    def paint(self, canvas: Canvas, t: float) -> Camera:
        left, right, floor, top = (float(np.interp(t, self._times, side)) for side in self._reach)
        (width, height), look = self._view, self._look
        span = max((top + floor) / 0.62, (left + right) / 0.74 * height / width, self._closest)
        span /= look.zoom
        x, y = (right - left) / 2, 0.3 * span - floor
        camera = Camera(x, y, height / span, width, height, self._radius)
        self._landscape.paint(canvas, camera)
        if look.hud and min(self._view) > 120:
            lowest = float(self._ground.heights([x + span * width / height / 2])[0])
            paint_height_scale(canvas, camera.flat, self._datum, lowest, look, (0, 0, 0, 0))
        return camera

    def size(self, camera: Camera) -> tuple[float, float, float]:
        craft, aspect = self._craft, self._artwork.aspect
        true = max(craft.width, craft.height) * camera.scale / 2
        # At their true size, a few craft would hide all the rest.
        half = min(max(true, self._least * self._look.unit), 11 * self._look.unit)
        return half, half / max(aspect, 1.0), craft.height * camera.scale / 2

    def draw(self, canvas: Canvas, centre: int, half: float, angle: float, colour: Colour) -> None:
        up = half / max(self._artwork.aspect, 1.0)
        if (theme := self._look.theme).style != "lines":  # a rim keeps a crowd from merging
            rim, reach = self._artwork.ghost(theme.panel), max(0.8, 0.6 * self._look.unit)
            for x, y in ((-reach, 0), (reach, 0), (0, -reach), (0, reach)):
                rim.draw(canvas, (centre + x, centre + y), (up, up), angle, 0.7)
        self._artwork.ghost(colour).draw(canvas, (centre, centre), (up, up), angle)


class RoverStage:
    """The camera holds still, since the ground is drawn at one scale."""

    def __init__(self, cloud: Cloud, look: Look, view: tuple[int, int]) -> None:
        track, self._unit = rover_track.RoverTrack(standard_view(cloud.scene)), look.unit
        xs, ys, *_ = cloud.at(np.linspace(cloud.extent.first, cloud.extent.last, _KEY_TIMES))
        camera = rover_framing.whole_course(track, view, (xs + 1j * ys).ravel())
        centre = complex(camera.x, camera.y)
        self._camera = rover_framing.on_whole_pixels(centre, camera.scale * look.zoom, view)
        self._ground = RoverGround(track.mission, self._camera.scale, view, look.theme)
        self._radius = rover_framing.car_size(track.mission)

    def paint(self, canvas: Canvas, t: float) -> Camera:
        self._ground.paint(canvas, self._camera)
        return self._camera

    def size(self, camera: Camera) -> tuple[float, float, float]:
        return max(self._radius * camera.scale, 4 * self._unit), 0.0, 0.0

    def draw(self, canvas: Canvas, centre: int, half: float, angle: float, colour: Colour) -> None:
        dart = np.array([-1j, 0.6 + 0.8j, 0.3j, -0.6 + 0.8j, -1j, 0.3j]) * np.exp(
            1j * np.radians(angle)
        )
        canvas.line(centre + half * dart.real, centre + half * dart.imag, half / 2.5, colour)


STAGES: dict[str, type[LanderStage | RoverStage]] = {"lander": LanderStage, "rover": RoverStage}


def _eased(reach: np.ndarray) -> np.ndarray:
    """Return a smooth curve that is nowhere below the given one, and is exact where that rests."""

    def windows(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, _EASING // 2, mode="edge")
        return np.lib.stride_tricks.sliding_window_view(padded, _EASING)

    widest, weights = windows(reach).max(axis=1), np.hanning(_EASING + 2)[1:-1]
    eased: np.ndarray = widest + (windows(widest) - widest[:, None]) @ weights / weights.sum()
    return eased
