"""The sky and the ground together, which need no painting again while the camera is at rest."""

import numpy as np

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.sky import paint_sky
from lander_cli.video.theme import Theme


class Landscape:
    def __init__(self, ground: GroundPainter, theme: Theme, scale_height: float | None) -> None:
        self._ground, self._theme, self._scale_height = ground, theme, scale_height
        self._camera: Camera | None = None
        self._kept: Pixels | None = None

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        at_rest, view = camera == self._camera, canvas.pixels[: camera.height]
        if at_rest and self._kept is not None:
            view[:] = self._kept
            return
        paint_sky(canvas, camera, self._theme, self._scale_height)
        x, y = camera.flat.to_screen(camera.x, -camera.radius) if camera.radius else (0, np.inf)
        if camera.radius and y < camera.height:
            # The body's centre is in view. The ground fills whole columns, so it is cut to a disc.
            top = max(0, int(y))
            sky = view[top:].copy()
            self._ground.paint(canvas, camera)
            away = np.hypot(np.arange(camera.width) - x, np.arange(top, camera.height)[:, None] - y)
            np.copyto(view[top:], sky, where=away > camera.radius * camera.scale)
        else:
            self._ground.paint(canvas, camera)
        self._camera, self._kept = camera, view.copy() if at_rest else None
