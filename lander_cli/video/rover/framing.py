"""Where the camera looks. Its scale never changes, so the ground is drawn only once."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.physics.rover.course import course_of
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.camera import Camera
from lander_cli.video.painters import Look
from lander_cli.video.rover.track import RoverTrack

# The camera looks at the mean of where the car is at these seconds from now.
_GLANCES = np.linspace(-0.5, 1.1, 17)
_FURTHEST_LEAD = 0.28  # of the view's shorter side


def whole_course(track: RoverTrack, view: tuple[int, int], more: Any = ()) -> Camera:
    """Return the camera that shows the path, the waypoints, the obstacles and `more` places."""
    course, car = course_of(track.mission), car_size(track.mission)
    circles = np.vstack((course.waypoints, course.obstacles))
    centres, reach = circles[:, 0] + 1j * circles[:, 1], circles[:, 2] * (1 + 1j)
    points = np.concatenate((track.places, centres - reach, centres + reach, more))
    xs, ys = points.real, points.imag
    scale = 0.92 * min(view[0] / (np.ptp(xs) + 4 * car), view[1] / (np.ptp(ys) + 4 * car))
    return Camera((xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2, scale, *view)


def on_whole_pixels(centre: complex, scale: float, view: tuple[int, int]) -> Camera:
    """Return the nearest camera whose edges lie on whole pixels of the ground."""
    width, height = view
    x = (round(centre.real * scale - width / 2) + width / 2) / scale
    y = (round(centre.imag * scale - height / 2) + height / 2) / scale
    return Camera(x, y, scale, width, height)


def car_size(mission: RoverMission) -> float:
    """Return the radius to draw, which is above 0 even for a point."""
    return max(mission.craft.radius, 0.05)


class RoverFraming:
    def __init__(self, track: RoverTrack, look: Look, view: tuple[int, int]) -> None:
        self._track, self._view, self._live, self._fixed = track, view, look.live, None
        if look.camera == "fixed":
            end = track.last.place
            self._fixed = whole_course(track, view).zoomed(look.zoom, end.real, end.imag)
        # Some car lengths across, and more for a car that is fast.
        physics = track.mission.physics
        top_speed = min(physics.max_accel / max(physics.drag, 1e-9), 40.0)
        following = min(view) / (13 * car_size(track.mission) + 0.45 * top_speed) * look.zoom
        alone = replace(look, peers=())
        others = (RoverFraming(RoverTrack(peer), alone, view).scale for peer in look.peers)
        self.scale: float = min([self._fixed.scale if self._fixed else following, *others])

    def at(self, t: float) -> Camera:
        if self._fixed:
            centre = complex(self._fixed.x, self._fixed.y)
        else:
            car = self._track.places_at(t)
            if self._live:  # the future is unknown, so the past stands in for it
                lead = car - self._mean_place(t, -abs(_GLANCES))
            else:
                lead = self._mean_place(t, _GLANCES) - car
            centre = car + lead / np.hypot(
                1, abs(lead) * self.scale / (_FURTHEST_LEAD * min(self._view))
            )
        return on_whole_pixels(centre, self.scale, self._view)

    def _mean_place(self, t: float, offsets: Floats) -> Any:
        return self._track.places_at(self._track.jumps.within(t + offsets, t)).mean()
