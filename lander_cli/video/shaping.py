"""Lines whose letters join or run from right to left.

Pillow lays those out only where the system has FriBiDi. Matplotlib brings all that it needs.
"""

import re
import warnings
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

_LEFTWARD = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
LEFTWARD = re.compile(f"[{_LEFTWARD}]")
SHAPED = re.compile(f"[{_LEFTWARD}\u0900-\u109f\u1780-\u17ff]")  # and those of south Asia
_FINER = 4  # it is drawn this many times as large, so that an outline can be part of a pixel


def shaped_width(text: str, font: bytes, size: int) -> int:
    return ceil(float(_laid_out(text, font, size).get_width_height()[0]) / 64 / _FINER)


def shaped_ink(text: str, font: bytes, size: int, outline: float) -> tuple[Image.Image, int, int]:
    """Return a line's ink, and how far its corner lies right of and below the pen's start."""
    line = _laid_out(text, font, size)
    line.draw_glyphs_to_bitmap()
    ink, reach = np.asarray(line.get_image()), round(outline * _FINER)
    rise, margin = len(ink) - round(line.get_descent() / 64), ceil(outline)
    above = ceil(rise / _FINER) + margin
    room = margin * _FINER
    image = Image.fromarray(np.pad(ink, ((above * _FINER - rise, room), (room, room))))
    if reach:
        image = image.filter(ImageFilter.MaxFilter(2 * reach + 1))
    return image.reduce(_FINER), -margin, -above


def _laid_out(text: str, font: bytes, size: int) -> Any:
    from matplotlib.ft2font import FT2Font, LoadFlags

    line = FT2Font(BytesIO(font))
    line.set_size(size * _FINER, 72)
    with warnings.catch_warnings(action="ignore"):  # of a missing letter, which shows as a box
        line.set_text(text, flags=LoadFlags.NO_HINTING)
    return line
