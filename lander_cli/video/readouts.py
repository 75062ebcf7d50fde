"""`render --readout`: any column of a flight as one more instrument."""

from collections.abc import Sequence
from math import isnan

from lander_cli.flight.model import Flight
from lander_cli.video.overlay.panel import UNKNOWN, Reading, figures
from lander_cli.video.units import converted

MAX_READOUTS = 8
_DIGITS = 6


def readouts(flight: Flight, names: Sequence[str], t: float, system: str) -> list[Reading]:
    """Return each column's value in the latest stored frame at time `t`."""
    row = max(int(flight.outline["t"].searchsorted(t + 1e-9, side="right")) - 1, 0)
    found = []
    for name in names:
        column, value = flight.column(name), flight.outline[name][row].item()
        if column.labels:
            text, unit = column.labels[value], column.unit
        else:
            value, unit = converted(value, column.unit, system)
            text = UNKNOWN if isnan(value) else f"{value + 0.0:.{_DIGITS}g}".replace("e+", "e")
        if column.unit == "°/s" and name == "spin":  # an instrument like the tilt
            found.append(Reading("SPIN", "SPIN", figures(value), unit))
        else:
            found.append(Reading(name, name, text, unit))
    return found
