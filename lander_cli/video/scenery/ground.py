"""The terrain, exactly where the physics has it, and its pads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lander_cli.numerics.jit import Floats
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Decal, Pixels, packed, pixel, ragged
from lander_cli.video.scenery.craters import crater_shades
from lander_cli.video.theme import MOON, Colour, Theme, mix
from lander_cli.world.terrain import Terrain

_LIGHTS = 33  # steps from a slope that faces away from the sun to one that faces it
_PHASES = 4  # places of the surface within a pixel
_MOST_PADS = 24  # in one picture; the nearest are marked
# The shade by the row's place in the view. It holds still, which keeps videos small.
_DIMMING = (0.0, 0.6, 0.8, 0.9, 1.0), (146, 140, 128, 104, 72)


class GroundPainter:
    def __init__(self, terrain: Terrain, unit: float, stripe: float, theme: Theme = MOON) -> None:
        """`stripe` is the distance between the stripes on a pad, in metres."""
        self._xs, self._ys = terrain.ground.xs[1:-1], terrain.ground.ys[1:-1]
        self.pads = np.array(terrain.pads or (), np.float64).reshape(-1, 2)
        self._target = terrain.target
        self._unit, self._stripe, self._theme = unit, stripe, theme

    def heights(self, xs: Floats | Sequence[float]) -> Floats:
        return np.interp(xs, self._xs, self._ys)

    def under(self, camera: Camera, columns: Floats) -> Floats:
        """Return the x of the ground in each column of the picture."""
        level = float(self.heights([camera.x])[0]) if camera.radius else 0.0
        xs: Floats = camera.under(columns, level)
        return xs

    def rows(self, camera: Camera, columns: Floats) -> Floats:
        """Return the surface's row in each column. Beside a round body, it is below the view."""
        xs = self.under(camera, columns)
        rows: Floats = camera.to_screen(xs, self.heights(xs))[1]
        if camera.radius:
            rows[abs(xs - camera.x) >= 1.57 * camera.radius] = 2 * camera.height
        return rows

    def vertices(self, camera: Camera) -> tuple[Floats, Floats]:
        """Return the columns and rows of the vertices that lie within the view's width."""
        sides = self.under(camera, np.array([0, camera.width]))
        seen = slice(*np.searchsorted(self._xs, sides))
        return camera.to_screen(self._xs[seen], self._ys[seen])

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        theme, borders = self._theme, np.arange(camera.width + 1.0)
        edges = self.rows(camera, borders)
        # The surface's highest and lowest row in each column. A spike may lie within one.
        high, low = np.minimum(edges[:-1], edges[1:]), np.maximum(edges[:-1], edges[1:])
        columns, rows = self.vertices(camera)
        np.minimum.at(high, columns.astype(np.intp).clip(0, camera.width - 1), rows)
        high, low = (side.clip(-camera.height, camera.height) for side in (high, low))
        if high.min() >= camera.height:
            return
        if theme.style == "shaded":
            lights = self._lights(self.under(camera, borders[:-1]), 9 / camera.scale)
            _paint_face(canvas, camera, high, low, lights, _tones(theme.ground))
        else:
            face, edge = (
                (theme.sky, theme.ground) if theme.style == "lines" else (theme.ground, theme.muted)
            )
            _paint_plain(canvas, camera, high, low, face, edge, max(1.0, 0.9 * self._unit))
        self._paint_pads(canvas, camera, (high + low) / 2)

    @contextmanager
    def in_front(
        self, canvas: Canvas, camera: Camera, x: float, y: float, reach: float
    ) -> Iterator[None]:
        """Hide behind the ground whatever the block draws within `reach` of a pixel."""
        left, right = max(0, int(x - reach)), min(camera.width, int(x + reach) + 1)
        surface = self.rows(camera, np.arange(left + 0.5, right, dtype=np.float64))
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
        ends, rows = camera.to_screen(self.pads, self.heights(self.pads))
        left, right = self.under(camera, np.array([-20, camera.width + 20]))
        seen = np.flatnonzero((self.pads[:, 1] > left) & (self.pads[:, 0] < right))
        nearest = np.argsort(np.abs(ends[seen].mean(axis=1) - camera.width / 2), kind="stable")
        depth = min(max(0.36 * camera.scale, 3 * self._unit, 2.0), 7 * self._unit + 1)
        for pad in seen[nearest[:_MOST_PADS]]:
            # Of several pads, only the target is lit.
            colour = self._theme.good if self._target in (None, pad) else self._theme.muted
            paints = _slab_paints(self._theme, colour)
            _paint_slab(canvas, surface, ends[pad], depth, self._stripe * camera.scale, paints)
            for x, y in zip(ends[pad].tolist(), rows[pad].tolist(), strict=True):
                _beacon(round(4 * depth) / 4, colour, self._theme).lay(canvas, x, y)


def _paint_face(
    canvas: Canvas,
    camera: Camera,
    high: Floats,
    low: Floats,
    lights: NDArray[np.intp],
    tones: Pixels,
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
    tones.take(shades[split - top :], out=canvas.pixels[split:height], mode="wrap")
    below = np.arange(top, split, dtype=np.int16)[:, None] >= solid.astype(np.int16)
    np.copyto(canvas.pixels[top:split], tones.take(shades[: split - top], mode="wrap"), where=below)

    first = np.maximum(high.astype(np.intp), top)
    columns, steps = ragged(solid - first)
    rows = first[columns] + steps
    cover = (rows + 0.5 - (high + low)[columns] / 2) / np.maximum(low - high, 1)[columns] + 0.5
    colours = tones[shades[rows - top, columns]]
    canvas.blend(rows * canvas.width + columns, colours, cover.clip(0, 1))


def _paint_plain(
    canvas: Canvas,
    camera: Camera,
    high: Floats,
    low: Floats,
    face: Colour,
    edge: Colour,
    width: float,
) -> None:
    """Paint the ground in one colour, with a line along its surface."""
    top = max(0, int(high.min()))
    below = np.arange(top, camera.height, dtype=np.int16)[:, None] >= high.astype(np.int16) + 1
    np.copyto(canvas.pixels[top : camera.height], pixel(face), where=below)
    # The line lies just under the surface, and spans each column's rise.
    first = np.maximum(high, 0).astype(np.intp)
    counts = np.minimum(np.ceil(low + width).astype(np.intp), camera.height) - first
    columns, steps = ragged(np.maximum(counts, 0))
    rows = first[columns] + steps
    cover = np.minimum(rows + 1, low[columns] + width) - np.maximum(rows, high[columns])
    canvas.blend(rows * canvas.width + columns, pixel(edge), cover.clip(0, 1))


@lru_cache(maxsize=4)
def _tones(ground: Colour) -> Pixels:
    """Return the ground's colour at each shade, from cold shadow to warm sunlight."""
    stops = np.array(ground) * [[0.11, 0.13, 0.2], [0.43, 0.45, 0.53], [1, 1, 1], [1.9, 1.87, 1.71]]
    channels = [np.interp(np.arange(256), (0, 64, 140, 255), each) for each in stops.clip(0, 255).T]
    return packed(np.transpose(channels))


@lru_cache(maxsize=8)
def _slab_paints(theme: Theme, colour: Colour) -> Pixels:
    """Return a pad's colours, from bare to painted."""
    return packed(np.linspace(mix(theme.panel, theme.rule, 0.6), colour, 17))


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


def _paint_slab(
    canvas: Canvas, surface: Floats, ends: Floats, depth: float, pitch: float, paints: Pixels
) -> None:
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
    canvas.blend(
        places, paints.take((green[seen] * (len(paints) - 1)).astype(np.intp)), cover[seen]
    )


@lru_cache(maxsize=32)
def _beacon(size: float, colour: Colour, theme: Theme) -> Decal:
    """Return a lamp on a post, whose foot is at the centre."""

    def draw(canvas: Canvas, centre: int) -> None:
        lamp = np.array([centre - 2.4 * size])
        post = np.full(1, float(centre))
        canvas.line((centre, centre), (centre, lamp[0]), max(1.0, 0.2 * size), theme.muted)
        for radius in np.linspace(1.7, 0.6, 8):
            canvas.discs(post, lamp, radius * size, colour, 0.13 / (radius + 0.3) ** 2)
        canvas.discs(post, lamp, 0.48 * size, colour)
        canvas.discs(post, lamp, 0.28 * size, mix(colour, (255, 255, 255), 0.85))

    return Decal(4.2 * size + 1, draw)
