"""The closing card: the outcome, each limit beside its value, each rule, and the score."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from PIL import Image, ImageDraw

from lander_cli.flight.model import Flight
from lander_cli.model.verdict import Check, RuleCheck
from lander_cli.text import number, printable
from lander_cli.video.canvas import Canvas
from lander_cli.video.outcomes import breaks_a_rule, succeeded, success_of
from lander_cli.video.overlay.panel import UNKNOWN
from lander_cli.video.painters import Look
from lander_cli.video.theme import Theme
from lander_cli.video.typeface import Face, fitted, width_of, write
from lander_cli.video.units import converted

Area = tuple[float, float, float, float]  # left, top, right and bottom
_MOST_ROWS = 12
_SIZES = 1.0, 0.87, 0.75
_ROUNDING = 1e-9  # a smaller value is shown as 0
_CHECK_OF = {"tipped": "overturn", "bottomed": "stroke"}  # reasons that a check already shows


class Row(NamedTuple):
    name: str
    value: str
    limit: str
    passed: bool | None


def card_rows(flight: Flight, system: str = "metric") -> list[Row]:
    """Return the reasons that are no limit, such as a hull strike, and then the limits."""
    limits = {check.name for check in flight.checks}
    reasons = [name for name in flight.reasons if _CHECK_OF.get(name, name) not in limits]
    others = [
        # An engine gives a reason for a success too.
        Row(_words(name), "hit" * (name in ("hull", "obstacle")), "", succeeded(flight))
        for name in reasons
    ]
    # On an engine, a limit that is not enforced only measures.
    judged = [c in flight.rules or not flight.mission.for_engine for c in flight.checks]
    checks = (
        c if j else replace(c, passed=None) for c, j in zip(flight.checks, judged, strict=True)
    )
    return others + [_row(check, system) for check in checks]


def _row(check: Check, system: str) -> Row:
    def said(value: object) -> str:
        if isinstance(value, float):
            value *= abs(value) > _ROUNDING
            return number(*converted(value, check.unit, system))
        return UNKNOWN if value is None else number(value, check.unit)

    if isinstance(check, RuleCheck):
        when = "" if check.t is None else f", worst at {number(check.t, 's')}"
        found = {True: "kept", False: f"broken{when}", None: "not judged"}[check.passed]
        return Row(printable(check.name), found, check.limit, check.passed)
    name, value, limit = _words(check.name), said(check.value), check.limit
    if isinstance(limit, bool):
        return Row(name, value, "required", check.passed)
    if check.name == "overturn":
        words = (f"{value} to spare", "") if check.passed is not False else ("tipped over", "")
        return Row("Stability", *words, check.passed)
    if check.name == "stroke" and check.passed is False:
        return Row(name, value, "bottomed out", False)
    bound = "at least" if check.name.startswith("min_") else "under"
    return Row(name, value, f"{bound} {said(limit)}", check.passed)


def _words(key: str) -> str:
    name = key.removeprefix("max_").removeprefix("min_").replace("require_", "on_")
    return printable(name.replace("_", " ").capitalize())  # it may be an engine's text


def _shortlist(rows: list[Row]) -> list[Row]:
    """Return as many rows as the card has room for, the broken limits before any other."""
    if len(rows) <= _MOST_ROWS:
        return rows
    ranked = sorted(rows, key=lambda row: (row.passed is not False, row.passed is True))
    rest = ranked[_MOST_ROWS - 1 :]
    return [*ranked[: _MOST_ROWS - 1], Row(f"and {len(rest):,} more", "", "", rest[0].passed)]


class Card:
    def __init__(
        self, flight: Flight, view: tuple[int, int], look: Look, keep_clear: Sequence[Area]
    ) -> None:
        """Draw the card at the largest size that hides least of `keep_clear`.

        One of several views has little room, so its card may show only what was broken.
        """
        rows = card_rows(flight, look.units)
        choices = [(rows, size) for size in _SIZES]
        if look.peers:
            broken = [row for row in rows if row.passed is False]
            choices = [*choices[:2], *((broken, size) for size in _SIZES)]
        least = inf
        for shown, size in choices:
            art = _draw(flight, shown, replace(look, marks=size * look.marks))
            art, area = _placed(art, view, look, keep_clear)
            if (hidden := _hidden(area, keep_clear)) < least:
                self._art, self.area, least = art, area, hidden
            if not hidden:
                break

    def paint(self, canvas: Canvas, opacity: float) -> None:
        canvas.overlay(self._art, round(self.area[0]), round(self.area[1]), opacity)


def _hidden(area: Area, keep_clear: Sequence[Area]) -> float:
    return sum(overlap(area, each) for each in keep_clear)


def _placed(
    art: Image.Image, view: tuple[int, int], look: Look, keep_clear: Sequence[Area]
) -> tuple[Image.Image, Area]:
    """Return the card, shrunk if it must be to fit in the view, and its best place there."""
    margin = max(3, round(14 * look.unit))
    top = margin + look.margins[0]
    shrink = min((view[0] - 2 * margin) / art.width, (view[1] - margin - top) / art.height)
    if shrink < 1:
        size = round(art.width * shrink), round(art.height * shrink)
        art = art.resize(size, Image.Resampling.HAMMING)
    right, bottom = view[0] - art.width - margin, view[1] - art.height - margin
    # In a narrow view, the card goes under the words in the corner.
    lower = min(top + round(64 * look.unit), bottom)
    tops = (lower, top, bottom) if right < 200 * look.unit else (top, lower, bottom)
    places = [(x, y) for y in tops for x in ((right + margin) // 2, right, margin)]
    areas = [(x, y, x + art.width, y + art.height) for x, y in places]
    return art, min(areas, key=lambda area: _hidden(area, keep_clear))


def overlap(first: Area, second: Area) -> float:
    across = min(first[2], second[2]) - max(first[0], second[0])
    down = min(first[3], second[3]) - max(first[1], second[1])
    return max(across, 0) * max(down, 0)


def _draw(flight: Flight, rows: list[Row], look: Look) -> Image.Image:
    unit, theme, body, heading = look.unit, look.theme, look.face(10), look.face(24, bold=True)
    rows = [
        Row._make([*(fitted(text, body, 16 * body.size) for text in row[:3]), row.passed])
        for row in _shortlist(rows)
    ]
    small, large, pad = look.face(9), look.face(13, bold=True), max(5, round(13 * unit))
    pitch = body.size + max(2, round(5 * unit))
    outcome = fitted(flight.outcome.replace("_", " "), heading, 12 * heading.size)
    note = f"after {number(flight.duration, 's')}"
    played = flight.origin.source == "game"  # and it expects whatever outcome it had
    if flight.mission.expect != success_of(flight) and not played:
        note += ", as expected" if flight.outcome == flight.mission.expect else ", unexpected"
    if breaks_a_rule(flight):
        note += ", with a broken rule"
    score = "" if flight.mission.score is None else f"SCORE {_score(flight.score)}"
    names = max((width_of(row.name, body) for row in rows), default=0)
    values = max((width_of(row.value, body) for row in rows), default=0)
    limits = max((width_of(row.limit, body) for row in rows), default=0)
    width = 2 * pad + max(
        pitch + names + values + limits + 2 * body.size + pad,
        width_of(outcome, heading) + pad + width_of(note, small),
        width_of(score, large),
    )
    head = 2 * pad + heading.cap_height
    foot = head + (len(rows) * pitch + pad if rows else 0)
    canvas = Canvas((width, foot + (large.cap_height + 3 * pad // 2 if score else 0)))
    canvas.fill(0, 0, *canvas.size, theme.panel)

    # A crash is red even where the mission expects it.
    failed = (flight.reasons or played) and not succeeded(flight)
    colour = theme.verdict(
        (None if flight.outcome == "STOPPED" and played else False) if failed else flight.passed
    )
    canvas.fill(0, 0, width, max(3, round(3 * unit)), colour)
    baseline = head - pad + round(unit)
    write(canvas, outcome, pad, baseline, heading, colour)
    write(canvas, fitted(note, small, width), width - pad, baseline, small, theme.muted, align=1)
    canvas.fill(pad, head, width - pad, head + max(1, round(0.6 * unit)), theme.rule)
    for index, row in enumerate(rows):
        baseline = head + (index + 1) * pitch + round(2 * unit)
        colour = theme.bad if row.passed is False else theme.ink
        _draw_mark(canvas, pad, baseline, body, row.passed, theme)
        write(canvas, row.name, pad + pitch, baseline, body, colour)
        write(canvas, row.value, width - pad - limits - body.size, baseline, body, colour, align=1)
        write(canvas, row.limit, width - pad - limits, baseline, body, theme.muted)
    if score:
        canvas.fill(pad, foot, width - pad, foot + max(1, round(0.6 * unit)), theme.rule)
        write(canvas, score, pad, canvas.height - 3 * pad // 4, large, theme.ink)
    return _framed(canvas.picture(), unit, theme)


def _score(score: float | None) -> str:
    return UNKNOWN if score is None else number(score)


def _draw_mark(
    canvas: Canvas, left: int, baseline: int, body: Face, passed: bool | None, theme: Theme
) -> None:
    """Draw a tick, a cross or a dash, so that the card does not rely on colour."""
    strokes = {
        True: [(0, 0.5, 0.35, 0.1), (0.35, 0.1, 1, 0.9)],
        False: [(0.1, 0.1, 0.9, 0.9), (0.1, 0.9, 0.9, 0.1)],
        None: [(0.1, 0.5, 0.9, 0.5)],
    }[passed]
    size = body.cap_height
    for u0, v0, u1, v1 in strokes:
        xs, ys = (left + u0 * size, left + u1 * size), (baseline - v0 * size, baseline - v1 * size)
        canvas.line(xs, ys, size / 4.5, theme.verdict(passed))


def _framed(picture: Image.Image, unit: float, theme: Theme) -> Image.Image:
    """Add round corners and a thin border. Both are drawn three times too large, to be smooth."""
    shape, border = (Image.new("L", (3 * picture.width, 3 * picture.height)) for _ in range(2))
    box, radius = (0, 0, shape.width - 1, shape.height - 1), 15 * unit
    ImageDraw.Draw(shape).rounded_rectangle(box, radius, 255)
    ImageDraw.Draw(border).rounded_rectangle(box, radius, None, 255, 3 * max(1, round(0.6 * unit)))
    picture.paste(theme.rule, mask=border.reduce(3))
    picture.putalpha(shape.reduce(3))
    return picture.convert("RGBa")
