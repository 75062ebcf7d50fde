"""Thousands of shaded balls of any sizes, in a few array operations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.model.schema import Frames
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, packed, pixel, ragged

COLOURS = np.array(
    [
        (255, 176, 64),
        (255, 104, 96),
        (214, 120, 232),
        (104, 144, 255),
        (72, 208, 232),
        (120, 224, 136),
    ]
)
_LEVELS = 48  # of light
_LIGHT = np.linspace(0.0, 1.3, _LEVELS)[:, None]
_SHADES = packed(
    COLOURS[:, None] * np.minimum(_LIGHT, 1) + (255 - COLOURS[:, None]) * 2 * (_LIGHT - 1).clip(0)
)
_SMALLEST = 0.8  # pixels of radius
_MARKED = 3.5  # from this radius a spot shows the spin
_PIXELS_AT_ONCE = 15_000  # so that the arrays stay in the cache
_CROWD = 400


def colours_of(numbers: Integers, total: int) -> Integers:
    """Choose each body's colour.

    A few bodies alternate, and a crowd gets bands that show how it mixes.
    """
    return (numbers * 2 * len(COLOURS) // total if total > _CROWD else numbers) % len(COLOURS)


def paint_balls(canvas: Canvas, camera: Camera, bodies: Frames, colours: Integers) -> None:
    xs, ys, radii = _on_screen(camera, bodies)
    turn = np.radians(bodies["angle"])
    spots = np.where(radii >= _MARKED, 0.6, 9.0) * np.array([np.sin(turn), -np.cos(turn)])
    spot_x, spot_y, sizes = (values.astype(np.float32) for values in (*spots, radii))
    for ball, places, across, down in _pixels(camera, xs, ys, radii + 0.5):
        radius = sizes[ball]
        u, v = across / radius, down / radius
        square = u * u + v * v
        cover = np.minimum(radius * (1 - np.sqrt(square)) + 0.5, 1)
        lit = 0.5 + 0.5 * np.sqrt(np.maximum(1 - square, 0)) - 0.17 * u - 0.22 * v
        lit += 0.2 * np.maximum(1 - 7 * ((u + 0.33) ** 2 + (v + 0.4) ** 2), 0)
        away = np.sqrt((u - spot_x[ball]) ** 2 + (v - spot_y[ball]) ** 2)
        lit *= 1 - 0.5 * (radius * (0.16 - away) + 0.5).clip(0, 1)
        level = (lit * ((_LEVELS - 1) / 1.3)).clip(0, _LEVELS - 1).astype(np.intp)
        canvas.blend(places, _SHADES[colours[ball], level], cover.clip(0))


def paint_rings(
    canvas: Canvas, camera: Camera, bodies: Frames, width: float, colour: theme.Colour
) -> None:
    xs, ys, radii = _on_screen(camera, bodies)
    for ball, places, across, down in _pixels(camera, xs, ys, radii + width / 2 + 0.5):
        off = np.abs(np.sqrt(across * across + down * down) - radii[ball])
        cover = (width / 2 + 0.5 - off).clip(0, 1)
        canvas.blend(places[cover > 0], pixel(colour), 0.85 * cover[cover > 0])


def _on_screen(camera: Camera, bodies: Frames) -> tuple[Floats, Floats, Floats]:
    xs, ys = camera.to_screen(bodies["x"], bodies["y"])
    return xs, ys, np.maximum(bodies["radius"] * camera.scale, _SMALLEST)


def _pixels(
    camera: Camera, xs: Floats, ys: Floats, reach: Floats
) -> Iterator[tuple[NDArray[Any], ...]]:
    """Yield, in batches, each pixel inside a circle: the circle, the flat index, and the offset
    from the centre.
    """
    top, bottom = (np.ceil(ys + side * reach - 0.5).clip(0, camera.height) for side in (-1, 1))
    ball, line = ragged((bottom - top).astype(np.intp))
    row = top[ball].astype(np.intp) + line
    down = row + 0.5 - ys[ball]
    half = np.sqrt(np.maximum(reach[ball] ** 2 - down * down, 0))
    left, right = (
        np.ceil(xs[ball] + side * half - 0.5).clip(0, camera.width).astype(np.intp)
        for side in (-1, 1)
    )
    start, down = (left + 0.5 - xs[ball]).astype(np.float32), down.astype(np.float32)
    cuts = np.flatnonzero(np.diff(np.cumsum(right - left) // _PIXELS_AT_ONCE)) + 1
    for lines in np.split(np.arange(len(row)), cuts):
        own, step = ragged((right - left)[lines])
        own = lines[own]
        places = row[own] * camera.width + left[own] + step
        yield ball[own], places, start[own] + step.astype(np.float32), down[own]
