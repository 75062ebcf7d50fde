"""A contact sheet: pictures at even steps through a flight, in one grid."""

from dataclasses import replace

import numpy as np
from PIL import Image

from lander_cli.video.canvas import Canvas
from lander_cli.video.cast import Cast
from lander_cli.video.options import VideoOptions
from lander_cli.video.painters import Look, Moment
from lander_cli.video.timeline import clip_of, still

_JUST_AFTER = 0.15  # seconds


def contact_sheet(
    cast: Cast, look: Look, grid: tuple[int, int], options: VideoOptions
) -> Image.Image:
    """Paint a sheet of `look.size` in all. A picture of the flight's end includes its verdict."""
    (columns, rows), (width, height) = grid, look.size
    gap = max(1, min(width // columns, height // rows) // 90)
    tile = (width - gap * (columns - 1)) // columns, (height - gap * (rows - 1)) // rows
    film, canvas = cast.film(replace(look, size=tile), options.caption), Canvas(tile)
    sheet, finish = Image.new("RGB", look.size, look.theme.rule), still(cast.extent, None)
    if look.projector:  # a game may have gone on to its menu by then
        finish = finish._replace(after=_JUST_AFTER)
    start, end = clip_of(cast.extent, options)
    for index, t in enumerate(np.linspace(start, end, columns * rows).tolist()):
        film.paint(canvas, finish if t == finish.t else Moment(t))
        row, column = divmod(index, columns)
        sheet.paste(canvas.picture(), (column * (tile[0] + gap), row * (tile[1] + gap)))
    return sheet
