"""The `--debug` view: the circles that collide, and the velocity's two parts, to one scale."""

import numpy as np

from lander_cli.physics.rover.dynamics import split
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import figures
from lander_cli.video.rover.track import RoverInstant
from lander_cli.video.theme import Theme


class RoverDebugView:
    def __init__(self, mission: RoverMission, unit: float, theme: Theme) -> None:
        self._mission, self._unit, self._theme = mission, max(unit, 0.7), theme

    def paint(self, canvas: Canvas, camera: Camera, state: RoverInstant) -> list[Line]:
        """Paint the view, and return its lines of text for the corner."""
        mission, unit, theme = self._mission, self._unit, self._theme
        car = state.place.real, state.place.imag, mission.craft.radius
        for x, y, radius in (car, *((each.x, each.y, each.radius) for each in mission.obstacle)):
            column, row = camera.to_screen(x, y)
            if camera.sees(column, row, radius * camera.scale):
                canvas.ring(column, row, radius * camera.scale, unit, theme.debug)
        parts = split(state.velocity.real, state.velocity.imag, state.nose.real, state.nose.imag)
        forward, sideways = np.nan_to_num(parts)
        seconds = 0.4 * camera.height / camera.scale / (np.hypot(forward, sideways) + 3.0)
        for right, ahead, colour in ((0, forward, theme.accent), (sideways, 0, theme.caution)):
            ends = state.on_car(np.array([0, right * seconds]), np.array([0, ahead * seconds]))
            head = min(6 * unit, abs(ends[1] - ends[0]) * camera.scale / 2)
            canvas.arrow(*camera.to_screen(ends.real, ends.imag), 1.6 * unit, colour, head)
        return [
            Line(f"frame {state.frame}", theme.debug, "figures"),
            Line(f"x {state.place.real:.2f}  y {state.place.imag:.2f}", theme.debug, "figures"),
            Line(f"forward {figures(parts[0], 2)} m/s", theme.accent),
            Line(f"sideways {figures(parts[1], 2)} m/s", theme.caution),
        ]
