"""Refuses flights and columns that cannot be drawn."""

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.flight.disk_frames import DiskFrames
from lander_cli.flight.model import Flight
from lander_cli.physics import kind_named

_LARGEST = 1e12


def check_drawable(*flights: Flight) -> None:
    """Refuse a state so large that a picture's arithmetic would overflow."""
    for flight in flights:
        rows = flight.outline if isinstance(flight.arrays, DiskFrames) else flight.arrays
        drawn = [column.name for column in kind_named(flight.mission.kind).columns]
        for name in (c.name for c in flight.columns if c.declared and c.name in drawn):
            if (size := np.fmax.reduce(np.abs(rows[name]))) > _LARGEST:
                raise LanderError(
                    f"cannot be drawn, since its {name} reaches {size:.3g}",
                    f"flight {flight.name}",
                    f"Pictures take values up to {_LARGEST:g}; `lander export` takes any.",
                )


def check_one_value(flight: Flight, name: str, option: str) -> None:
    """Refuse a column that the flight lacks, or that has several values in a frame."""
    if not flight.column(name).shared and flight.kind.several_rows:
        shared = ", ".join(column.name for column in flight.columns if column.shared)
        raise LanderError(f"{quoted(name)} differs from body to body", option, f"Choose {shared}.")
