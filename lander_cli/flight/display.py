"""Results as a notebook shows them: small HTML tables, in which users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from lander_cli.model.schema import Frames
from lander_cli.text import printable

_PATH_POINTS, _WIDTH, _HEIGHT = 300, 320, 120


def html_card(title: str, rows: Iterable[Sequence[object]], picture: str = "") -> str:
    cell = '<td style="text-align: left">'
    lines = ("<tr>" + "".join(cell + escape(printable(text)) for text in row) for row in rows)
    heading = f"<strong>{escape(printable(title))}</strong><br>"
    return f"<div>{heading}{picture}<table>{''.join(lines)}</table></div>"


def path_sketch(rows: Frames) -> str:
    """Return the path as an SVG line, to scale."""
    every = len(rows["x"]) // _PATH_POINTS + 1
    xs, ys = ([*rows[axis][::every].tolist(), float(rows[axis][-1])] for axis in "xy")
    left, top = min(xs), max(ys)
    scale = 1.0 / max((max(xs) - left) / _WIDTH, (top - min(ys)) / _HEIGHT, 1e-9)
    points = [
        f"{(x - left) * scale:.1f},{(top - y) * scale:.1f}" for x, y in zip(xs, ys, strict=True)
    ]
    end = points[-1].split(",")
    return (
        f'<svg viewBox="-5 -5 {_WIDTH + 10} {_HEIGHT + 10}" width="{_WIDTH}" role="img">'
        f'<polyline points="{" ".join(points)}" fill="none" stroke="#0072b2" stroke-width="2"/>'
        f'<circle cx="{end[0]}" cy="{end[1]}" r="4" fill="#0072b2"/></svg>'
    )
