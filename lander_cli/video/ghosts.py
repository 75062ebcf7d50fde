"""What every painter says of the other flights that it draws beside the filmed one."""

from itertools import cycle
from typing import NamedTuple

from lander_cli.flight.comparison import first_divergence
from lander_cli.flight.model import Flight
from lander_cli.text import number
from lander_cli.video import theme
from lander_cli.video.overlay.captions import Line
from lander_cli.video.painters import Look


class Rival(NamedTuple):
    flight: Flight
    colour: theme.Colour
    diverges_at: float | None  # the time from which it differs
    note: str

    def lines(self) -> list[Line]:
        outcome = self.flight.outcome.replace("_", " ").lower()
        name = Line(f"{self.flight.name}: {outcome}", self.colour)
        return [name, Line(self.note, self.colour, "note")]


def rivals_of(flight: Flight, look: Look) -> list[Rival]:
    """Describe each ghost. A flight that is still under way is not compared with them."""
    rivals = []
    for ghost, colour in zip(look.ghosts, cycle(theme.GHOSTS)):
        if look.live:
            diverges_at, note = None, f"after {number(ghost.duration, 's')}"
        elif divergence := first_divergence(ghost, flight):
            diverges_at, note = divergence.t, f"differs from {number(divergence.t, 's')}"
        else:
            diverges_at, note = None, "identical"
        rivals.append(Rival(ghost, colour, diverges_at, note))
    return rivals
