"""Paints one picture of a lander flight, from the back to the front."""

from functools import cached_property

import numpy as np

from lander_cli.flight.record import Flight
from lander_cli.kinds.lander.columns import CRASHED, LANDED, STATES
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.lander.craft import Figure, figure_of, flame_reach, paint_flame, paint_puffs
from lander_cli.video.lander.debris import Debris
from lander_cli.video.lander.debug import DebugView
from lander_cli.video.lander.dust import Dust
from lander_cli.video.lander.framing import (
    FollowCamera,
    LiveCamera,
    closest_view,
    fixed_camera,
    zoomed_on,
)
from lander_cli.video.lander.ghosts import Ghost
from lander_cli.video.lander.instruments import STATE_COLOURS, paint_warnings, readings
from lander_cli.video.lander.module import module_sprite, wreck_sprite
from lander_cli.video.lander.track import State, Track
from lander_cli.video.overlay.captions import Corner, pace_words, paint_height_scale
from lander_cli.video.overlay.card import Card
from lander_cli.video.overlay.panel import has_room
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
        self._panel, self._view = look.layout(len(readings(self._mission, track.last, 0.0)))
        self._size = max(craft.width, craft.height) or closest_view(track, self._view) / 6
        self._point_size = 0.0 if craft.width or craft.height else self._size
        self._ground = GroundPainter(self._mission.terrain, unit, stripe=self._size / 2)
        self._landscape = Landscape(self._ground)
        rivals = enumerate(rivals_of(flight, look))
        self._ghosts = [Ghost(rival, index, track, unit) for index, rival in rivals]
        self.show(flight)

    def show(self, flight: Flight) -> None:
        self._flight, self._track = flight, Track(flight)
        look, track, ground, view = self._look, self._track, self._ground, self._view
        self._dust = Dust(track, ground, self._size, self._unit)
        self._debug = DebugView(track, ground, self._unit) if look.debug else None
        others = [ghost.track for ghost in self._ghosts]
        self._follow = (LiveCamera if look.live else FollowCamera)(track, others, ground, view)
        self._fixed = fixed_camera(track, ground, view) if look.camera == "fixed" else None
        self._datum = self._mission.ground_height(self._follow.goal)
        for ending in ("_debris", "_card"):
            vars(self).pop(ending, None)

    def camera(self, moment: Moment) -> Camera:
        return self._camera(self._track.at(moment.t), moment.after)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        state = self._track.at(moment.t)
        camera = self._camera(state, moment.after)
        figure = self._figure(self._track, state, camera)
        self._paint_scene(canvas, camera, figure, state, moment)
        for ghost in self._ghosts:
            ghost.paint_parting(canvas, camera, state.t, label=self._panel is not None)
        if self._debug:
            self._debug.paint(canvas, camera, state)
        if self._look.hud and state.state < LANDED and not moment.after:
            paint_warnings(canvas, figure, self._mission.limits, state, self._unit)
        self._paint_words(canvas, camera, state, moment)

    def _camera(self, state: State, after: float) -> Camera:
        if self._fixed:
            return self._fixed.zoomed(self._look.zoom, self._track.last.x, self._track.last.y)
        return zoomed_on(self._follow.at(state, after), self._look.zoom, state)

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
            self._debris.paint(canvas, camera, after, self._unit)
            self._dust.paint_crash(canvas, camera, figure, after)
        elif state.state < LANDED:
            paint_puffs(canvas, figure, state.turn, clock)

    def _paint_bounds(self, canvas: Canvas, camera: Camera) -> None:
        """Dashes above the terrain's ends, beyond which a flight is over."""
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

    def _paint_words(self, canvas: Canvas, camera: Camera, state: State, moment: Moment) -> None:
        covered = self._card.area if self._panel and moment.verdict else (0, 0, 0, 0)
        corner = Corner(canvas, self._unit, covered)
        if self._panel:
            edge, _ = camera.to_world(camera.width - np.linspace(0, 40, 5) * self._unit, 0)
            lowest = float(self._ground.heights(edge).max())
            paint_height_scale(canvas, camera, self._datum, lowest, self._unit, covered)
            corner.title(self._flight.name)
            corner.key(STATES[state.state].replace("_", " "), STATE_COLOURS[state.state])
            if not 0.95 < moment.speed < 1.05:
                corner.key(pace_words(moment.speed), theme.MUTED)
            for ghost in self._ghosts:
                ghost.caption(corner)
        if self._debug and has_room(self._look.size):
            self._debug.caption(corner, state)
        if self._panel:
            if moment.verdict:
                self._card.paint(canvas, moment.verdict)
            self._panel.paint(canvas, readings(self._mission, state, moment.clock))

    @cached_property
    def _debris(self) -> Debris:
        return Debris(self._track, self._size)

    @cached_property
    def _card(self) -> Card:
        last = self._track.last
        craft = self._figure(self._track, last, self._camera(last, _SETTLED))
        reach = 0.8 * craft.radius
        area = craft.x - reach, craft.y - reach, craft.x + reach, craft.y + reach
        return Card(self._flight, self._view, self._unit, area)


PAINTER = LanderPainter
