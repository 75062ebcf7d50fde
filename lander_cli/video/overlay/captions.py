"""The words round the edge of the view: title, state, pace, legend and the height scale."""

from math import ceil, floor, log10
from typing import Literal, NamedTuple

from lander_cli.video import theme
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.card import Area, overlap
from lander_cli.video.theme import Colour
from lander_cli.video.typeface import Face, face, fitted, width_of, write, write_figures


class Line(NamedTuple):
    """A key follows a spot of its colour, a note hangs under one, and figures keep changing."""

    text: str
    colour: Colour
    style: Literal["key", "note", "figures"] = "key"


class Corner:
    """Lines of text down the top left corner, but for any that the card would cut."""

    def __init__(self, canvas: Canvas, unit: float, covered: Area) -> None:
        self._canvas, self._unit = canvas, unit
        self._left = self._row = max(4, round(14 * unit))
        self._small = face(9, unit)
        self._room = max(0.27 * canvas.width, min(0.6 * canvas.width, 160 * unit))
        self._covered = covered
        if covered[0] > 60 * unit and covered[1] <= self._row:
            self._room = min(self._room, covered[0] - self._left - 4)

    def title(self, text: str) -> None:
        large = face(14, max(self._unit, 0.7), bold=True)
        name = fitted(text, large, self._room)
        if baseline := self._next(large, width_of(name, large)):
            write(self._canvas, name, self._left, baseline, large, theme.INK)

    def write(self, line: Line) -> None:
        if line.style == "figures":
            self._figures(line.text, line.colour)
        else:
            self._key(line.text, line.colour, spot=line.style == "key")

    def _key(self, text: str, colour: Colour, spot: bool) -> None:
        size = self._small.cap_height
        indent, inset = round(1.6 * size), round(size / 7)
        words = fitted(text, self._small, self._room - indent)
        if baseline := self._next(self._small, indent + width_of(words, self._small)):
            write(self._canvas, words, self._left + indent, baseline, self._small, colour)
            if spot:
                left, top = self._left + inset, baseline - size + inset
                self._canvas.fill(left, top, left + size - 2 * inset, baseline - inset, colour)

    def _figures(self, text: str, colour: Colour) -> None:
        if baseline := self._next(self._small, round(0.55 * self._small.size * len(text))):
            write_figures(self._canvas, text, self._left, baseline, self._small, colour)

    def _next(self, line: Face, width: int) -> int | None:
        """Return the baseline of one more line, unless it is covered."""
        top, baseline = self._row, self._row + line.cap_height
        self._row = baseline + max(4, round(7.5 * self._unit))
        covered = overlap(self._covered, (self._left, top, self._left + width + 2, baseline))
        return None if covered else baseline


def pace_words(speed: float) -> str:
    factor = max(speed, 1 / speed)
    return f"{factor:,.{1 if factor < 10 else 0}f}".removesuffix(".0") + (
        "x SLOWER" if speed < 1 else "x FASTER"
    )


def paint_height_scale(
    canvas: Canvas, camera: Camera, datum: float, lowest: float, unit: float, covered: Area
) -> None:
    """Mark round heights above `datum` along the right edge, from the height `lowest` up."""
    small = face(8, unit)
    least = 5.5 * small.size / camera.scale
    decade = 10.0 ** floor(log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    _, top = camera.to_world(0, small.size)
    bottom = max(lowest, camera.to_world(0, camera.height)[1]) + small.size / camera.scale
    tick, thickness = max(3, round(6 * unit)), max(1, round(0.6 * unit))
    for index in range(max(1, ceil((bottom - datum) / step)), floor((top - datum) / step) + 1):
        height = index * step
        row = round(camera.to_screen(0, datum + height)[1])
        if overlap(covered, (camera.width - 5 * small.size, row - tick, camera.width, row + tick)):
            continue
        canvas.fill(camera.width - tick, row, camera.width, row + thickness, theme.MUTED)
        words = f"{height / 1000:.8g} km" if step >= 500 else f"{height:.8g} m"
        baseline = row + small.cap_height / 2
        write(canvas, words, camera.width - 1.6 * tick, baseline, small, theme.MUTED, align=1)
