"""The paddle, which is all the craft that a scene of bodies has."""

from lander_cli.physics.bodies.paddle import rail_of
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.video.bodies.track import BodiesInstant
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.theme import Colour


def paint_craft(
    canvas: Canvas,
    camera: Camera,
    mission: BodiesMission,
    state: BodiesInstant,
    unit: float,
    tint: Colour,
) -> None:
    """Paint the paddle, with its upper edge on its segment."""
    if rail := rail_of(mission):
        (x, y), thickness = camera.to_screen(state.paddle_x, rail.y), max(1.5, 4 * unit)
        half = max(rail.half * camera.scale - thickness / 2, 0.0)
        canvas.line((x - half, x + half), (y + thickness / 2,) * 2, thickness, tint)
