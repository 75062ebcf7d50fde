"""The words round the edge of the view: title, state, pace, legend and the height scale."""

from math import ceil, floor, log10
from typing import Literal, NamedTuple

from lander_cli.errors import LanderError
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.card import Area, overlap
from lander_cli.video.painters import Look
from lander_cli.video.theme import Colour
from lander_cli.video.typeface import (
    Face,
    face,
    fitted,
    font_for,
    width_of,
    wrapped,
    write,
    write_figures,
)
from lander_cli.video.units import converted


class Line(NamedTuple):
    """A key follows a spot of its colour, a note hangs under one, and figures keep changing."""

    text: str
    colour: Colour
    style: Literal["key", "note", "figures"] = "key"


class Corner:
    """Lines of text down the top left corner, but for any that the card would cut."""

    def __init__(self, canvas: Canvas, look: Look, covered: Area) -> None:
        self._canvas, self._look, self._unit = canvas, look, look.unit
        self._left = _margin(look)
        self._row = self._left + look.margins[0]
        self._small = look.face(9)
        self._room = max(0.27 * canvas.width, min(0.6 * canvas.width, 160 * self._unit))
        self._covered = covered
        if covered[0] > 60 * self._unit and covered[1] <= self._row:
            self._room = min(self._room, covered[0] - self._left - 4)

    @staticmethod
    def title_area(look: Look) -> Area:
        """Return what a title that the user gave takes up, with a line of status under it."""
        large, top = _title_face(look.title or "", look), _margin(look) + look.margins[0]
        lines = _title_lines(look.title or "", look)
        right = _margin(look) + max((width_of(line, large) for line in lines), default=0)
        return 0, top, right + 2, top + 1.35 * large.size * (len(lines) + bool(lines))

    def title(self, text: str, whole: bool = False) -> None:
        """Write a mission's name, cut short to fit; or a `whole` title, in several lines."""
        large = _title_face(text, self._look)
        for line in _title_lines(text, self._look) if whole else [fitted(text, large, self._room)]:
            if baseline := self._next(large, width_of(line, large)):
                write(self._canvas, line, self._left, baseline, large, self._look.theme.ink)

    def write(self, line: Line) -> None:
        if line.style == "figures":
            self._figures(line.text, line.colour)
        else:
            self._key(line.text, line.colour, spot=line.style == "key")

    def _key(self, text: str, colour: Colour, spot: bool) -> None:
        size = self._small.cap_height
        indent, inset = round(1.6 * size), round(size / 7)
        small = self._small._replace(font=font_for(text, self._small.font))
        words = fitted(text, small, self._room - indent)
        if baseline := self._next(small, indent + width_of(words, small)):
            write(self._canvas, words, self._left + indent, baseline, small, colour)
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


def _margin(look: Look) -> int:
    return max(4, round(14 * look.unit))


def _title_face(text: str, look: Look) -> Face:
    return face(14, max(look.unit, 0.7), True, font_for(text, look.theme.font))


def _title_lines(text: str, look: Look) -> tuple[str, ...]:
    large = _title_face(text, look)
    lines = wrapped(text, large, (0.68 if look.tall else 0.55) * look.size[0])
    if len(lines) * 1.3 * large.size > 0.4 * look.size[1]:
        raise LanderError("does not fit in this picture", "--title", "Shorten it, or raise --size.")
    return lines


def pace_words(speed: float) -> str:
    factor = max(speed, 1 / speed)
    return f"{factor:,.{1 if factor < 10 else 0}f}".removesuffix(".0") + (
        "x SLOWER" if speed < 1 else "x FASTER"
    )


def paint_height_scale(
    canvas: Canvas, camera: Camera, datum: float, lowest: float, look: Look, covered: Area
) -> None:
    """Mark round heights above `datum` along the right edge, from the height `lowest` up."""
    small, unit, colour = look.face(8), look.unit, look.theme.muted
    per_metre, name = converted(1.0, "m", look.units)
    least = 5.5 * small.size / camera.scale * per_metre
    decade = 10.0 ** floor(log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    _, top = camera.to_world(0, small.size + look.margins[0])
    bottom = max(lowest, camera.to_world(0, camera.height)[1]) + small.size / camera.scale
    first, last = ((y - datum) * per_metre / step for y in (bottom, top))
    tick, thickness = max(3, round(6 * unit)), max(1, round(0.6 * unit))
    for index in range(max(1, ceil(first)), floor(last) + 1):
        height = index * step
        row = round(camera.to_screen(0, datum + height / per_metre)[1])
        if overlap(covered, (camera.width - 6 * small.size, row - tick, camera.width, row + tick)):
            continue
        canvas.fill(camera.width - tick, row, camera.width, row + thickness, colour)
        long = step >= 500 and name == "m"
        words = f"{height / 1000:.8g} km" if long else f"{height:,.10g} {name}"
        baseline = row + small.cap_height / 2
        write(canvas, words, camera.width - 1.6 * tick, baseline, small, colour, align=1)
