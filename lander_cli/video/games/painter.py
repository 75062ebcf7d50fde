"""Paints a recording of a game, under the verdict."""

from dataclasses import replace

import numpy as np
from PIL import Image

from lander_cli.flight.model import Flight
from lander_cli.flight.standard_view import y_points_down
from lander_cli.numerics.jit import Floats
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.entities import EntityMarks
from lander_cli.video.hud import Hud
from lander_cli.video.overlay.captions import Line
from lander_cli.video.painters import Look, Moment
from lander_cli.video.theme import BLACK

_MOST_POINTS = 2000  # of a path
_MARGIN = 0.12  # of the view, round the path


class _Painter:
    def __init__(self, flight: Flight, look: Look) -> None:
        self._flight, self._look, self._hud = flight, look, Hud(look, (), (), choose=False)

    def show(self, flight: Flight) -> None:
        raise NotImplementedError("a game is never flown live")

    def camera(self, moment: Moment) -> Camera:
        return Camera(0.0, 0.0, 1.0, *self._hud.view)


class Footage(_Painter):
    """The game's own pictures. They have its instruments, so only the verdict is added."""

    def __init__(self, flight: Flight, look: Look) -> None:
        assert look.projector
        named = look.title is not None or look.peers
        super().__init__(flight, look if named else replace(look, title=""))
        self._picture = look.projector(flight)
        self._last: Image.Image | None = None
        width, height = self._picture(0.0).size
        scale = min(self._hud.view[0] / width, self._hud.view[1] / height)
        self._size = max(round(width * scale), 1), max(round(height * scale), 1)
        left, top = ((a - b) // 2 for a, b in zip(self._hud.view, self._size, strict=True))
        self._corner = left, top
        # Most games report their pixels. For any other this only moves the card.
        x, y = (
            at + scale * flight.arrays[name][-1]
            for at, name in zip(self._corner, "xy", strict=True)
        )
        reach = 0.12 * self._size[1]
        self._hud.show(flight, (x - reach, y - reach, x + reach, y + reach))

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        if (picture := self._picture(moment.t + moment.after)) is not self._last:
            self._last, self._fitted = picture, picture.resize(self._size, Image.Resampling.LANCZOS)
        canvas.fill(0, 0, *canvas.size, BLACK)
        canvas.image.paste(self._fitted, self._corner)
        self._hud.paint(canvas, moment._replace(speed=1.0), (), (), ())


class Diagram(_Painter):
    """The craft's path and the entities, for when the game is not at hand."""

    def __init__(self, flight: Flight, look: Look) -> None:
        super().__init__(flight, look)
        self._marks, self._sign = EntityMarks(flight), 1.0 if y_points_down(flight) else -1.0
        everyone = (flight, *look.ghosts, *look.peers)
        xs, ys = (np.concatenate([each.arrays[name] for each in everyone]) for name in "xy")
        spans = np.maximum([np.ptp(xs), np.ptp(ys)], 1e-9) / (1 - 2 * _MARGIN)
        self._scale = look.zoom * float(min(np.array(self._hud.view) / spans.clip(spans.max() / 4)))
        self._middle = (xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2
        (x,), (y,) = self._on_screen(flight.arrays["x"][-1:], flight.arrays["y"][-1:])
        self._hud.show(
            flight, (x - 30 * look.unit, y - 30 * look.unit, x + 30 * look.unit, y + 30 * look.unit)
        )

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        look, theme = self._look, self._look.theme
        canvas.fill(0, 0, *canvas.size, theme.sky)
        self._marks.paint(canvas, moment.t, self._on_screen, self._scale, look, self._hud.view[1])
        ghosts = [(each, theme.ghosts[n % len(theme.ghosts)]) for n, each in enumerate(look.ghosts)]
        for flight, colour in (*ghosts, (self._flight, theme.accent)):
            rows = int(flight.arrays["t"].searchsorted(moment.t + 1e-9)) or 1
            xs, ys = self._on_screen(
                *(flight.arrays[name][:rows][:: -1 - rows // _MOST_POINTS] for name in "xy")
            )
            xs, ys = xs.clip(-1e4, 1e4), ys.clip(-1e4, 1e4)
            if rows > 1:
                canvas.line(xs, ys, 1.2 * look.unit, colour, 0.6)
            canvas.discs(xs[:1], ys[:1], 5 * look.unit, colour)
        lines = [
            Line(f"{moment.t:.2f} s", theme.muted, "figures"),
            *(Line(f.name, c) for f, c in ghosts),
        ]
        self._hud.paint(canvas, moment, (), lines, ())

    def _on_screen(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        (width, height), (x, y) = self._hud.view, self._middle
        return width / 2 + (xs - x) * self._scale, height / 2 + (ys - y) * self._sign * self._scale
