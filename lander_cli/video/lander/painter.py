"""Paints one picture of a lander flight, from the back to the front."""

from math import atan2, degrees, isnan

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.physics.lander.model import LANDED
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.hud import Hud
from lander_cli.video.lander.artwork import artwork_for
from lander_cli.video.lander.craft import Figure, figure_of, lying
from lander_cli.video.lander.debris import Debris
from lander_cli.video.lander.debug import LanderDebugView
from lander_cli.video.lander.dust import Dust
from lander_cli.video.lander.exhaust import flame_reach, paint_flame, paint_jets
from lander_cli.video.lander.framing import LanderFraming, closest_view
from lander_cli.video.lander.ghosts import LanderGhost
from lander_cli.video.lander.instruments import readings, state_line
from lander_cli.video.lander.track import LanderInstant, LanderTrack
from lander_cli.video.lander.warnings import Lookout, Warnings, paint_warnings
from lander_cli.video.lander.wind import paint_wind, wind_line
from lander_cli.video.lander.wreck import paint_wreck
from lander_cli.video.overlay.captions import paint_height_scale
from lander_cli.video.overlay.card import Area
from lander_cli.video.painters import Look, Moment
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.landscape import Landscape
from lander_cli.video.theme import Colour, mix

_SETTLED = 2.0  # seconds after the last frame, by which the camera is at rest
_SHUTDOWN = 0.15  # seconds in which the flame dies at the end
_LEGIBLE, _LEGIBLE_TALL = 30, 48  # units; a craft is drawn no smaller


class LanderPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        track = self._track = LanderTrack(flight)
        self._look, self._mission, self._unit = look, track.mission, look.unit
        craft, unit = self._mission.craft, self._unit
        rivals = rivals_of(flight, look)
        # An engine has no gauge for a column that it lacks, while an import shows dashes.
        self._absent = [
            name
            for name, values in flight.arrays.items()
            if flight.origin.engine and isnan(values[0])
        ]
        read = readings(self._mission, track.last, 0.0, look, absent=self._absent)
        self._hud = Hud(look, read, rivals)
        self._size = max(craft.width, craft.height) or closest_view(track, self._hud.view) / 6
        self._point_size = 0.0 if craft.width or craft.height else self._size
        self._ground = GroundPainter(self._mission.terrain, unit, self._size / 2, look.theme)
        self._landscape = Landscape(
            self._ground, look.theme, self._mission.air.scale_height if self._mission.air else None
        )
        self._ghosts = [
            LanderGhost(rival, index, track, look) for index, rival in enumerate(rivals)
        ]
        self._debris: Debris | None = None
        self.show(flight)

    def show(self, flight: Flight) -> None:
        track = self._track = LanderTrack(flight, self._track if self._look.live else None)
        others = [ghost.track for ghost in self._ghosts]
        self._framing = LanderFraming(track, others, self._ground, self._look, self._hud.view)
        self._datum = self._mission.ground_height(self._framing.goal)
        self._dust = Dust(track, self._ground, self._size, self._unit, self._look.theme)
        self._lookout = Lookout(flight, track, self._look.live)
        if not (self._debris and track.wreck and self._debris.t == track.wreck.t):
            self._debris = None
        self._debug = (
            LanderDebugView(track, self._ground, self._unit, self._look.theme)
            if self._look.debug
            else None
        )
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
        look = self._look
        warnings = self._lookout.at(state) if look.hud and not moment.after else Warnings()
        paint_warnings(canvas, figure, warnings, self._unit, look.theme)
        if self._hud.shown:
            self._paint_scale(canvas, camera, self._hud.covered(moment))
        read = readings(mission, state, moment.clock, look, warnings, self._absent)
        wind = [wind_line(state, look)] if self._track.windy else []
        self._hud.paint(canvas, moment, read, [state_line(state, look.theme), *wind], debug)

    def _figure(self, track: LanderTrack, state: LanderInstant, camera: Camera) -> Figure:
        legible = (_LEGIBLE_TALL if self._look.tall else _LEGIBLE) * self._unit
        smallest = max(legible, min(20, camera.height / 8), self._point_size * camera.scale)
        craft = track.mission.craft
        figure = figure_of(craft, artwork_for(craft, self._look.theme), state, camera, smallest)
        if abs(state.lean) < 30:
            return figure
        left, right = self._ground.heights([state.x - self._size / 2, state.x + self._size / 2])
        return lying(
            figure, degrees(atan2(left - right, self._size)), state.altitude * camera.scale
        )

    def _paint_scene(
        self, canvas: Canvas, camera: Camera, figure: Figure, state: LanderInstant, moment: Moment
    ) -> None:
        track, theme, after, clock = (
            self._track,
            self._look.theme,
            moment.after,
            state.t + moment.after,
        )
        self._landscape.paint(canvas, camera)
        if track.windy:
            paint_wind(canvas, camera, self._ground, track, clock, self._look)
        if self._look.live:
            self._paint_bounds(canvas, camera)
        for ghost in self._ghosts:
            self._paint_path(canvas, camera, ghost.track, clock, ghost.colour)
        self._paint_path(canvas, camera, track, state.t, theme.accent)
        broken = clock - track.wreck.t if track.wreck else 0.0  # for so many seconds
        stopped = max(broken, after if state.state >= LANDED else 0.0)
        if thrust := track.thrust(state) * max(1 - stopped / _SHUTDOWN, 0.0):
            reach = flame_reach(figure, thrust)
            with self._ground.in_front(canvas, camera, figure.x, figure.y, reach):
                paint_flame(canvas, figure, thrust, clock, theme)
        self._dust.paint_blast(canvas, camera, state, after)
        for ghost in self._ghosts:
            ghost.paint(canvas, camera, self._figure(ghost.track, ghost.track.at(clock), camera))
        if broken > 0:
            self._paint_wreck(canvas, camera, figure, state, broken)
        else:
            self._paint_craft(canvas, camera, figure, state, clock)
        self._dust.paint_contact(canvas, camera, clock)

    def _paint_craft(
        self, canvas: Canvas, camera: Camera, figure: Figure, state: LanderInstant, clock: float
    ) -> None:
        half = self._mission.craft.height / 2 or 1.0
        strokes = state.stroke_left / half, state.stroke_right / half
        # On crushed struts, or on its side, a nozzle or a leg may reach below the box.
        low = self._mission.legs is not None and state.altitude < self._size
        with self._ground.in_front(canvas, camera, figure.x, figure.y, 1.3 * figure.radius * low):
            figure.draw(canvas, figure.artwork.sprite(*strokes))
        if state.state < LANDED:
            paint_jets(canvas, figure, state, clock, self._look.theme)

    def _paint_wreck(
        self, canvas: Canvas, camera: Camera, figure: Figure, state: LanderInstant, age: float
    ) -> None:
        # With legs, the wreck may bounce on.
        clearance = max(state.altitude, 0.0) * camera.scale if self._mission.legs else 0.0
        paint_wreck(canvas, camera, self._ground, figure, clearance, age)
        self._debris = self._debris or Debris(self._track, self._size)
        self._debris.paint(canvas, camera, age, self._unit, self._look.theme)
        self._dust.paint_crash(canvas, camera, figure, age)

    def _paint_bounds(self, canvas: Canvas, camera: Camera) -> None:
        """Paint dashes above the terrain's ends, beyond which a flight is over."""
        ground, pitch = self._mission.terrain.ground, max(4, round(10 * self._unit))
        colour = mix(self._look.theme.panel, self._look.theme.caution, 0.5)
        for x in (ground.left, ground.right):
            column, row = camera.to_screen(x, self._mission.ground_height(x))
            if 0 <= column < camera.width:
                left, right = int(column), int(column + max(1.0, self._unit))
                for top in range(0, int(min(row, camera.height)) - pitch // 2, pitch):
                    canvas.fill(left, top, right, top + pitch // 2, colour)

    def _paint_path(
        self, canvas: Canvas, camera: Camera, track: LanderTrack, t: float, colour: Colour
    ) -> None:
        times = track.path_times(t)
        opacity = 0.45 + 0.35 * np.exp(np.minimum(times[1:] - t, 0.0) / 4)
        if track.jumps:
            opacity *= np.diff(track.jumps.stretch_of(times)) == 0
        columns, rows = camera.to_screen(*track.places(times))
        canvas.line(columns, rows, max(1.0, self._unit), colour, opacity)

    def _paint_scale(self, canvas: Canvas, camera: Camera, covered: Area) -> None:
        edge = self._ground.under(camera, camera.width - np.linspace(0, 40, 5) * self._unit)
        if camera.radius:  # the scale stands where the ground has curved away
            if edge[0] - camera.x > 0.3 * camera.radius:
                return
            drop = (edge[0] - camera.x) ** 2 / (2 * camera.radius)
            camera = camera.flat._replace(y=camera.y + drop)
        lowest = float(self._ground.heights(edge).max())
        paint_height_scale(canvas, camera, self._datum, lowest, self._look, covered)

    def _keep_clear(self) -> Area:
        last = self._track.last
        craft = self._figure(self._track, last, self._framing.at(last, _SETTLED))
        up = max(0.7 * craft.radius, craft.up)
        across = 1.5 * craft.radius if self._track.wreck else 0.8 * craft.radius
        return craft.x - across, craft.y - up, craft.x + across, craft.y + up


PAINTER = LanderPainter
