"""The row of instruments along the bottom of the picture."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, isnan
from typing import NamedTuple

from lander_cli.video.canvas import Canvas, Pixels
from lander_cli.video.theme import Colour, Theme
from lander_cli.video.typeface import Face, face, fitted, printed, width_of, write

UNKNOWN = "--"
_NARROWEST = 44  # pixels for one instrument


class Reading(NamedTuple):
    label: str
    brief: str  # the label in a small picture
    text: str
    unit: str = ""
    colour: Colour | None = None  # by default, the theme's ink
    share: float | None = None  # how full its bar is, if it has one
    bar: Colour | None = None
    name: str = ""  # by which a theme chooses it, if that is not its label


def figures(value: float, decimals: int = 1, digits: int = 4) -> str:
    """Format a number, dropping decimals to keep it within `digits`. NaN is shown as dashes."""
    if isnan(value):
        return UNKNOWN
    if abs(value) >= 99_999.5:
        return f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    decimals = max(0, min(decimals, digits - len(f"{abs(value):.0f}")))
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def gauge(
    label: str, brief: str, value: float, bar: Colour, colour: Colour | None = None
) -> Reading:
    """Return a reading in per cent, with a bar that shows its size."""
    share = 0.0 if isnan(value) else round(min(abs(value), 1.0), 3)
    return Reading(label, brief, figures(100 * value, 0), "%", colour, share, bar)


def has_room(size: tuple[int, int]) -> bool:
    """Whether a picture is large enough for any text."""
    return size[0] >= 4 * _NARROWEST and size[1] >= 120


class Panel:
    def __init__(
        self, size: tuple[int, int], unit: float, count: int, theme: Theme, below: int, tight: bool
    ) -> None:
        """Leave `below` pixels empty under the instruments. A `tight` panel saves rows."""
        self._theme, self._label = theme, face(8, unit, font=theme.font)
        self._value = Face(max(10, round(15 * unit)), True, theme.font)
        self._gap, self._line = max(4, round(6.5 * unit)), max(1, round(0.6 * unit))
        self._margin = max(2, round(6 * unit))
        rows = ceil(count / (size[0] // max(_NARROWEST, (60 if tight else 84) * unit)))
        self._across = ceil(count / rows)
        self._cell = (
            (size[0] - 2 * self._margin) // self._across,
            3 * self._gap + self._label.cap_height + self._value.cap_height + self._line,
        )
        self._roomy = self._cell[0] >= 9 * self._label.size
        self._inset = max(2, round(9 * unit)) if self._roomy else 2
        # A gauge's label shares its line with the figure.
        self._wordy = self._cell[0] - 2 * self._inset >= width_of("THROTTLE 100%", self._label)
        self._width, self.height = size[0], rows * self._cell[1] + below
        self._blank = lru_cache(maxsize=2)(self._draw_blank)

    def paint(self, canvas: Canvas, readings: Sequence[Reading]) -> None:
        top = canvas.height - self.height
        labels = tuple(
            each.label if self._roomy and (self._wordy or each.share is None) else each.brief
            for each in readings
        )
        canvas.pixels[top:] = self._blank(labels)
        for index, reading in enumerate(readings):
            left, right, baseline = self._place(index)
            baseline += top + self._gap + self._value.cap_height
            if reading.share is None:
                self._paint_value(canvas, reading, left, baseline)
            else:
                self._paint_bar(canvas, reading, left, right, baseline)

    def _place(self, index: int) -> tuple[int, int, int]:
        """Return an instrument's left and right, and its label's baseline."""
        (row, column), (width, height) = divmod(index, self._across), self._cell
        left = self._margin + column * width
        baseline = row * height + self._line + self._gap + self._label.cap_height
        return left + self._inset, left + width - self._inset, baseline

    def _draw_blank(self, labels: tuple[str, ...]) -> Pixels:
        canvas = Canvas((self._width, self.height))
        canvas.fill(0, 0, *canvas.size, self._theme.panel)
        canvas.fill(0, 0, self._width, self._line, self._theme.rule)
        for index, label in enumerate(labels):
            left, right, baseline = self._place(index)
            label = fitted(label, self._label, right - left + self._inset)
            write(canvas, label, left, baseline, self._label, self._theme.muted)
            if index % self._across and self._roomy:
                top, x = baseline - self._label.cap_height, left - self._inset
                bottom = baseline + self._gap + self._value.cap_height
                canvas.fill(x, top, x + self._line, bottom, self._theme.rule)
        return canvas.pixels

    def _paint_value(self, canvas: Canvas, reading: Reading, left: int, baseline: int) -> None:
        room = self._cell[0] - self._inset
        unit = "" if reading.text == UNKNOWN else fitted(reading.unit, self._label, room)
        text = fitted(reading.text + unit if unit == "°" else reading.text, self._value, room)
        end = self._print(canvas, text, left, baseline, self._value, reading.colour)
        if unit not in ("", "°") and (self._roomy or unit not in reading.brief):
            self._print(
                canvas, unit, end + self._gap // 2, baseline, self._label, self._theme.muted
            )

    def _paint_bar(
        self, canvas: Canvas, reading: Reading, left: int, right: int, bottom: int
    ) -> None:
        text = reading.text if reading.text == UNKNOWN else reading.text + reading.unit
        top = bottom - self._value.cap_height
        if self._roomy:
            self._print(canvas, text, right, top - self._gap, self._label, reading.colour, align=1)
            top += self._value.cap_height // 5
        else:
            self._print(canvas, text, left, bottom - 2, self._label, reading.colour)
            top, bottom, right = bottom, bottom + 2, right - 3
        filled = ceil((right - left) * (reading.share or 0))
        canvas.fill(left, top, right, bottom, self._theme.rule)
        canvas.fill(left, top, left + filled, bottom, reading.bar or self._theme.accent)

    def _print(
        self,
        canvas: Canvas,
        text: str,
        x: int,
        baseline: int,
        face: Face,
        colour: Colour | None,
        align: int = 0,
    ) -> int:
        """Draw a text, and return the pixel column after it."""
        colour = colour or self._theme.ink
        if face.font:  # whose glyphs may join, or reach beyond a tile
            return write(canvas, text, x, baseline, face, colour, align)
        figures = printed(text, face, colour, self._theme.panel)
        (height, width), bottom = figures.shape, baseline + face.margin
        left = max(0, x - align * width)
        room = canvas.pixels[bottom - height : bottom, left : left + width]
        room[:] = figures[: room.shape[0], : room.shape[1]]
        return left + int(width)


@lru_cache(maxsize=4)
def panel_for(
    size: tuple[int, int], unit: float, count: int, theme: Theme, below: int, tight: bool
) -> Panel:
    """Return the panel for this many instruments, which painters share."""
    return Panel(size, unit, count, theme, below, tight)
