"""Paints one picture of a rover flight, from the ground up."""

from functools import cached_property
from math import ceil

from PIL import Image

from lander_cli.flight.model import Flight
from lander_cli.physics.rover.columns import FINISHED
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, glow_mask
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.hud import Hud
from lander_cli.video.overlay.card import Area
from lander_cli.video.overlay.panel import has_room
from lander_cli.video.painters import Look, Moment
from lander_cli.video.rover import guidance
from lander_cli.video.rover.craft import paint_craft
from lander_cli.video.rover.debug import RoverDebugView
from lander_cli.video.rover.framing import RoverFraming, car_size
from lander_cli.video.rover.ghosts import RoverGhost
from lander_cli.video.rover.ground import RoverGround
from lander_cli.video.rover.instruments import readings, state_line
from lander_cli.video.rover.track import RoverTrack
from lander_cli.video.rover.trails import WheelDust, WheelTracks


class RoverPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        self._look, self._unit, track = look, look.unit, RoverTrack(flight)
        mission, rivals = track.mission, rivals_of(flight, look)
        self._hud = Hud(look, readings(mission, track.last, look), rivals)
        scale = RoverFraming(track, look, self._hud.view).scale
        self._ground = RoverGround(mission, scale, self._hud.view, look.theme)
        self._size = max(car_size(mission), 8 * self._unit / scale)  # to be seen
        mapped = self._hud.shown and look.camera == "follow" and mission.waypoint
        self._map = guidance.CourseMap(track, look) if mapped else None
        self._debug = RoverDebugView(mission, self._unit, look.theme) if look.debug else None
        self._ghosts = [RoverGhost(rival, look) for rival in rivals]
        self.show(flight)

    def show(self, flight: Flight) -> None:
        self._track = RoverTrack(flight)
        self._framing = RoverFraming(self._track, self._look, self._hud.view)
        self._marks = WheelTracks(self._track, self._ground, self._size, self._look.live)
        self._dust = WheelDust(self._track, self._ground, self._size)
        self._hud.show(flight, self._keep_clear())

    def camera(self, moment: Moment) -> Camera:
        return self._framing.at(moment.t)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        mission, unit, theme = self._track.mission, self._unit, self._look.theme
        state, camera = self._track.at(moment.t), self.camera(moment)
        clock = state.t + moment.after
        self._ground.paint(canvas, camera)
        if self._look.live:
            self._ground.draw_ahead(camera)
        self._marks.paint(canvas, camera, state)
        guidance.paint_waypoints(canvas, camera, mission, int(state.waypoint), self._look)
        self._dust.paint(canvas, camera, clock)
        for ghost in self._ghosts:
            ghost.paint(canvas, camera, state.place, clock, self._size)
        paint_craft(canvas, camera, mission, state, self._size, theme)
        self._dust.paint_crash(canvas, camera, moment.after)
        if self._look.hud and state.state < FINISHED and not moment.after:
            for point in mission.waypoint[state.waypoint : state.waypoint + 1]:
                target = complex(point.x, point.y)
                guidance.paint_pointer(canvas, camera, state.place, target, theme.accent, unit)
        debug = self._debug.paint(canvas, camera, state) if self._debug else []
        if theme.style == "shaded" and (self._hud.shown or (debug and has_room(canvas.size))):
            canvas.stencil(self._corner_shade, 0, 0, theme.panel)
        status = [state_line(state, theme)]
        self._hud.paint(canvas, moment, readings(mission, state, self._look), status, debug)
        if self._map and not moment.verdict:
            self._map.paint(canvas, self._track, state)

    @cached_property
    def _corner_shade(self) -> Image.Image:
        """A shadow in the corner, so that the text there can be read over bright ground."""
        lines = 2 + min(2 * len(self._ghosts), 7) + 4 * self._look.debug
        across, down = 230 * self._unit, (40 + 30 * lines) * self._unit + 2 * self._look.margins[0]
        return glow_mask((ceil(across), ceil(down)), 0, 0, across, down, 0.9)

    def _keep_clear(self) -> Area:
        camera, end = self._framing.at(self._track.end), self._track.last.place
        (x, y), reach = camera.to_screen(end.real, end.imag), 1.5 * self._size * camera.scale
        return x - reach, y - reach, x + reach, y + reach


PAINTER = RoverPainter
