"""A picture that Pillow and NumPy both draw on, and the smooth-edged shapes that Pillow lacks."""

from collections.abc import Callable
from functools import cache, lru_cache
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from lander_cli.numerics.jit import Floats
from lander_cli.video.theme import Colour

Pixels = NDArray[np.uint32]  # the bytes of each are red, green, blue and 255
_EVEN_BYTES = np.uint32(0x00FF00FF)
_LARGEST_PUFF, _PUFF_SHADES = 40, 32  # their masks take 3 MB in all


def packed(colours: ArrayLike) -> Pixels:
    """Pack colours, whose last axis is red, green and blue, into pixels."""
    rgb = np.asarray(colours)
    rgba = np.full((*rgb.shape[:-1], 4), 255, np.uint8)
    rgba[..., :3] = rgb
    return rgba.view(np.uint32)[..., 0]


@lru_cache(maxsize=64)
def pixel(colour: Colour) -> Pixels:
    return packed(colour)


def glow_mask(
    size: tuple[int, int], x: float, y: float, across: float, up: float, opacity: float
) -> Image.Image:
    """Return the stencil of `Canvas.glow`, in a picture of this size."""
    us = (np.arange(size[0], dtype=np.float32) + np.float32(0.5 - x)) / across
    vs = (np.arange(size[1], dtype=np.float32) + np.float32(0.5 - y)) / up
    near = np.maximum((1 - vs * vs)[:, None] - us * us, 0)
    return Image.fromarray((near * near * (255 * min(opacity, 1.0))).astype(np.uint8))


@cache
def _puff_mask(reach: int, shade: int) -> Image.Image:
    return glow_mask((2 * reach,) * 2, reach, reach, reach, reach, (shade / _PUFF_SHADES) ** 2)


class Canvas:
    """A picture to paint on. `pixels`, `rgba` and `image` are views of the same memory."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = self.width, self.height = size
        self.rgba = np.full((self.height, self.width, 4), 255, np.uint8)
        self.pixels: Pixels = self.rgba.view(np.uint32)[..., 0]
        self.image = Image.frombuffer("RGBA", size, self.rgba, "raw", "RGBA", 0, 1)
        # An undocumented switch. Without it Pillow draws on a copy, and every change between
        # Pillow and NumPy would copy the picture: 8 ms each time at 1280×720.
        self.image.readonly = 0
        self._cover = np.zeros(self.width * self.height, np.float32)

    def picture(self) -> Image.Image:
        """Return an RGB copy."""
        return self.image.convert("RGB")

    def fill(self, left: int, top: int, right: int, bottom: int, colour: Colour) -> None:
        self.pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = pixel(colour)

    def stencil(self, mask: Image.Image, left: int, top: int, colour: Colour) -> None:
        self.image.paste((*colour, 255), (left, top, left + mask.width, top + mask.height), mask)

    def overlay(self, patch: Image.Image, left: int, top: int, opacity: float = 1.0) -> None:
        """Lay on an RGBa patch, whose colours are premultiplied by its alpha."""
        data = patch.tobytes()
        if opacity < 1.0:
            faded = np.frombuffer(data, np.uint8) * np.uint16(opacity * 256) >> 8
            data = faded.astype(np.uint8).tobytes()
            patch = Image.frombytes("RGBa", patch.size, data)
        source = Image.frombuffer("RGBA", patch.size, data, "raw", "RGBA", 0, 1)
        self.image.paste(source, (left, top), patch)

    def blend(self, places: NDArray[Any], colours: Pixels, cover: NDArray[Any]) -> None:
        """Mix colours into the pixels at these flat indexes, two channels to a multiplication."""
        flat = self.pixels.reshape(-1)
        old, new = flat[places], (cover * 256).astype(np.uint32)
        kept = 256 - new
        even = (old & _EVEN_BYTES) * kept + (colours & _EVEN_BYTES) * new
        odd = (old >> 8 & _EVEN_BYTES) * kept + (colours >> 8 & _EVEN_BYTES) * new
        flat[places] = even >> 8 & _EVEN_BYTES | odd & ~_EVEN_BYTES

    def glow(
        self, x: float, y: float, across: float, up: float, colour: Colour, opacity: float
    ) -> None:
        """Draw a soft spot, which fades to nothing at these distances from its centre."""
        left, right = max(0, floor(x - across)), min(self.width, ceil(x + across))
        top, bottom = max(0, floor(y - up)), min(self.height, ceil(y + up))
        if left >= right or top >= bottom or opacity < 0.004:
            return
        mask = glow_mask((right - left, bottom - top), x - left, y - top, across, up, opacity)
        self.stencil(mask, left, top, colour)

    def puff(self, x: float, y: float, radius: float, colour: Colour, opacity: float) -> None:
        """Draw a round glow.

        Small ones come in crowds, so they share a few masks, at whole pixels.
        """
        if not 3 < radius < _LARGEST_PUFF:
            self.glow(x, y, radius, radius, colour, opacity)
        elif opacity > 0.01 and max(-x, x - self.width, -y, y - self.height) < radius:
            reach, shade = round(radius), round(_PUFF_SHADES * min(opacity, 1.0) ** 0.5)
            self.stencil(_puff_mask(reach, shade), round(x) - reach, round(y) - reach, colour)

    def discs(
        self, xs: Floats, ys: Floats, radius: float, colour: Colour, opacity: Any = 1.0
    ) -> None:
        """Draw discs of one radius, as one shape: where they overlap, they do not add up."""
        reach = radius + 0.5
        seen = (
            (xs > -reach) & (xs < self.width + reach) & (ys > -reach) & (ys < self.height + reach)
        )
        xs, ys = xs[seen], ys[seen]
        if not len(xs):
            return
        steps = np.arange(ceil(2 * reach))[:, None]
        columns = np.ceil(xs - reach - 0.5).astype(np.intp) + steps
        rows = np.ceil(ys - reach - 0.5).astype(np.intp) + steps
        across = np.where((columns >= 0) & (columns < self.width), columns + 0.5 - xs, reach)
        down = np.where((rows >= 0) & (rows < self.height), rows + 0.5 - ys, reach)
        squares = (down * down).astype(np.float32)[:, None] + (across * across).astype(np.float32)
        cover = np.minimum(reach - np.sqrt(squares), 1)
        cover *= opacity[seen].astype(np.float32) if np.ndim(opacity) else opacity
        touched = cover > 0.02
        places = ((rows * self.width)[:, None] + columns)[touched]
        np.maximum.at(self._cover, places, cover[touched])
        self.blend(places, pixel(colour), self._cover[places])
        self._cover[places] = 0

    def segments(self, ends: ArrayLike, width: float, colour: Colour, opacity: Any = 1.0) -> None:
        """Draw lines with round caps.

        `ends` has the rows x0, y0, x1 and y1; opacity may be a row.
        """
        ends = np.asarray(ends, np.float64)
        start, run = ends[:2], ends[2:] - ends[:2]
        # Clip first (Liang and Barsky): a line may be millions of pixels long.
        safe = np.where(np.abs(run) < 1e-9, 1e-9, run)
        low = (-width - start) / safe
        high = (np.array([[self.width + width], [self.height + width]]) - start) / safe
        enter = np.maximum(np.minimum(low, high).max(axis=0), 0.0)
        leave = np.minimum(np.maximum(low, high).min(axis=0), 1.0)
        inside = leave - enter
        counts = np.ceil(np.hypot(*run) * inside / max(0.7, 0.3 * width)) + 1
        counts = np.where(inside >= 0, counts, 0).astype(np.intp)
        line, step = ragged(counts)
        share = enter[line] + step * (inside / np.maximum(counts - 1, 1))[line]
        self.discs(
            start[0][line] + run[0][line] * share,
            start[1][line] + run[1][line] * share,
            width / 2,
            colour,
            opacity[line] if np.ndim(opacity) else opacity,
        )

    def line(
        self, xs: ArrayLike, ys: ArrayLike, width: float, colour: Colour, opacity: Any = 1.0
    ) -> None:
        """Draw a line through the points."""
        points = np.array([xs, ys])
        self.segments(np.concatenate((points[:, :-1], points[:, 1:])), width, colour, opacity)

    def arrow(
        self, xs: ArrayLike, ys: ArrayLike, width: float, colour: Colour, head: float
    ) -> None:
        """Draw a line through the points, with a head at the last."""
        points = np.asarray(xs) + 1j * np.asarray(ys)
        back = points[-2] - points[-1]
        if back:
            left, right = points[-1] + head * back / abs(back) * np.exp([0.55j, -0.55j])
            points = np.append(points, [left, points[-1], right])
            self.line(points.real, points.imag, width, colour)

    def ring(
        self, x: float, y: float, radius: float, width: float, colour: Colour, opacity: float = 1.0
    ) -> None:
        turn = np.linspace(0.0, 2 * np.pi, 41)
        self.line(x + radius * np.cos(turn), y + radius * np.sin(turn), width, colour, opacity)


class Decal:
    """A small shape that is drawn once, to be laid on many pictures at whole pixels."""

    def __init__(self, reach: float, draw: Callable[[Canvas, int], None]) -> None:
        """`draw` is given a clear canvas, and the column and row of its centre."""
        self._centre = ceil(reach)
        canvas = Canvas((2 * self._centre, 2 * self._centre))
        canvas.pixels[:] = 0  # `blend` mixes alpha like a colour, which premultiplies
        draw(canvas, self._centre)
        self._source = canvas.image
        self._mask = Image.frombytes("RGBa", canvas.size, canvas.rgba.tobytes())

    def lay(self, canvas: Canvas, x: float, y: float) -> None:
        left, top = round(x) - self._centre, round(y) - self._centre
        if -2 * self._centre < left < canvas.width and -2 * self._centre < top < canvas.height:
            canvas.image.paste(self._source, (left, top), self._mask)


def ragged(counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return every pair (i, j) with j below `counts[i]`."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
