"""Other scenes, drawn as rings at the same time as the one that is filmed."""

from lander_cli.video import theme
from lander_cli.video.bodies.balls import paint_rings
from lander_cli.video.bodies.craft import paint_craft
from lander_cli.video.bodies.track import BodiesTrack
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import Rival


class BodiesGhost:
    def __init__(self, rival: Rival, unit: float) -> None:
        self._track, self._colour, self._unit = BodiesTrack(rival.flight), rival.colour, unit

    def paint(self, canvas: Canvas, camera: Camera, t: float) -> None:
        state, faint = self._track.at(t), theme.mix(theme.PANEL, self._colour, 0.6)
        paint_rings(canvas, camera, state.bodies, max(1.6, self._unit), self._colour)
        paint_craft(canvas, camera, self._track.mission, state, self._unit, faint)
