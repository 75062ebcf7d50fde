"""Paints one picture of colliding bodies, from the back to the front."""

from lander_cli.flight.model import Flight
from lander_cli.model.schema import BODY
from lander_cli.video.bodies.balls import colours_of, paint_balls
from lander_cli.video.bodies.craft import paint_craft
from lander_cli.video.bodies.debug import BodiesDebugView
from lander_cli.video.bodies.framing import BodiesFraming
from lander_cli.video.bodies.ghosts import BodiesGhost
from lander_cli.video.bodies.instruments import readings
from lander_cli.video.bodies.stage import Stage
from lander_cli.video.bodies.track import BodiesTrack
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import rivals_of
from lander_cli.video.hud import Hud
from lander_cli.video.overlay.card import Area
from lander_cli.video.painters import Look, Moment


class BodiesPainter:
    def __init__(self, flight: Flight, look: Look) -> None:
        track, self._look, self._unit = BodiesTrack(flight), look, look.unit
        mission, rivals = track.mission, rivals_of(flight, look)
        self._hud = Hud(look, readings(mission, track.at(0.0), look), rivals)
        self._framing = BodiesFraming(mission, look, self._hud.view)
        self._stage = Stage(mission, self._unit, look.theme)
        self._debug = BodiesDebugView(mission, self._unit, look.theme) if look.debug else None
        self._ghosts = [BodiesGhost(rival, self._unit) for rival in rivals]
        self.show(flight)

    def show(self, flight: Flight) -> None:
        self._track = BodiesTrack(flight)
        self._hud.show(flight, self._keep_clear())

    def camera(self, moment: Moment) -> Camera:
        return self._framing.at(self._track.at(moment.t))

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        mission, state = self._track.mission, self._track.at(moment.t)
        camera = self._framing.at(state)
        self._stage.paint(canvas, camera)
        self._stage.paint_forces(canvas, camera, state)
        paint_balls(canvas, camera, state.bodies, colours_of(state.bodies[BODY], mission.total))
        for ghost in self._ghosts:
            ghost.paint(canvas, camera, state.t + moment.after)
        paddle, theme = mission.paddle, self._look.theme
        colour = theme.bad if state.misses and paddle and paddle.end_on_miss else theme.ink
        paint_craft(canvas, camera, mission, state, self._unit, colour)
        debug = self._debug.paint(canvas, camera, state) if self._debug else []
        self._hud.paint(canvas, moment, readings(mission, state, self._look), [], debug)

    def _keep_clear(self) -> Area:
        width, height = self._hud.view
        return 0, height / 2, width, height  # things settle at the bottom


PAINTER = BodiesPainter
