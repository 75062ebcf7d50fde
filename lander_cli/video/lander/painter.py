"""Paints one picture of a lander flight, from the back to the front."""

from math import isnan

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.kinds.lander.model import CRASHED, LANDED
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.hud import Hud
from lander_cli.video.lander.craft import Figure, figure_of, flame_reach, paint_flame, paint_puffs
from lander_cli.video.lander.debris import Debris
from lander_cli.video.lander.debug import DebugView
from lander_cli.video.lander.dust import Dust
from lander_cli.video.lander.framing import Framing, closest_view
from lander_cli.video.lander.ghosts import Ghost
from lander_cli.video.lander.instruments import paint_warnings, readings, state_line
from lander_cli.video.lander.module import module_sprite, wreck_sprite
from lander_cli.video.lander.track import State, Track
from lander_cli.video.overlay.captions import paint_height_scale
from lander_cli.video.overlay.card import Area
from lander_cli.video.painters import Look, Moment
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.landscape import Landscape

_BOUNDS = theme.mix(theme.PANEL, theme.CAUTION, 0.5)
_SETTLED = 2.0  # seconds after the last frame, by which the camera is at rest


class LanderPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        track = Track(flight)
        self._look, self._mission, self._unit = look, track.mission, look.unit
        craft, unit = self._mission.craft, self._unit
        rivals = rivals_of(flight, look)
        # An engine has no gauge for a column that it lacks, while an import shows dashes.
        self._absent = [
            name
            for name, values in flight.arrays.items()
            if flight.origin.engine and isnan(values[0])
        ]
        self._hud = Hud(look, len(readings(self._mission, track.last, 0.0, self._absent)), rivals)
        self._size = max(craft.width, craft.height) or closest_view(track, self._hud.view) / 6
        self._point_size = 0.0 if craft.width or craft.height else self._size
        self._ground = GroundPainter(self._mission.terrain, unit, stripe=self._size / 2)
        self._landscape = Landscape(self._ground)
        self._ghosts = [Ghost(rival, index, track, unit) for index, rival in enumerate(rivals)]
        self.show(flight)

    def show(self, flight: Flight) -> None:
        track = self._track = Track(flight)
        others = [ghost.track for ghost in self._ghosts]
        self._framing = Framing(track, others, self._ground, self._look, self._hud.view)
        self._datum = self._mission.ground_height(self._framing.goal)
        self._dust = Dust(track, self._ground, self._size, self._unit)
        self._debris: Debris | None = None
        self._debug = DebugView(track, self._ground, self._unit) if self._look.debug else None
        self._hud.show(flight, self._keep_clear())

    def camera(self, moment: Moment) -> Camera:
        return self._framing.at(self._track.at(moment.t), moment.after)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        mission, state = self._mission, self._track.at(moment.t)
        camera = self._framing.at(state, moment.after)
        figure = self._figure(self._track, state, camera)
        self._paint_scene(canvas, camera, figure, state, moment)
        for ghost in self._ghosts:
            ghost.paint_divergence(canvas, camera, state.t, label=self._hud.shown)
        debug = self._debug.paint(canvas, camera, state) if self._debug else []
        if self._look.hud and state.state < LANDED and not moment.after:
            paint_warnings(canvas, figure, mission.limits, state, self._unit)
        if self._hud.shown:
            self._paint_scale(canvas, camera, self._hud.covered(moment))
        read = readings(mission, state, moment.clock, self._absent)
        self._hud.paint(canvas, moment, read, state_line(state), debug)

    def _figure(self, track: Track, state: State, camera: Camera) -> Figure:
        legible = max(30 * self._unit, min(20, camera.height / 8))
        smallest = max(legible, self._point_size * camera.scale)
        return figure_of(track.mission.craft, state, camera, smallest)

    def _paint_scene(
        self, canvas: Canvas, camera: Camera, figure: Figure, state: State, moment: Moment
    ) -> None:
        after, clock = moment.after, state.t + moment.after
        self._landscape.paint(canvas, camera)
        if self._look.live:
            self._paint_bounds(canvas, camera)
        for ghost in self._ghosts:
            self._paint_path(canvas, camera, ghost.track, clock, ghost.colour)
        self._paint_path(canvas, camera, self._track, state.t, theme.ACCENT)
        # The engine stops at contact.
        burning = max(1 - after / 0.15, 0.0) if state.state >= LANDED else 1.0
        if thrust := self._track.thrust(state) * burning:
            with self._ground.in_front(
                canvas, camera, figure.x, figure.y, flame_reach(figure, thrust)
            ):
                paint_flame(canvas, figure, thrust, clock)
        self._dust.paint_blast(canvas, camera, state, after)
        for ghost in self._ghosts:
            ghost.paint(canvas, camera, self._figure(ghost.track, ghost.track.at(clock), camera))
        wrecked = state.state == CRASHED and after > 0
        figure.draw(canvas, wreck_sprite() if wrecked and after > 0.12 else module_sprite())
        if wrecked:
            self._debris = self._debris or Debris(self._track, self._size)
            self._debris.paint(canvas, camera, after, self._unit)
            self._dust.paint_crash(canvas, camera, figure, after)
        elif state.state < LANDED:
            paint_puffs(canvas, figure, state.turn, clock)

    def _paint_bounds(self, canvas: Canvas, camera: Camera) -> None:
        """Paint dashes above the terrain's ends, beyond which a flight is over."""
        ground, pitch = self._mission.terrain.ground, max(4, round(10 * self._unit))
        for x in (ground.left, ground.right):
            column, row = camera.to_screen(x, self._mission.ground_height(x))
            if 0 <= column < camera.width:
                left, right = int(column), int(column + max(1.0, self._unit))
                for top in range(0, int(min(row, camera.height)) - pitch // 2, pitch):
                    canvas.fill(left, top, right, top + pitch // 2, _BOUNDS)

    def _paint_path(
        self, canvas: Canvas, camera: Camera, track: Track, t: float, colour: theme.Colour
    ) -> None:
        times = track.path_times(t)
        opacity = 0.45 + 0.35 * np.exp(np.minimum(times[1:] - t, 0.0) / 4)
        columns, rows = camera.to_screen(*track.places(times))
        canvas.line(columns, rows, max(1.0, self._unit), colour, opacity)

    def _paint_scale(self, canvas: Canvas, camera: Camera, covered: Area) -> None:
        edge, _ = camera.to_world(camera.width - np.linspace(0, 40, 5) * self._unit, 0)
        lowest = float(self._ground.heights(edge).max())
        paint_height_scale(canvas, camera, self._datum, lowest, self._unit, covered)

    def _keep_clear(self) -> Area:
        last = self._track.last
        craft = self._figure(self._track, last, self._framing.at(last, _SETTLED))
        reach = 0.8 * craft.radius
        return craft.x - reach, craft.y - reach, craft.x + reach, craft.y + reach


PAINTER = LanderPainter
