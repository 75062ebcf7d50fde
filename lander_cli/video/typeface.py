"""Text in a theme's font, or Pillow's own. Laying out is slow, so each string is drawn once."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from io import BytesIO
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lander_cli.text import printable
from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.shaping import LEFTWARD, SHAPED, shaped_ink, shaped_width
from lander_cli.video.theme import Colour

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
SMALLEST = 8  # pixels; below this the font cannot be read
_BEYOND_ASCII = "²©«°±´·»‘’“”…"  # noqa: RUF001 (all else that can be drawn)
_STAND_INS = str.maketrans({"×": "x", "−": "-", "–": "-", "—": "-", "ß": "ss", "ø": "o", "ł": "l"})


class Face(NamedTuple):
    size: int
    bold: bool = False
    font: bytes | None = None  # a font file; None is the built-in font

    @property
    def cap_height(self) -> int:
        return round(0.72 * self.size)

    @property
    def margin(self) -> int:
        """How far ink may stray from a glyph's box."""
        return 1 + self.size // 16


def face(units: float, unit: float, bold: bool = False, font: bytes | None = None) -> Face:
    return Face(max(SMALLEST, round(units * unit)), bold, font)


def font_for(text: str, font: bytes | None) -> bytes | None:
    """Return the theme's font; or, if there is none, one with more letters if the text needs it."""
    plain = all(letter.isascii() or letter in _BEYOND_ASCII for letter in text)
    return font or (None if plain else _wider_font())


@cache
def _wider_font() -> bytes:
    """Return DejaVu Sans, which comes with Matplotlib."""
    from matplotlib import get_data_path

    return Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf").read_bytes()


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
    mask, advance, (right, down) = _set(text, face)
    left = round(x - align * advance)
    canvas.stencil(mask, left + right, round(baseline) + down, colour)
    return left + advance


def write_figures(
    canvas: Canvas, text: str, x: int, baseline: int, face: Face, colour: Colour
) -> int:
    """Draw text glyph by glyph, for text that changes in every picture. Otherwise like `write`."""
    for glyph in [text] if SHAPED.search(text) else text:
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


@lru_cache(maxsize=128)
def fitted(text: str, face: Face, room: float) -> str:
    """Return a user's text in characters that the font has, cut short to fit."""
    letters = _legible(text, face)
    if _advance(letters, face) <= room:
        return letters
    return letters[: _most_that_fit(letters, face, room - _advance("…", face))] + "…"


@lru_cache(maxsize=32)
def wrapped(text: str, face: Face, room: float) -> tuple[str, ...]:
    """Return all of a user's text, in lines that fit. They break at spaces where they can."""
    if "\n" in text:
        return tuple(line for part in text.splitlines() for line in wrapped(part, face, room))
    rest, lines = _legible(text, face).strip(), []
    while rest:
        count = max(1, _most_that_fit(rest, face, room))
        if count < len(rest) and (space := rest.rfind(" ", 0, count + 1)) > 0:
            count = space
        lines.append(rest[:count])
        rest = rest[count:].lstrip()
    return tuple(lines)


def lacking(text: str, font: bytes | None) -> str:
    """Return the letters of a text that would be drawn as question marks."""
    letters = dict.fromkeys(unicodedata.normalize("NFC", text).replace("?", ""))
    font = font_for(text, font)
    return "".join(each for each in letters if "?" in _legible(each, Face(SMALLEST, font=font)))


def _most_that_fit(text: str, face: Face, room: float) -> int:
    counts = range(1, len(text) + 1)
    return bisect_right(counts, room, key=lambda count: _advance(text[:count], face))


def _legible(text: str, face: Face) -> str:
    return "".join(
        letter if face.font and _has(face.font, letter) else _drawable(letter)
        for letter in unicodedata.normalize("NFC", printable(text))
    )


@lru_cache(maxsize=4096)
def _has(font: bytes, letter: str) -> bool:
    """Whether a font draws anything else for a letter than its sign for a missing one."""
    if unicodedata.category(letter) in ("Cf", "Mn", "Mc", "Zs"):  # these depend on their neighbours
        return True
    drawn, missing = (_font(24, font).getmask(each) for each in (letter, "\uffff"))
    return (drawn.size, bytes(drawn)) != (missing.size, bytes(missing))


def _drawable(character: str) -> str:
    """Return what stands for a character in the built-in font."""
    character = character.translate(_STAND_INS)
    if character.isascii() or character in _BEYOND_ASCII:
        return character
    parts = unicodedata.normalize("NFKD", character)
    return "".join(c if c.isascii() else "?" for c in parts if not unicodedata.combining(c))


@lru_cache(maxsize=512)
def _set(text: str, face: Face) -> tuple[Image.Image, int, tuple[int, int]]:
    """Return a text's ink, its width, and where the ink's corner lies from the pen's start."""
    # A font has one weight. An outline makes a bolder one, and keeps small text from fading.
    outline = face.size / (36 if face.bold else 110) if face.bold or not face.font else 0
    advance, room = _advance(text, face), 2 * face.size  # for stacked accents and swashes
    if whole := _shaping_font(text, face.font):
        ink, right, down = shaped_ink(text, whole, face.size, outline)
        return ink, advance, (right, down)
    mask, x = Image.new("L", (advance + 2 * room, 2 * room)), room
    for run, font, width in _runs(text, face):
        raised = run == "²" and font is not _font(face.size, face.font)
        place, run = (x, room + face.size // 2 - raised * face.size // 3), "2" if raised else run
        ImageDraw.Draw(mask).text(place, run, 255, font, "ls", stroke_width=outline)
        x += width
    box = mask.getbbox() or (0, 0, 1, 1)
    return mask.crop(box), advance, (box[0] - room, box[1] - room - face.size // 2)


def _advance(text: str, face: Face) -> int:
    if whole := _shaping_font(text, face.font):
        return shaped_width(text, whole, face.size)
    return sum(width for _, _, width in _runs(text, face))


def _shaping_font(text: str, font: bytes | None) -> bytes | None:
    """Return the one font for a line that must be laid out as a whole, or else None."""
    if not (font and SHAPED.search(text)):
        return None
    complete = (each for each in (font, _wider_font()) if all(_has(each, c) for c in text))
    return next(complete, font if LEFTWARD.search(text) else None)


def _runs(text: str, face: Face) -> Iterator[tuple[str, Font, int]]:
    """Yield the parts of a text that are laid out as one, each with its font and its width."""
    for own, letters in groupby(text, lambda letter: bool(face.font and _has(face.font, letter))):
        run, font = "".join(letters), _font(face.size, face.font if own else None)
        if own:  # whole, so that it is kerned
            yield run, font, ceil(font.getlength(run))
            continue
        # The built-in font's space is too narrow and its hyphen too tight, so both are widened.
        for word in re.split("([ ²])", run):
            if word == "²":  # which it lacks
                yield word, (small := _font(2 * face.size // 3, None)), ceil(small.getlength("2"))
            else:
                width = 0.27 * face.size if word == " " else font.getlength(word)
                yield word, font, ceil(width) + (text == word == "-") * (face.size // 10)


@lru_cache(maxsize=32)
def _font(size: int, file: bytes | None) -> Font:
    return ImageFont.truetype(BytesIO(file), size) if file else ImageFont.load_default(size)
