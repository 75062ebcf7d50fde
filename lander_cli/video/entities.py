"""Draws a flight's entities as rings, with a colour for each list."""

from collections.abc import Callable

import numpy as np

from lander_cli.flight.entities import BLOCK_FRAMES, Block, Crowd
from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look

_MOST_RINGS = 300  # of one list in a picture; more are drawn as dots


class EntityMarks:
    def __init__(self, flight: Flight) -> None:
        self._flight, self._number = flight, -1
        self._blocks, self._block = flight.entities.blocks(), dict[str, Crowd]()
        index = flight.entities.index
        self._placed = {
            name: at for name in index.lists if (at := index.place_of(name)) is not None
        }

    def paint(
        self,
        canvas: Canvas,
        t: float,
        on_screen: Callable[[Floats, Floats], tuple[Floats, Floats]],
        scale: float,
        look: Look,
        bottom: float,
    ) -> None:
        """`scale` is in pixels for each unit, and nothing is drawn below `bottom`."""
        if not self._placed:
            return
        row = max(int(self._flight.arrays["t"].searchsorted(t + 1e-9)) - 1, 0)
        block, frame = self._block_at(row // BLOCK_FRAMES), row % BLOCK_FRAMES
        colours = look.theme.caution, *look.theme.ghosts
        for number, (name, place) in enumerate(self._placed.items()):
            counts, fields = block[name]
            own = slice(first := counts[:frame].sum(), first + counts[frame])
            now = Crowd(counts[frame : frame + 1], {key: v[own] for key, v in fields.items()})
            xs, ys, sizes = now.rings(place)
            xs, ys = on_screen(xs, ys)
            radii = np.fmax(sizes * scale, 3 * look.unit).clip(0, max(canvas.size))
            seen = (
                (abs(xs - canvas.width / 2) < canvas.width / 2 + radii)
                & (ys > -radii)
                & (ys < bottom)
            )
            colour = colours[number % len(colours)]
            if seen.sum() > _MOST_RINGS:
                canvas.discs(xs[seen], ys[seen], 2 * look.unit, colour)
                continue
            for x, y, radius in zip(xs[seen], ys[seen], radii[seen], strict=True):
                canvas.ring(x, y, radius, 1.2 * look.unit, colour)

    def _block_at(self, number: int) -> Block:
        if number < self._number:
            self._blocks, self._number = self._flight.entities.blocks(), -1
        while self._number < number:
            self._block, self._number = dict(next(self._blocks)), self._number + 1
        return self._block
