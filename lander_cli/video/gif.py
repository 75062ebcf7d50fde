"""Writes a GIF as its pictures come. Each is stored as the pixels that differ from the last.

Pillow's `save` holds every picture in memory first, and imageio's writer is 9.5 times slower. So
this writes the file's frame itself, around Pillow's undocumented `GifImagePlugin.getdata`.
"""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.palette import CLEAR, Palette

_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_KEEP = 1  # the disposal that leaves a picture in place under the next
_TURNS = np.array([[0, 2], [3, 1]])  # which of its four shades each pixel of a square takes


def write_gif(
    path: Path, pictures: Iterable[Canvas], fps: float, palette: Palette, dither: bool = False
) -> None:
    """`dither` is for pictures with more shades than a palette holds, such as a game's sky."""
    with path.open("wb") as file:
        for index, picture in enumerate(pictures):
            if index == 0:
                # The flags say that a table of 256 colours follows.
                file.write(b"GIF89a" + struct.pack("<HHBBB", *picture.size, 0xF7, 0, 0))
                file.write(palette.colours.tobytes() + _LOOP_FOR_EVER)
                screen = _Screen(picture.size, palette, dither)
            patch, corner = screen.update(picture)
            # Delays are whole centiseconds. Rounding each end keeps the total exact.
            delay = round((index + 1) * 100 / fps) - round(index * 100 / fps)
            clear = {"transparency": CLEAR} if index else {}
            parts = GifImagePlugin.getdata(
                patch, corner, duration=10 * delay, disposal=_KEEP, **clear
            )
            file.writelines(parts)
            parts.clear()  # or the list lives until the garbage collector finds its class
        file.write(b";")


class _Screen:
    """What a viewer has on show."""

    def __init__(self, size: tuple[int, int], palette: Palette, dither: bool) -> None:
        self._width, self._palette, self._dither = size[0], palette, dither
        self._pixels = np.zeros(size[0] * size[1], np.uint32)  # no pixel is 0: all are opaque
        self._shown: NDArray[np.uint8] = np.full(size[0] * size[1], CLEAR, np.uint8)

    def update(self, picture: Canvas) -> tuple[Image.Image, tuple[int, int]]:
        """Return the patch that brings it up to date, and its top left corner."""
        pixels, width = picture.pixels.reshape(-1), self._width
        places = np.flatnonzero(pixels != self._pixels)
        if len(places):
            self._pixels[places] = colours = pixels[places]
            if self._dither:
                indexes = _dithered(
                    self._palette, colours, _TURNS[places // width % 2, places % width % 2]
                )
                differs = self._shown[places] != indexes
            else:
                indexes = self._palette.indexes(colours)
                differs = self._palette.differ(self._shown[places], indexes)
            places, indexes = places[differs], indexes[differs]
        if not len(places):
            return Image.new("L", (1, 1), CLEAR), (0, 0)
        self._shown[places] = indexes
        top, bottom = int(places[0]) // width, int(places[-1]) // width + 1
        patch = np.full((bottom - top, width), CLEAR, np.uint8)
        patch.reshape(-1)[places - top * width] = indexes
        used = np.flatnonzero(patch.min(axis=0) != CLEAR)
        return Image.fromarray(patch[:, used[0] : used[-1] + 1]), (int(used[0]), top)


def _dithered(palette: Palette, pixels: Pixels, turns: NDArray[np.intp]) -> NDArray[np.uint8]:
    """Find four shades whose mean is near each pixel, and return the one whose turn it is.

    That depends only on a pixel's colour and place, so what stands still does not crawl.
    """
    wanted = pixels.view(np.uint8).reshape(-1, 4).astype(np.int16)
    aim, shades = wanted.copy(), []
    for _ in range(_TURNS.size):
        shades.append(palette.indexes(aim.clip(0, 255).astype(np.uint8).view(np.uint32)[:, 0]))
        aim[:, :3] += wanted[:, :3] - palette.colours[shades[-1]]
    four = np.array(shades)
    darkest_first = palette.colours.sum(axis=1)[four].argsort(axis=0, kind="stable")
    each = np.arange(len(pixels))
    chosen: NDArray[np.uint8] = four[darkest_first[turns, each], each]
    return chosen
