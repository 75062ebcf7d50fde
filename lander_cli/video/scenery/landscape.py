"""The sky and the ground together, which need no painting again while the camera is at rest."""

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.sky import paint_sky


class Landscape:
    def __init__(self, ground: GroundPainter) -> None:
        self._ground = ground
        self._camera: Camera | None = None
        self._kept: Pixels | None = None

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        at_rest, view = camera == self._camera, canvas.pixels[: camera.height]
        if at_rest and self._kept is not None:
            view[:] = self._kept
            return
        paint_sky(canvas, camera)
        self._ground.paint(canvas, camera)
        self._camera, self._kept = camera, view.copy() if at_rest else None
