"""A contact sheet: pictures at even steps through a flight, in one grid."""

from dataclasses import replace

import numpy as np
from PIL import Image

from lander_cli.flight.model import Flight
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look, Moment, painter_for
from lander_cli.video.timeline import still


def contact_sheet(
    flight: Flight, look: Look, grid: tuple[int, int], start: float, end: float
) -> Image.Image:
    """Paint a sheet of `look.size` in all. A picture of the flight's end includes its verdict."""
    (columns, rows), (width, height) = grid, look.size
    gap = max(1, min(width // columns, height // rows) // 90)
    tile = (width - gap * (columns - 1)) // columns, (height - gap * (rows - 1)) // rows
    painter, canvas = painter_for(flight, replace(look, size=tile)), Canvas(tile)
    sheet, finish = Image.new("RGB", look.size, theme.RULE), still(flight, None)
    for index, t in enumerate(np.linspace(start, end, columns * rows).tolist()):
        painter.paint(canvas, finish if t == finish.t else Moment(t))
        row, column = divmod(index, columns)
        sheet.paste(canvas.picture(), (column * (tile[0] + gap), row * (tile[1] + gap)))
    return sheet
