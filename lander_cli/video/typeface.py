"""Text in Pillow's built-in font. Laying out a string is slow, so each is drawn once and kept."""

import unicodedata
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lander_cli.text import printable
from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.theme import Colour

SMALLEST = 8  # pixels; below this the font cannot be read
_BEYOND_ASCII = "©«°±´·»‘’“”…"  # noqa: RUF001 (all else that the font has)
_STAND_INS = str.maketrans({"×": "x", "−": "-", "–": "-", "—": "-", "ß": "ss", "ø": "o", "ł": "l"})


class Face(NamedTuple):
    size: int
    bold: bool = False

    @property
    def cap_height(self) -> int:
        return round(0.72 * self.size)

    @property
    def margin(self) -> int:
        """How far ink may stray from a glyph's box."""
        return 1 + self.size // 16


def face(units: float, unit: float, bold: bool = False) -> Face:
    return Face(max(SMALLEST, round(units * unit)), bold)


def write(
    canvas: Canvas,
    text: str,
    x: float,
    baseline: float,
    face: Face,
    colour: Colour,
    align: float = 0,
) -> int:
    """Draw words, and return the column after them. `align` is 0 for left and 1 for right."""
    mask, advance = _set(text, face)
    left, margin = round(x - align * advance), face.margin
    canvas.stencil(mask, left - margin, round(baseline) - face.size - margin, colour)
    return left + advance


def write_figures(
    canvas: Canvas, text: str, x: int, baseline: int, face: Face, colour: Colour
) -> int:
    """Draw text glyph by glyph, for text that changes in every picture. Otherwise like `write`."""
    for glyph in text:
        x = write(canvas, glyph, x, baseline, face, colour)
    return x


@lru_cache(maxsize=64)
def printed(text: str, face: Face, colour: Colour, paper: Colour) -> Pixels:
    """Render figures on a plain ground, from just above their tops to just below their baseline.

    The array is kept for the next picture, so it must not be drawn on.
    """
    return np.concatenate([_tile(glyph, face, colour, paper) for glyph in text], axis=1)


@lru_cache(maxsize=256)
def _tile(glyph: str, face: Face, colour: Colour, paper: Colour) -> Pixels:
    canvas = Canvas((width_of(glyph, face), face.cap_height + 2 * face.margin))
    canvas.fill(0, 0, *canvas.size, paper)
    write(canvas, glyph, 0, face.cap_height + face.margin, face, colour)
    return canvas.pixels


def width_of(text: str, face: Face) -> int:
    return _set(text, face)[1]


@lru_cache(maxsize=64)
def fitted(text: str, face: Face, room: float) -> str:
    """Return a user's text in characters that the font has, cut short to fit."""
    letters = "".join(map(_drawable, printable(text).translate(_STAND_INS)))
    if _advance(letters, face) <= room:
        return letters
    while letters and _advance(letters + "…", face) > room:
        letters = letters[:-1]
    return letters + "…"


def _drawable(character: str) -> str:
    if character.isascii() or character in _BEYOND_ASCII:
        return character
    parts = unicodedata.normalize("NFKD", character)
    return "".join(c if c.isascii() else "?" for c in parts if not unicodedata.combining(c))


@lru_cache(maxsize=512)
def _set(text: str, face: Face) -> tuple[Image.Image, int]:
    advance, margin = _advance(text, face), face.margin
    mask = Image.new("L", (advance + 2 * margin, ceil(1.3 * face.size) + 2 * margin))
    # The font has one weight. An outline makes a bolder one, and keeps small text from fading.
    outline, font, x = face.size / (36 if face.bold else 110), _font(face.size), margin
    for word in text.split(" "):
        place = x, margin + face.size
        ImageDraw.Draw(mask).text(place, word, 255, font, "ls", stroke_width=outline)
        x += _advance(word + " ", face)
    return mask, advance


def _advance(text: str, face: Face) -> int:
    """Return a text's width.

    The font's space is too narrow and its hyphen too tight, so both are widened.
    """
    words = sum(ceil(_font(face.size).getlength(word)) for word in text.split(" "))
    return words + text.count(" ") * ceil(0.27 * face.size) + (text == "-") * (face.size // 10)


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
