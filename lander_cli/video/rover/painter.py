"""Paints one picture of a rover flight, from the ground up."""

from functools import cached_property

from lander_cli.flight.record import Flight
from lander_cli.kinds.rover.columns import FINISHED, STATES
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.overlay.captions import Corner, pace_words
from lander_cli.video.overlay.card import Card
from lander_cli.video.overlay.panel import has_room
from lander_cli.video.painters import Look, Moment
from lander_cli.video.rover import guidance
from lander_cli.video.rover.framing import Framing, car_size
from lander_cli.video.rover.ghosts import Ghost
from lander_cli.video.rover.ground import Ground
from lander_cli.video.rover.instruments import STATE_COLOURS, readings
from lander_cli.video.rover.track import State, Track
from lander_cli.video.rover.trails import Dust, WheelTracks
from lander_cli.video.rover.vehicle import paint_vehicle


class RoverPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        self._look, self._unit, track = look, look.unit, Track(flight)
        mission = track.mission
        self._panel, self._view = look.layout(len(readings(mission, track.last)))
        scale = Framing(track, look, self._view).scale
        self._ground = Ground(mission, scale, self._view)
        self._size = max(car_size(mission), 8 * self._unit / scale)  # to be seen
        mapped = self._panel and look.camera == "follow" and mission.waypoint
        self._map = guidance.CourseMap(track, self._unit) if mapped else None
        self._ghosts = [Ghost(rival, self._unit) for rival in rivals_of(flight, look)]
        self.show(flight)

    def show(self, flight: Flight) -> None:
        self._flight, self._track = flight, Track(flight)
        self._framing = Framing(self._track, self._look, self._view)
        self._marks = WheelTracks(self._track, self._ground, self._size)
        self._dust = Dust(self._track, self._ground, self._size)
        vars(self).pop("_card", None)

    def camera(self, moment: Moment) -> Camera:
        return self._framing.at(moment.t)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        mission, unit = self._track.mission, self._unit
        state, camera = self._track.at(moment.t), self.camera(moment)
        clock = state.t + moment.after
        self._ground.paint(canvas, camera)
        if self._look.live:
            self._ground.draw_ahead(camera)
        self._marks.paint(canvas, camera, state)
        guidance.paint_waypoints(canvas, camera, mission, int(state.waypoint), unit)
        self._dust.paint(canvas, camera, clock)
        for ghost in self._ghosts:
            ghost.paint(canvas, camera, state.place, clock, self._size)
        paint_vehicle(canvas, camera, mission, state, self._size)
        self._dust.paint_crash(canvas, camera, moment.after)
        if self._look.hud and state.state < FINISHED and not moment.after:
            for point in mission.waypoint[state.waypoint : state.waypoint + 1]:
                target = complex(point.x, point.y)
                guidance.paint_pointer(canvas, camera, state.place, target, theme.ACCENT, unit)
        if self._look.debug:
            guidance.paint_debug(canvas, camera, mission, state, max(unit, 0.7))
        if has_room(self._look.size):
            self._paint_words(canvas, state, moment)

    def _paint_words(self, canvas: Canvas, state: State, moment: Moment) -> None:
        card = self._card if self._panel and moment.verdict else None
        corner = Corner(canvas, self._unit, card.area if card else (0, 0, 0, 0))
        if self._panel or self._look.debug:
            self._dim_corner(canvas)
        if self._panel:
            corner.title(self._flight.name)
            corner.key(STATES[state.state], STATE_COLOURS[state.state])
            if abs(moment.speed - 1) >= 0.05:
                corner.key(pace_words(moment.speed), theme.MUTED)
            for ghost in self._ghosts:
                ghost.caption(corner)
            self._panel.paint(canvas, readings(self._track.mission, state))
        if self._look.debug:
            guidance.caption_debug(corner, state)
        if card:
            card.paint(canvas, moment.verdict)
        elif self._map:
            self._map.paint(canvas, self._track, state)

    def _dim_corner(self, canvas: Canvas) -> None:
        """So that its words can be read over bright ground."""
        lines = 2 + 2 * len(self._ghosts) + 4 * self._look.debug
        canvas.glow(0, 0, 230 * self._unit, (40 + 30 * lines) * self._unit, theme.PANEL, 0.9)

    @cached_property
    def _card(self) -> Card:
        camera, end = self._framing.at(self._track.end), self._track.last.place
        (x, y), reach = camera.to_screen(end.real, end.imag), 1.5 * self._size * camera.scale
        around_car = x - reach, y - reach, x + reach, y + reach
        return Card(self._flight, self._view, self._unit, around_car)


PAINTER = RoverPainter
