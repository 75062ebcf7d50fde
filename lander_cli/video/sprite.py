"""Artwork that is drawn once, large, and then placed at any size and angle."""

from functools import lru_cache
from math import ceil, floor, log2

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lander_cli.numerics.angles import sincos
from lander_cli.video.canvas import Canvas


class Sprite:
    def __init__(self, art: Image.Image, extent: tuple[float, float, float, float]) -> None:
        """`art` is RGBa with a clear margin; `extent` is its left, top, right and bottom in the
        sprite's own coordinates, with y up."""
        self._art, self._extent = art, extent
        self._resized = lru_cache(maxsize=8)(self._resize)

    def draw(
        self,
        canvas: Canvas,
        place: tuple[float, float],
        scale: tuple[float, float],
        angle: float = 0.0,
        opacity: float = 1.0,
    ) -> None:
        """Put the origin at `place`, with `scale` pixels to a unit across and up, then turn it."""
        (x, y), (across, up), (sin, cos) = place, scale, sincos(angle)
        u0, v0, u1, v1 = self._extent
        wide, high = (u1 - u0) * across, (v0 - v1) * up
        if min(wide, high) < 0.5 or opacity < 0.004:
            return
        corners = [(u * across, v * up) for u in (u0, u1) for v in (v0, v1)]
        xs = [x + u * cos + v * sin for u, v in corners]
        ys = [y + u * sin - v * cos for u, v in corners]
        left, right = max(0, floor(min(xs))), min(canvas.width, ceil(max(xs)))
        top, bottom = max(0, floor(min(ys))), min(canvas.height, ceil(max(ys)))
        if left >= right or top >= bottom:
            return
        art = self._resized(_step_up(wide, self._art.width), _step_up(high, self._art.height))
        sx, sy, dx, dy = art.width / wide, art.height / high, left - x, top - y
        to_art = (
            *(sx * cos, sx * sin, sx * (dx * cos + dy * sin - u0 * across)),
            *(-sy * sin, sy * cos, sy * (dy * cos - dx * sin + v0 * up)),
        )
        patch = art.transform(
            (right - left, bottom - top), Image.Transform.AFFINE, to_art, Image.Resampling.BILINEAR
        )
        canvas.overlay(patch, left, top, opacity)

    def _resize(self, width: int, height: int) -> Image.Image:
        return self._art.resize((width, height), Image.Resampling.HAMMING, reducing_gap=2.0)


def luminous(light: NDArray[np.floating], cover: NDArray[np.floating]) -> Image.Image:
    """Return RGBa art that gives this light, and hides this share of what lies behind it."""
    light = light.clip(0, 255)
    alpha = np.maximum(255 * cover.clip(0, 1), light.max(axis=2))  # or Pillow's sum would wrap
    rgba = np.dstack((light, alpha)).astype(np.uint8)
    return Image.frombytes("RGBa", alpha.shape[::-1], rgba.tobytes())


def _step_up(pixels: float, most: int) -> int:
    """Round a size up in coarse steps, so that bilinear sampling neither blurs nor sparkles, and a
    zoom needs few copies.
    """
    return min(most, ceil(2.0 ** (ceil(3 * log2(pixels * 1.15)) / 3)))
