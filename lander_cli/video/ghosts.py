"""What every painter says of the other flights that it draws beside the filmed one."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from lander_cli.flight.divergence import first_divergence
from lander_cli.flight.model import Flight
from lander_cli.text import number
from lander_cli.video.overlay.captions import Line
from lander_cli.video.painters import Look
from lander_cli.video.theme import Colour, Theme

FEW = 3  # ghosts; each has a colour of its own, and a note
_MOST_NAMED = 6


class Rival(NamedTuple):
    flight: Flight
    colour: Colour
    diverges_at: float | None  # the time from which it differs, if that is worth a mark
    note: str


def legend(rivals: Sequence[Rival], theme: Theme) -> list[Line]:
    lines = []
    for flight, colour, _, note in rivals[:_MOST_NAMED]:
        lines.append(Line(f"{flight.name}: {flight.outcome.replace('_', ' ').lower()}", colour))
        lines += [Line(note, colour, "note")] if len(rivals) <= FEW else []
    if len(rivals) > _MOST_NAMED:
        lines.append(Line(f"and {len(rivals) - _MOST_NAMED:,} more", theme.muted, "note"))
    return lines


def rivals_of(flight: Flight, look: Look) -> list[Rival]:
    """Describe each ghost. A flight that is still under way is not compared with them."""
    rivals = []
    for ghost, colour in zip(look.ghosts, cycle(look.theme.ghosts)):
        if look.live:
            diverges_at, note = None, f"after {number(ghost.duration, 's')}"
        elif divergence := first_divergence(ghost, flight):
            diverges_at, note = divergence.t, f"differs from {number(divergence.t, 's')}"
            if divergence.t <= flight.outline["t"][0]:
                diverges_at, note = None, "differs from the start"
        else:
            diverges_at, note = None, "identical"
        rivals.append(Rival(ghost, colour, diverges_at, note))
    return rivals
