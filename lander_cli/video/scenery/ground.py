"""The terrain, exactly where the physics has it, and its pads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lander_cli.kinds.terrain import Terrain
from lander_cli.numerics.jit import Floats
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Decal, packed, ragged
from lander_cli.video.scenery.craters import crater_shades

_LIGHTS = 33  # steps from a slope that faces away from the sun to one that faces it
_PHASES = 4  # places of the surface within a pixel
_MOST_PADS = 24  # in one picture; the nearest are marked
_TONES = packed(
    np.transpose(
        [
            np.interp(np.arange(256), (0, 64, 140, 255), channel)
            for channel in ((14, 54, 126, 240), (16, 57, 126, 236), (26, 71, 133, 228))
        ]
    )
)
# The shade by the row's place in the view. It holds still, which keeps videos small.
_DIMMING = (0.0, 0.6, 0.8, 0.9, 1.0), (146, 140, 128, 104, 72)
_SLAB = packed(np.linspace((34, 40, 52), theme.GOOD, 17))  # from bare to painted


class GroundPainter:
    def __init__(self, terrain: Terrain, unit: float, stripe: float) -> None:
        """`stripe` is the distance between the stripes on a pad, in metres."""
        self._xs, self._ys = terrain.ground.xs[1:-1], terrain.ground.ys[1:-1]
        self.pads = np.array(terrain.pads or (), np.float64).reshape(-1, 2)
        self._unit, self._stripe = unit, stripe

    def heights(self, xs: Floats | Sequence[float]) -> Floats:
        return np.interp(xs, self._xs, self._ys)

    def vertices(self, camera: Camera) -> tuple[Floats, Floats]:
        """Return the columns and rows of the vertices that lie within the view's width."""
        sides, _ = camera.to_world(np.array([0, camera.width]), 0)
        seen = slice(*np.searchsorted(self._xs, sides))
        return camera.to_screen(self._xs[seen], self._ys[seen])

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        xs, _ = camera.to_world(np.arange(camera.width + 1.0), 0)
        _, edges = camera.to_screen(0, self.heights(xs))
        # The surface's highest and lowest row in each column. A spike may lie within one.
        high, low = np.minimum(edges[:-1], edges[1:]), np.maximum(edges[:-1], edges[1:])
        columns, rows = self.vertices(camera)
        np.minimum.at(high, columns.astype(np.intp).clip(0, camera.width - 1), rows)
        high, low = (side.clip(-camera.height, camera.height) for side in (high, low))
        if high.min() < camera.height:
            _paint_face(canvas, camera, high, low, self._lights(xs[:-1], 9 / camera.scale))
            self._paint_pads(canvas, camera, (high + low) / 2)

    @contextmanager
    def in_front(
        self, canvas: Canvas, camera: Camera, x: float, y: float, reach: float
    ) -> Iterator[None]:
        """Hide behind the ground whatever the block draws within `reach` of a pixel."""
        left, right = max(0, int(x - reach)), min(camera.width, int(x + reach) + 1)
        xs, _ = camera.to_world(np.arange(left, max(left, right)) + 0.5, 0)
        _, surface = camera.to_screen(0, self.heights(xs))
        bottom = min(camera.height, int(y + reach) + 1)
        top = max(0, int(surface.min(initial=bottom)))
        if top >= bottom:
            yield
            return
        area = canvas.pixels[top:bottom, left:right]
        before = area.copy()
        yield
        np.copyto(area, before, where=np.arange(top, bottom)[:, None] + 0.5 > surface)

    def _lights(self, xs: Floats, metres_a_unit: float) -> NDArray[np.intp]:
        reach = metres_a_unit * self._unit
        slope = (self.heights(xs + reach) - self.heights(xs - reach)) / (2 * reach)
        steps: Floats = np.rint((np.tanh(2.2 * slope) + 1) * (_LIGHTS - 1) / 2)
        return steps.astype(np.intp)

    def _paint_pads(self, canvas: Canvas, camera: Camera, surface: Floats) -> None:
        ends, _ = camera.to_screen(self.pads, 0)
        seen = np.flatnonzero((ends[:, 1] > -20) & (ends[:, 0] < camera.width + 20))
        nearest = np.argsort(np.abs(ends[seen].mean(axis=1) - camera.width / 2), kind="stable")
        depth = min(max(0.36 * camera.scale, 3 * self._unit, 2.0), 7 * self._unit + 1)
        for pad in seen[nearest[:_MOST_PADS]]:
            _paint_slab(canvas, surface, ends[pad], depth, self._stripe * camera.scale)
            xs, ys = camera.to_screen(self.pads[pad], self.heights(self.pads[pad]))
            for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                _beacon(round(4 * depth) / 4).lay(canvas, x, y)


def _paint_face(
    canvas: Canvas, camera: Camera, high: Floats, low: Floats, lights: NDArray[np.intp]
) -> None:
    """Paint the ground's face. Each pixel column is a slice of a precomputed fade of light."""
    height, fades = camera.height, _fades(camera.height)
    top = max(0, int(high.min()))
    whole, phase = np.divmod(((high + low) * (_PHASES / 2)).astype(np.intp), _PHASES)
    windows = sliding_window_view(fades, height - top, axis=2)
    shades = crater_shades(camera, top).view(np.uint8)
    shades += windows[lights, phase, height + top - whole].T
    shades += np.interp(np.arange(top, height) / height, *_DIMMING).astype(np.uint8)[:, None]

    solid = np.ceil(low).astype(np.intp).clip(top, height)
    split = int(solid.max())
    _TONES.take(shades[split - top :], out=canvas.pixels[split:height], mode="wrap")
    below = np.arange(top, split, dtype=np.int16)[:, None] >= solid.astype(np.int16)
    np.copyto(
        canvas.pixels[top:split], _TONES.take(shades[: split - top], mode="wrap"), where=below
    )

    first = np.maximum(high.astype(np.intp), top)
    columns, steps = ragged(solid - first)
    rows = first[columns] + steps
    cover = (rows + 0.5 - (high + low)[columns] / 2) / np.maximum(low - high, 1)[columns] + 0.5
    colours = _TONES[shades[rows - top, columns]]
    canvas.blend(rows * canvas.width + columns, colours, cover.clip(0, 1))


@lru_cache(maxsize=2)
def _fades(height: int) -> NDArray[np.uint8]:
    """Return what to add to the shade, modulo 256, by light, phase and depth.

    Depth runs from one view above the surface to two below.
    """
    pixels = np.arange(-height, 2 * height + 1) - np.arange(_PHASES)[:, None] / _PHASES
    depth = np.maximum(pixels, 0) / height
    light = np.linspace(-1, 1, _LIGHTS)[:, None, None]
    near = np.maximum(1 - depth / 0.075, 0) ** 2
    shade = 24 * np.exp(-depth / 0.005) + near * (26 + light * np.where(light > 0, 26, 58))
    fades: NDArray[np.uint8] = shade.astype(np.int8).view(np.uint8)
    return fades


def _paint_slab(canvas: Canvas, surface: Floats, ends: Floats, depth: float, pitch: float) -> None:
    """Paint a dark slab let into the ground, with a green top and stripes."""
    left, right = ends.tolist()
    columns = np.arange(int(max(left, 0)), int(min(right + 1, canvas.width)))
    tops = surface[columns]
    rows = np.floor(tops).astype(np.intp) + np.arange(int(depth) + 2)[:, None]
    inside = (np.minimum(columns + 1, right) - np.maximum(columns, left)).clip(0, 1)
    cover = (np.minimum(rows + 1, tops + depth) - np.maximum(rows, tops)).clip(0, 1) * inside
    from_stripe = np.abs((columns + 0.5 - left + (rows - tops)) % pitch - pitch / 2)
    contrast = min(max(pitch / 3 - 1, 0.0), 1.0)  # stripes that are too fine would shimmer
    stripes = 0.4 + contrast * ((pitch / 5 - from_stripe + 0.5).clip(0, 1) - 0.4)
    green = np.maximum((tops + 0.36 * depth - rows).clip(0, 1), stripes)
    seen = (rows >= 0) & (rows < canvas.height)
    places = (rows * canvas.width + columns)[seen]
    canvas.blend(places, _SLAB.take((green[seen] * (len(_SLAB) - 1)).astype(np.intp)), cover[seen])


@lru_cache(maxsize=32)
def _beacon(size: float) -> Decal:
    """Return a lamp on a post, whose foot is at the centre."""

    def draw(canvas: Canvas, centre: int) -> None:
        lamp = np.array([centre - 2.4 * size])
        post = np.full(1, float(centre))
        canvas.line((centre, centre), (centre, lamp[0]), max(1.0, 0.2 * size), theme.MUTED)
        for radius in np.linspace(1.7, 0.6, 8):
            canvas.discs(post, lamp, radius * size, theme.GOOD, 0.13 / (radius + 0.3) ** 2)
        canvas.discs(post, lamp, 0.48 * size, theme.GOOD)
        canvas.discs(post, lamp, 0.28 * size, theme.INK)

    return Decal(4.2 * size + 1, draw)
