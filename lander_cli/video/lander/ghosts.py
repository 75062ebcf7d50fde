"""Other flights, drawn translucent at the same time as the one that is filmed."""

from math import hypot

from lander_cli.text import number
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import FEW, Rival
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.painters import Look
from lander_cli.video.typeface import width_of, write


class LanderGhost:
    def __init__(self, rival: Rival, index: int, track: LanderTrack, look: Look) -> None:
        self.track, self.colour = LanderTrack(rival.flight), rival.colour
        self._index, self._look, self._unit = index, look, look.unit
        self._divergence = None if rival.diverges_at is None else track.at(rival.diverges_at)

    def paint(self, canvas: Canvas, camera: Camera, figure: Figure) -> None:
        """Paint the craft, or an arrow at the edge of the view that points to it."""
        figure.draw(canvas, figure.artwork.ghost(self.colour), 0.6)
        unit = max(self._unit, 0.7)
        x = min(max(figure.x, 6 * unit), camera.width - 6 * unit)
        y = min(max(figure.y, 6 * unit), camera.height - 6 * unit)
        if (away := hypot(figure.x - x, figure.y - y)) > figure.radius + 6 * unit:
            tail = 14 * unit / away
            xs, ys = (x - (figure.x - x) * tail, x), (y - (figure.y - y) * tail, y)
            canvas.arrow(xs, ys, 1.8 * unit, self.colour, 6 * unit)

    def paint_divergence(self, canvas: Canvas, camera: Camera, t: float, label: bool) -> None:
        """Paint a ring where the flights first differ, from that moment on."""
        if self._divergence is None or t < self._divergence.t:
            return
        (x, y), unit = (
            camera.to_screen(self._divergence.x, self._divergence.y),
            max(self._unit, 0.7),
        )
        if not (0 <= x <= camera.width and 0 <= y <= camera.height):
            return
        canvas.ring(x, y, 5 * unit, 1.3 * unit, self.colour)
        if label and len(self._look.ghosts) <= FEW:
            small, words = (
                self._look.face(9),
                f"diverges at {number(self._divergence.t, 's')}",
            )
            side = 1 if x + 30 * unit + width_of(words, small) < camera.width else -1
            away = 1.3 * small.size * (1 + self._index)
            row = y - away if y - away > small.size else y + away
            canvas.line((x, x + side * 27 * unit), (y, row), unit, self.colour)
            baseline = row + small.cap_height / 2
            write(canvas, words, x + side * 30 * unit, baseline, small, self.colour, (1 - side) / 2)
