"""All that every painter lays over its scene: the words in the corner, the card and the panel."""

from collections.abc import Sequence

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import Rival, legend
from lander_cli.video.overlay.captions import Corner, Line, pace_words
from lander_cli.video.overlay.card import Area, Card
from lander_cli.video.overlay.panel import Reading, has_room, panel_for
from lander_cli.video.painters import Look, Moment
from lander_cli.video.readouts import readouts

_NOWHERE = (0, 0, 0, 0)


class Hud:
    def __init__(
        self, look: Look, readings: Sequence[Reading], rivals: Sequence[Rival], choose: bool = True
    ) -> None:
        """`readings` are those of any one moment. If `choose`, the theme picks among them."""
        self._names = look.theme.instruments if choose else None
        self._look, self._legible = look, has_room(look.size)
        self._legend = legend(rivals, look.theme)
        self.shown = look.hud and self._legible
        self._panel = None
        if self.shown and (count := len(self._chosen(readings)) + len(look.readouts)):
            below, tight = look.margins[1], bool(look.peers)
            self._panel = panel_for(look.size, look.unit, count, look.theme, below, tight)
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
        status: Sequence[Line],
        debug: Sequence[Line],
    ) -> None:
        """Paint the overlay. A title and the debug view's lines show even if the rest is hidden."""
        look = self._look
        lines: list[Line] = []
        corner = Corner(canvas, look, self.covered(moment))
        if self._legible and look.title is not None:
            corner.title(look.title, whole=True)
        elif self.shown:
            corner.title(self._flight.name)
        if self.shown:
            lines += status
            if not 0.95 < moment.speed < 1.05:
                lines.append(Line(pace_words(moment.speed), look.theme.muted))
            lines += self._legend
        for line in (*lines, *debug) if self._legible else ():
            corner.write(line)
        if card := self._card_at(moment):
            card.paint(canvas, moment.verdict)
        if self._panel:
            columns = readouts(self._flight, look.readouts, moment.t, look.units)
            self._panel.paint(canvas, [*self._chosen(readings), *columns])

    def _chosen(self, readings: Sequence[Reading]) -> Sequence[Reading]:
        """Return those that the theme names, in its order; or all, if it names another kind's."""
        if self._names is None:
            return readings
        by_name = {each.name or each.label.lower(): each for each in readings}
        chosen = [by_name[name] for name in self._names if name in by_name]
        return readings if self._names and not chosen else chosen

    def _card_at(self, moment: Moment) -> Card | None:
        if not (self.shown and moment.verdict):
            return None
        if self._card is None:
            title = Corner.title_area(self._look)
            self._card = Card(self._flight, self.view, self._look, (self._keep_clear, title))
        return self._card
