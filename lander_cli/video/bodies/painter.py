"""Paints one picture of colliding bodies, from the back to the front."""

from functools import cached_property

from lander_cli.flight.record import Flight
from lander_cli.kinds.bodies.measures import energies, speeds
from lander_cli.kinds.bodies.paddle import rail_of
from lander_cli.kinds.bodies.settings import BodiesMission
from lander_cli.kinds.protocol import BODY
from lander_cli.video import theme
from lander_cli.video.bodies.balls import colours_of, paint_balls, paint_rings
from lander_cli.video.bodies.debug import DebugView
from lander_cli.video.bodies.stage import Stage
from lander_cli.video.bodies.track import State, state_at
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.overlay.captions import Corner, pace_words
from lander_cli.video.overlay.card import Card
from lander_cli.video.overlay.panel import Reading, figures, has_room
from lander_cli.video.painters import Look, Moment

_READINGS = 4
_PREFIXES = ("", "k", "M", "G", "T")


class BodiesPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        assert isinstance(flight.mission, BodiesMission)
        self._flight, self._look, self._mission = flight, look, flight.mission
        mission, self._unit = self._mission, look.unit
        self._panel, self._view = look.layout(_READINGS)
        self._stage = Stage(mission, self._unit)
        self._debug = DebugView(mission, self._unit) if look.debug else None
        self._ghosts = rivals_of(flight, look)

    def show(self, flight: Flight) -> None:
        self._flight = flight
        vars(self).pop("_card", None)

    def camera(self, moment: Moment) -> Camera:
        return self._camera(state_at(self._flight, moment.t))

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        state = state_at(self._flight, moment.t)
        camera = self._camera(state)
        self._stage.paint(canvas, camera)
        self._stage.paint_forces(canvas, camera, state)
        paint_balls(
            canvas, camera, state.bodies, colours_of(state.bodies[BODY], self._mission.total)
        )
        for ghost, colour, *_ in self._ghosts:
            other = state_at(ghost, state.t + moment.after)
            paint_rings(canvas, camera, other.bodies, max(1.6, self._unit), colour)
            self._paint_paddle(canvas, camera, ghost, other, theme.mix(theme.PANEL, colour, 0.6))
        colour = theme.BAD if state.misses else theme.INK
        self._paint_paddle(canvas, camera, self._flight, state, colour)

        covered = self._card.area if self._panel and moment.verdict else (0, 0, 0, 0)
        corner = Corner(canvas, self._unit, covered)
        if self._panel:
            self._caption(corner, moment)
        if self._debug:
            self._debug.paint(canvas, camera, state, corner if has_room(canvas.size) else None)
        if self._panel:
            if moment.verdict:
                self._card.paint(canvas, moment.verdict)
            self._panel.paint(canvas, self._readings(state))

    def _camera(self, state: State) -> Camera:
        """The whole box. Zoomed in, it follows the middle of the bodies as far as the walls."""
        world, (width, height), margin = self._mission.world, self._view, 10 * self._unit
        fit = min((width - 2 * margin) / world.width, (height - 2 * margin) / world.height)
        scale, centre = fit * self._look.zoom, [world.width / 2, world.height / 2]
        if self._look.camera == "follow" and self._look.zoom > 1 and len(state.bodies[BODY]):
            for axis, (name, pixels) in enumerate((("x", width), ("y", height))):
                play = max(centre[axis] - (pixels / 2 - margin) / scale, 0.0)
                wanted = float(state.bodies[name].mean()) - centre[axis]
                centre[axis] += min(max(wanted, -play), play)
        return Camera(centre[0], centre[1], scale, width, height)

    def _paint_paddle(
        self, canvas: Canvas, camera: Camera, flight: Flight, state: State, colour: theme.Colour
    ) -> None:
        """Its upper edge is the segment."""
        assert isinstance(flight.mission, BodiesMission)
        if rail := rail_of(flight.mission):
            (x, y), thickness = camera.to_screen(state.paddle_x, rail.y), max(1.5, 4 * self._unit)
            half = max(rail.half * camera.scale - thickness / 2, 0.0)
            canvas.line((x - half, x + half), (y + thickness / 2,) * 2, thickness, colour)

    def _caption(self, corner: Corner, moment: Moment) -> None:
        corner.title(self._flight.name)
        if not 0.95 < moment.speed < 1.05:
            corner.key(pace_words(moment.speed), theme.MUTED)
        for ghost in self._ghosts:
            ghost.caption(corner)

    def _readings(self, state: State) -> list[Reading]:
        fastest = float(speeds(state.bodies).max(initial=0.0))
        if self._mission.paddle:
            last = Reading("SCORE", "SCORE", f"{state.hits}", colour=theme.GOOD)
        else:
            joules = sum(energies(self._mission, state.bodies))
            power = min((len(f"{abs(joules):.0f}") - 1) // 3, len(_PREFIXES) - 1)
            last = Reading("ENERGY", "E", figures(joules / 1000**power), f"{_PREFIXES[power]}J")
        return [
            Reading("TIME", "T s", figures(state.t, 2), "s"),
            Reading("BODIES", "N", f"{len(state.bodies[BODY])}"),
            Reading("FASTEST", "V m/s", figures(fastest), "m/s"),
            last,
        ]

    @cached_property
    def _card(self) -> Card:
        width, height = self._view  # things settle at the bottom
        return Card(self._flight, self._view, self._unit, (0, height / 2, width, height))


PAINTER = BodiesPainter
