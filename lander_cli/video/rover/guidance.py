"""What is drawn over the ground to explain a drive: the waypoints, pointers and the map."""

from functools import lru_cache

import numpy as np

from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Decal, Pixels
from lander_cli.video.painters import Look
from lander_cli.video.rover.framing import whole_course
from lander_cli.video.rover.track import RoverInstant, RoverTrack
from lander_cli.video.theme import Colour
from lander_cli.video.typeface import write

_MOST_MAP_POINTS = 300


def paint_waypoints(
    canvas: Canvas, camera: Camera, mission: RoverMission, reached: int, look: Look
) -> None:
    """Paint the next waypoint bright and the one after it faint.

    The last stays, green, once reached.
    """
    count, label, unit = len(mission.waypoint), look.face(10, bold=True), look.unit
    theme = look.theme
    for index in range(max(0, min(reached, count - 1)), min(reached + 2, count)):
        point = mission.waypoint[index]
        colour = {-1: theme.good, 0: theme.accent, 1: theme.muted}[index - reached]
        (x, y), radius = camera.to_screen(point.x, point.y), point.radius * camera.scale
        if not camera.sees(x, y, radius + 2 * unit):
            continue
        canvas.ring(x, y, radius, max(1, (1 if index > reached else 1.8) * unit), colour, 0.9)
        words = "FINISH" if index == count - 1 else str(index + 1)
        fits = radius > 0.35 * label.size * (len(words) + 1)
        if index >= reached and fits:
            write(canvas, words, x, y + label.cap_height / 2, label, colour, align=0.5)


def paint_pointer(
    canvas: Canvas, camera: Camera, car: complex, target: complex, colour: Colour, unit: float
) -> None:
    """Paint an arrow from beside the car towards something that is out of view."""
    if car != target and not camera.sees(*camera.to_screen(target.real, target.imag)):
        away = 0.17 * min(camera.width, camera.height) + np.array([0, 12 * unit])
        ends = car + (target - car) / abs(target - car) * away / camera.scale
        canvas.arrow(*camera.to_screen(ends.real, ends.imag), max(1, 2 * unit), colour, 6 * unit)


class CourseMap:
    """The whole course, small, in the top right corner."""

    def __init__(self, track: RoverTrack, look: Look) -> None:
        unit, self._top = look.unit, look.margins[0]
        side, theme = round(84 * unit), look.theme
        self._theme = theme
        self._unit, self._blank = unit, Canvas((side, side))
        self._camera = camera = whole_course(track, (side - 4, side - 4))._replace(
            width=side, height=side
        )
        self._blank.fill(0, 0, side, side, theme.rule)
        self._blank.fill(1, 1, side - 1, side - 1, theme.panel)
        for each in track.mission.obstacle:
            xs, ys = camera.to_screen(np.array([each.x]), np.array([each.y]))
            self._blank.discs(xs, ys, max(0.8, each.radius * camera.scale), theme.rule)
        points = np.reshape([(point.x, point.y) for point in track.mission.waypoint], (-1, 2))
        self._waypoints = camera.to_screen(*points.T)
        self._marked = lru_cache(maxsize=1)(self._mark_waypoints)
        self._small = Canvas((side, side))
        self._car = Decal(
            3 * unit + 1,
            lambda dot, at: dot.discs(np.array([at]), np.array([at]), 2.2 * unit, theme.ink),
        )

    def paint(self, canvas: Canvas, track: RoverTrack, state: RoverInstant) -> None:
        small, unit = self._small, self._unit
        small.pixels[:] = self._marked(int(state.waypoint))
        stride, rows = len(track.times) // _MOST_MAP_POINTS + 1, track.times.searchsorted(state.t)
        path = np.append(track.places[:rows:stride], state.place)
        columns, rows = self._camera.to_screen(path.real, path.imag)
        small.line(columns, rows, max(1, unit), self._theme.muted)
        self._car.lay(small, columns[-1], rows[-1])
        margin = round(12 * unit)
        canvas.image.paste(small.image, (canvas.width - margin - small.width, margin + self._top))

    def _mark_waypoints(self, reached: int) -> Pixels:
        small, (xs, ys) = Canvas(self._blank.size), self._waypoints
        small.pixels[:] = self._blank.pixels
        turn, theme = np.sign(np.arange(len(xs)) - reached), self._theme
        for order, colour in ((-1, theme.good), (1, theme.muted), (0, theme.accent)):
            radius = (1.4 if order else 2.2) * self._unit
            small.discs(xs[turn == order], ys[turn == order], radius, colour)
        return small.pixels
