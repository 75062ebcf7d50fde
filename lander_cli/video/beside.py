"""`--beside`: several flights in views of their own, on one clock and at one scale."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, sqrt

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.video.canvas import Canvas
from lander_cli.video.options import OUTRO, SMALLEST
from lander_cli.video.overlay.subtitles import Banner, Subtitles
from lander_cli.video.painters import Look, Moment, painter_for
from lander_cli.video.theme import unit_for
from lander_cli.video.timeline import card_opacity

MAX_VIEWS = 4
_LARGEST_MARKS = 1.3  # a view's words shrink less than the view does


class Beside:
    """The title has a band above the views, and the captions have one below."""

    def __init__(
        self, flights: Sequence[Flight], delays: Sequence[float], look: Look, subtitles: Subtitles
    ) -> None:
        """Each flight starts after its delay."""
        (width, height), count = look.size, len(flights)
        self._theme, self._subtitles = look.theme, subtitles
        self._title, self._top = Banner(look.title or "", look, 14, bold=True), look.margins[0]
        top = self._top + self._title.height
        self._bottom = height - look.margins[1] - subtitles.height
        columns = 1 if height > width else 2 if count == MAX_VIEWS else count
        rows, gap = ceil(count / columns), max(1, round(1.5 * look.unit))
        size = (width + gap) // columns - gap, (self._bottom - top + gap) // rows - gap
        if size[0] < SMALLEST[0] or size[1] < SMALLEST[1]:
            raise LanderError(f"has no room for {count} views", "--size", "Raise it.")
        self._area, self._canvas = (0, top, width, self._bottom), Canvas(size)
        marks = min(sqrt(look.unit / unit_for(size)), _LARGEST_MARKS)
        view = replace(look, size=size, marks=marks, title=None, peers=tuple(flights))
        self._views = [
            (
                painter_for(flight, view),
                delays[index],
                float(flight.outline["t"][-1]),
                (index % columns * (size[0] + gap), top + index // columns * (size[1] + gap)),
            )
            for index, flight in enumerate(flights)
        ]

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        canvas.fill(0, 0, *canvas.size, self._theme.panel)
        canvas.fill(*self._area, self._theme.rule)
        for painter, delay, end, corner in self._views:
            own = moment._replace(t=max(moment.t - delay, 0.0))
            if own.t > end:  # this flight has its outro while the others go on
                after = own.t - end + moment.after
                verdict = max(moment.verdict, card_opacity(after, OUTRO))
                own = moment._replace(t=end, after=after, verdict=verdict)
            painter.paint(self._canvas, own)
            canvas.image.paste(self._canvas.image, corner)
        self._title.paint(canvas, self._top)
        if banner := self._subtitles.at(moment.t):
            banner.paint(canvas, self._bottom + (self._subtitles.height - banner.height) // 2)
