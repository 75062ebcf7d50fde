"""All that every painter lays over its scene: the words in the corner, the card and the panel."""

from collections.abc import Sequence

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import Rival
from lander_cli.video.overlay.captions import Corner, Line, pace_words
from lander_cli.video.overlay.card import Area, Card
from lander_cli.video.overlay.panel import Reading, has_room, panel_for
from lander_cli.video.painters import Look, Moment
from lander_cli.video.readouts import readouts

_NOWHERE = (0, 0, 0, 0)


class Hud:
    def __init__(self, look: Look, readings: int, rivals: Sequence[Rival]) -> None:
        self._unit, self._legible = look.unit, has_room(look.size)
        self._legend = [line for rival in rivals for line in rival.lines()]
        self.shown = look.hud and self._legible
        self._readouts, count = look.readouts, readings + len(look.readouts)
        self._panel = panel_for(look.size, look.unit, count) if self.shown else None
        if look.readouts and not (self._panel and self._panel.height < 0.6 * look.size[1]):
            raise LanderError("does not fit in this picture", "--readout", "Raise --size.")
        # What is left for the scene, above the panel.
        self.view = look.size[0], look.size[1] - (self._panel.height if self._panel else 0)

    def show(self, flight: Flight, keep_clear: Area) -> None:
        """Show this flight. The closing card will hide as little of `keep_clear` as it can."""
        self._flight, self._keep_clear = flight, keep_clear
        self._card: Card | None = None

    def covered(self, moment: Moment) -> Area:
        """Return the area that the closing card hides."""
        card = self._card_at(moment)
        return card.area if card else _NOWHERE

    def paint(
        self,
        canvas: Canvas,
        moment: Moment,
        readings: Sequence[Reading],
        state: Line | None,
        debug: Sequence[Line],
    ) -> None:
        """Paint the overlay. The debug view's lines are written even if the rest is hidden."""
        corner, lines = Corner(canvas, self._unit, self.covered(moment)), []
        if self.shown:
            corner.title(self._flight.name)
            lines += [state] if state else []
            if not 0.95 < moment.speed < 1.05:
                lines.append(Line(pace_words(moment.speed), theme.MUTED))
            lines += self._legend
        for line in (*lines, *debug) if self._legible else ():
            corner.write(line)
        if card := self._card_at(moment):
            card.paint(canvas, moment.verdict)
        if self._panel:
            self._panel.paint(
                canvas, [*readings, *readouts(self._flight, self._readouts, moment.t)]
            )

    def _card_at(self, moment: Moment) -> Card | None:
        if not (self.shown and moment.verdict):
            return None
        self._card = self._card or Card(self._flight, self.view, self._unit, self._keep_clear)
        return self._card
