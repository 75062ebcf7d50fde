"""The craters and boulders on the face of the ground, which stay put at any zoom.

One tile is laid at three sizes, each half the last. As the camera closes in, the largest fades
out and a smaller one fades in, so there is as much to see from 200 km as from 5 m.
"""

from functools import lru_cache
from math import ceil, floor, log2

import numpy as np
from numpy.typing import NDArray

from lander_cli.video.camera import Camera
from lander_cli.video.scenery.noise import crater_height, draws, smoothstep

Shades = NDArray[np.int8]
_COUNT = 30  # in one tile
_FADE_STEPS = 8
_SQUASH = 3.0  # craters are seen at a slant


def crater_shades(camera: Camera, top: int) -> Shades:
    """Return what to add to the ground's shade in each pixel of the view from row `top` down."""
    # The tile is a power of two in metres, and 2.8 to 5.6 times as long as the view is high.
    octave = log2(5.6 * camera.height / camera.scale)
    side = min(max(2 ** ceil(log2(5.6 * camera.height)), 512), 8192)
    tile = _faded(side, round((1 - octave % 1) * _FADE_STEPS))
    xs, ys = camera.flat.to_world(
        np.arange(camera.width) + 0.5, np.arange(top, camera.height) + 0.5
    )
    density = side / 2.0 ** floor(octave)
    columns = np.floor(xs * density).astype(np.int64) & (side - 1)
    rows = np.floor(-ys * density).astype(np.int64) & (side // 4 - 1)
    shades: Shades = tile.take(rows, axis=0).take(columns, axis=1)
    return shades


@lru_cache(maxsize=2)
def _faded(side: int, step: int) -> Shades:
    large, medium, small = _tiles(side)
    half = medium + np.tile(_dimmed(small, step), (2, 2))
    faded: Shades = _dimmed(large, _FADE_STEPS - step) + np.tile(half, (2, 2))
    return faded


def _dimmed(tile: Shades, steps: int) -> Shades:
    scaled = tile * np.int16(steps)
    scaled += _FADE_STEPS // 2
    scaled //= _FADE_STEPS
    return scaled.astype(np.int8)


@lru_cache(maxsize=2)
def _tiles(side: int) -> tuple[Shades, ...]:
    return tuple(_tile(side >> halvings) for halvings in range(3))


def _tile(side: int) -> Shades:
    tile = np.zeros((side // 4, side), np.float32)
    for index, (x, y, bigness) in enumerate(draws("near craters", _COUNT, 3).tolist()):
        boulder = index % 3 == 2
        radius = side * (0.0025 + 0.002 * bigness if boulder else 0.008 + 0.028 * bigness**2.5)
        # Golden-ratio steps spread them out, so that few overlap.
        x, y = side * (0.618 * index + 0.08 * x), side / 4 * (index + 2 * y) / _COUNT
        columns = np.arange(floor(x - 3 * radius), ceil(x + 3 * radius) + 1)
        rows = np.arange(floor(y - radius) - 1, ceil(y + radius) + 2)
        u = ((columns + 0.5 - x) / radius).astype(np.float32)
        v = ((rows + 0.5 - y) / radius).astype(np.float32)[:, None]
        shade = _boulder(u, v, 1 / radius) if boulder else _crater(u, v * _SQUASH, 3 / radius)
        tile[np.ix_(rows % (side // 4), columns % side)] += shade
    return tile.clip(-42, 42).astype(np.int8)


def _crater(u: NDArray[np.float32], v: NDArray[np.float32], pixel: float) -> NDArray[np.float32]:
    distance, soft = np.hypot(u, v), max(0.6 * pixel, 0.06)
    inside = 1 - smoothstep(0.94 - soft, 0.94 + soft, distance)
    shadow = smoothstep(0.9 - 2 * soft, 0.9 + 2 * soft, np.hypot(u - 0.42, v - 0.3))
    rim = np.maximum(crater_height(distance), 0) * (1 - inside)
    shade: NDArray[np.float32] = inside * (8 + 16 * u - 34 * shadow) + rim * (48 - 30 * u)
    return shade


def _boulder(u: NDArray[np.float32], v: NDArray[np.float32], pixel: float) -> NDArray[np.float32]:
    rock = 1 - smoothstep(0.8 - pixel, 0.8 + pixel, np.hypot(u, np.maximum(-1.1 * v, 2.4 * v)))
    shadow = 1 - smoothstep(0.8 - pixel, 1.0 + pixel, np.hypot((u - 1.1) / 1.6, 3.4 * (v - 0.12)))
    shade: NDArray[np.float32] = rock * (12 - 44 * u - 30 * v) - 34 * shadow * (1 - rock)
    return shade
