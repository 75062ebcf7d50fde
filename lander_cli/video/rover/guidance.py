"""What is drawn over the ground to explain a drive: the waypoints, the map and the debug view."""

import numpy as np

from lander_cli.kinds.rover.dynamics import split
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lettering import face, write
from lander_cli.video.overlay.captions import Corner
from lander_cli.video.overlay.panel import figures
from lander_cli.video.rover.framing import whole_course
from lander_cli.video.rover.track import State, Track

_MOST_MAP_POINTS = 300


def paint_waypoints(
    canvas: Canvas, camera: Camera, mission: RoverMission, reached: int, unit: float
) -> None:
    """The next is bright, and the one after it faint. The last stays, in green, once reached."""
    count, label = len(mission.waypoint), face(10, unit, bold=True)
    for index in range(max(0, min(reached, count - 1)), min(reached + 2, count)):
        point = mission.waypoint[index]
        colour = {-1: theme.GOOD, 0: theme.ACCENT, 1: theme.MUTED}[index - reached]
        (x, y), radius = camera.to_screen(point.x, point.y), point.radius * camera.scale
        canvas.ring(x, y, radius, max(1, (1 if index > reached else 1.8) * unit), colour, 0.9)
        words = "FINISH" if index == count - 1 else str(index + 1)
        fits = radius > 0.35 * label.size * (len(words) + 1)
        if index >= reached and fits and _in_view(camera, x, y, radius):
            write(canvas, words, x, y + label.cap_height / 2, label, colour, align=0.5)


def paint_pointer(
    canvas: Canvas, camera: Camera, car: complex, target: complex, colour: theme.Colour, unit: float
) -> None:
    """An arrow from beside the car towards something that is out of view."""
    if car != target and not _in_view(camera, *camera.to_screen(target.real, target.imag), 0.0):
        away = 0.17 * min(camera.width, camera.height) + np.array([0, 12 * unit])
        ends = car + (target - car) / abs(target - car) * away / camera.scale
        canvas.arrow(*camera.to_screen(ends.real, ends.imag), max(1, 2 * unit), colour, 6 * unit)


def _in_view(camera: Camera, x: float, y: float, margin: float) -> bool:
    return -margin < x < camera.width + margin and -margin < y < camera.height + margin


class CourseMap:
    """The whole course, small, in the top right corner."""

    def __init__(self, track: Track, unit: float) -> None:
        side = round(84 * unit)
        self._unit, self._blank = unit, Canvas((side, side))
        self._camera = camera = whole_course(track, (side - 4, side - 4))._replace(
            width=side, height=side
        )
        self._blank.fill(0, 0, side, side, theme.RULE)
        self._blank.fill(1, 1, side - 1, side - 1, theme.PANEL)
        for each in track.mission.obstacle:
            xs, ys = camera.to_screen(np.array([each.x]), np.array([each.y]))
            self._blank.discs(xs, ys, max(0.8, each.radius * camera.scale), theme.RULE)
        points = np.reshape([(point.x, point.y) for point in track.mission.waypoint], (-1, 2))
        self._waypoints = camera.to_screen(*points.T)

    def paint(self, canvas: Canvas, track: Track, state: State) -> None:
        small, unit, (xs, ys) = Canvas(self._blank.size), self._unit, self._waypoints
        small.pixels[:] = self._blank.pixels
        stride, rows = len(track.times) // _MOST_MAP_POINTS + 1, track.times.searchsorted(state.t)
        path = np.append(track.places[:rows:stride], state.place)
        columns, rows = self._camera.to_screen(path.real, path.imag)
        small.line(columns, rows, max(1, unit), theme.MUTED)
        turn = np.sign(np.arange(len(xs)) - state.waypoint)
        for order, colour in ((-1, theme.GOOD), (1, theme.MUTED), (0, theme.ACCENT)):
            small.discs(
                xs[turn == order], ys[turn == order], (1.4 if order else 2.2) * unit, colour
            )
        small.discs(columns[-1:], rows[-1:], 2.2 * unit, theme.INK)
        margin = round(12 * unit)
        canvas.image.paste(small.image, (canvas.width - margin - small.width, margin))


def velocity_parts(state: State) -> tuple[float, float]:
    """Forward, and to the right."""
    return split(state.velocity.real, state.velocity.imag, state.nose.real, state.nose.imag)


def paint_debug(
    canvas: Canvas, camera: Camera, mission: RoverMission, state: State, unit: float
) -> None:
    """The circles that collide, and the velocity's two parts, to one scale."""
    car = state.place.real, state.place.imag, mission.craft.radius
    for x, y, radius in (car, *((each.x, each.y, each.radius) for each in mission.obstacle)):
        column, row = camera.to_screen(x, y)
        if _in_view(camera, column, row, radius * camera.scale):
            canvas.ring(column, row, radius * camera.scale, unit, theme.DEBUG)
    forward, sideways = np.nan_to_num(velocity_parts(state))
    seconds = 0.4 * camera.height / camera.scale / (np.hypot(forward, sideways) + 3.0)
    for right, ahead, colour in ((0, forward, theme.ACCENT), (sideways, 0, theme.CAUTION)):
        ends = state.on_car(np.array([0, right * seconds]), np.array([0, ahead * seconds]))
        head = min(6 * unit, abs(ends[1] - ends[0]) * camera.scale / 2)
        canvas.arrow(*camera.to_screen(ends.real, ends.imag), 1.6 * unit, colour, head)


def caption_debug(corner: Corner, state: State) -> None:
    forward, sideways = velocity_parts(state)
    corner.figures(f"frame {state.frame}", theme.DEBUG)
    corner.figures(f"x {state.place.real:.2f}  y {state.place.imag:.2f}", theme.DEBUG)
    corner.key(f"forward {figures(forward, 2)} m/s", theme.ACCENT)
    corner.key(f"sideways {figures(sideways, 2)} m/s", theme.CAUTION)
