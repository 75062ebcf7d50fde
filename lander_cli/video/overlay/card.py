"""The closing card: the outcome, and each limit beside its value."""

from typing import NamedTuple

from PIL import Image, ImageDraw

from lander_cli.flight.model import Flight
from lander_cli.kinds.verdict import Check
from lander_cli.text import number
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.panel import UNKNOWN
from lander_cli.video.typeface import Face, face, fitted, width_of, write

Area = tuple[float, float, float, float]  # left, top, right and bottom


class Row(NamedTuple):
    name: str
    value: str
    limit: str
    passed: bool | None


def card_rows(flight: Flight) -> list[Row]:
    """Return the reasons that are no limit, such as a hull strike, and then the limits."""
    limits = {check.name for check in flight.checks}
    reasons = [name for name in flight.reasons if name not in limits]
    others = [
        Row(_words(name), "hit" * (name in ("hull", "obstacle")), "", False) for name in reasons
    ]
    return others + [_row(check) for check in flight.checks]


def _row(check: Check) -> Row:
    value = UNKNOWN if check.value is None else number(check.value, check.unit)
    if isinstance(check.limit, bool):
        return Row(_words(check.name), value, "required", check.passed)
    bound = "at least" if check.name.startswith("min_") else "under"
    return Row(
        _words(check.name), value, f"{bound} {number(check.limit, check.unit)}", check.passed
    )


def _words(key: str) -> str:
    name = key.removeprefix("max_").removeprefix("min_").replace("require_", "on_")
    return fitted(name.replace("_", " ").capitalize(), Face(10), 200)  # it may be an engine's text


class Card:
    def __init__(
        self, flight: Flight, view: tuple[int, int], unit: float, keep_clear: Area
    ) -> None:
        """Draw the card, and place it where it hides least of `keep_clear`."""
        art, margin = _draw(flight, unit), max(3, round(14 * unit))
        shrink = min((view[0] - 2 * margin) / art.width, (view[1] - 2 * margin) / art.height)
        if shrink < 1:
            size = round(art.width * shrink), round(art.height * shrink)
            art = art.resize(size, Image.Resampling.HAMMING)
        right, bottom = view[0] - art.width - margin, view[1] - art.height - margin
        places = [(x, y) for y in (margin, bottom) for x in ((right + margin) // 2, right, margin)]
        areas = [(x, y, x + art.width, y + art.height) for x, y in places]
        self.area = min(areas, key=lambda area: overlap(area, keep_clear))
        self._art = art

    def paint(self, canvas: Canvas, opacity: float) -> None:
        canvas.overlay(self._art, *self.area[:2], opacity)


def overlap(first: Area, second: Area) -> float:
    across = min(first[2], second[2]) - max(first[0], second[0])
    down = min(first[3], second[3]) - max(first[1], second[1])
    return max(across, 0) * max(down, 0)


def _draw(flight: Flight, unit: float) -> Image.Image:
    rows, body, heading = card_rows(flight), face(10, unit), face(24, unit, bold=True)
    small, pad = face(9, unit), max(5, round(13 * unit))
    pitch = body.size + max(2, round(5 * unit))
    outcome, note = flight.outcome.replace("_", " "), f"after {number(flight.duration, 's')}"
    if flight.mission.expect != type(flight.mission).model_fields["expect"].default:
        note += ", as expected" if flight.outcome == flight.mission.expect else ", unexpected"
    names = max((width_of(row.name, body) for row in rows), default=0)
    values = max((width_of(row.value, body) for row in rows), default=0)
    limits = max((width_of(row.limit, body) for row in rows), default=0)
    width = 2 * pad + max(
        pitch + names + values + limits + 2 * body.size + pad,
        width_of(outcome, heading) + pad + width_of(note, small),
    )
    head = 2 * pad + heading.cap_height
    canvas = Canvas((width, head + (len(rows) * pitch + pad if rows else 0)))
    canvas.fill(0, 0, *canvas.size, theme.PANEL)

    # A crash is red even where the mission expects it.
    colour = theme.BAD if flight.reasons else theme.verdict_colour(flight.passed)
    canvas.fill(0, 0, width, max(3, round(3 * unit)), colour)
    baseline = head - pad + round(unit)
    write(canvas, outcome, pad, baseline, heading, colour)
    write(canvas, fitted(note, small, width), width - pad, baseline, small, theme.MUTED, align=1)
    canvas.fill(pad, head, width - pad, head + max(1, round(0.6 * unit)), theme.RULE)
    for index, row in enumerate(rows):
        baseline = head + (index + 1) * pitch + round(2 * unit)
        colour = theme.BAD if row.passed is False else theme.INK
        _draw_mark(canvas, pad, baseline, body, row.passed)
        write(canvas, row.name, pad + pitch, baseline, body, colour)
        write(canvas, row.value, width - pad - limits - body.size, baseline, body, colour, align=1)
        write(canvas, row.limit, width - pad - limits, baseline, body, theme.MUTED)
    return _framed(canvas.picture(), unit)


def _draw_mark(canvas: Canvas, left: int, baseline: int, body: Face, passed: bool | None) -> None:
    """Draw a tick, a cross or a dash, so that the card does not rely on colour."""
    strokes = {
        True: [(0, 0.5, 0.35, 0.1), (0.35, 0.1, 1, 0.9)],
        False: [(0.1, 0.1, 0.9, 0.9), (0.1, 0.9, 0.9, 0.1)],
        None: [(0.1, 0.5, 0.9, 0.5)],
    }[passed]
    size = body.cap_height
    for u0, v0, u1, v1 in strokes:
        xs, ys = (left + u0 * size, left + u1 * size), (baseline - v0 * size, baseline - v1 * size)
        canvas.line(xs, ys, size / 4.5, theme.verdict_colour(passed))


def _framed(picture: Image.Image, unit: float) -> Image.Image:
    """Add round corners and a thin border. Both are drawn three times too large, to be smooth."""
    shape, border = (Image.new("L", (3 * picture.width, 3 * picture.height)) for _ in range(2))
    box, radius = (0, 0, shape.width - 1, shape.height - 1), 15 * unit
    ImageDraw.Draw(shape).rounded_rectangle(box, radius, 255)
    ImageDraw.Draw(border).rounded_rectangle(box, radius, None, 255, 3 * max(1, round(0.6 * unit)))
    picture.paste(theme.RULE, mask=border.reduce(3))
    picture.putalpha(shape.reduce(3))
    return picture.convert("RGBa")
