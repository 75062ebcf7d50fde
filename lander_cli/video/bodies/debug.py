"""The `--debug` view: the cells of the spatial index, and the contacts."""

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.numerics.jit import Floats
from lander_cli.physics.bodies.grid import cells_of, overlapping
from lander_cli.physics.bodies.measures import segment_contacts
from lander_cli.physics.bodies.neighbours import NEAR
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.simulation import scenery_of
from lander_cli.physics.bodies.world import segments_in
from lander_cli.video.bodies.track import BodiesInstant
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.captions import Line
from lander_cli.video.theme import Colour, Theme

_FINEST = 4  # pixels; smaller cells would merge


class BodiesDebugView:
    def __init__(self, mission: BodiesMission, unit: float, theme: Theme) -> None:
        self._theme = theme
        self._segments, self._unit = segments_in(scenery_of(mission)), unit

    def paint(self, canvas: Canvas, camera: Camera, state: BodiesInstant) -> list[Line]:
        """Paint the view, and return its lines of text for the corner."""
        x, y, radius = (state.bodies[name] for name in ("x", "y", "radius"))
        theme = self._theme
        pairs, grid = overlapping(x, y, radius * (1 + NEAR / 2))
        left, bottom, width = cells_of(grid, len(x))
        _paint_cells(canvas, camera, left, bottom, width, theme.debug)

        a, b = pairs.T
        share = radius[a] / (radius[a] + radius[b])
        between = x[a] + share * (x[b] - x[a]), y[a] + share * (y[b] - y[a])
        fixed = segment_contacts(self._segments, state.paddle_x, state.bodies)
        usual = float(np.median(radius)) * camera.scale if len(x) else 0.0
        dot = min(max(0.22 * usual, 0.5), 2.2 * self._unit)
        ends = *camera.to_screen(x[a], y[a]), *camera.to_screen(x[b], y[b])
        canvas.segments(ends, max(0.5 * dot, 0.5), theme.ink, 0.8)
        canvas.discs(*camera.to_screen(*np.hstack((between, fixed))), dot, theme.bad)
        return [
            Line(f"frame {state.frame}", theme.debug, "figures"),
            Line(f"cells {len(width):,}, grids {len(set(width.tolist()))}", theme.debug, "figures"),
            Line(f"contacts {len(pairs) + fixed.shape[1]:,}", theme.bad, "figures"),
        ]


def _paint_cells(
    canvas: Canvas, camera: Camera, left: Floats, bottom: Floats, width: Floats, colour: Colour
) -> None:
    corners = *camera.to_screen(left, bottom + width), *camera.to_screen(left + width, bottom)
    boxes = np.rint(corners).clip(-1, max(camera.width, camera.height)).T
    mask = Image.new("L", (camera.width, camera.height))
    draw = ImageDraw.Draw(mask)
    seen = (boxes[:, 2:] > boxes[:, :2]).all(axis=1) & (width * camera.scale >= _FINEST)
    for box in boxes[seen].tolist():
        draw.rectangle(box, outline=130)
    canvas.stencil(mask, 0, 0, colour)
