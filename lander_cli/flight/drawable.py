"""A state may be any finite number, but a picture's arithmetic would overflow."""

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.flight.record import Flight
from lander_cli.flight.reel import Reel

_LARGEST = 1e12


def check_drawable(*flights: Flight) -> None:
    for flight in flights:
        rows = flight.outline if isinstance(flight.arrays, Reel) else flight.arrays
        for name, values in rows.items():
            if (size := np.fmax.reduce(np.abs(values))) > _LARGEST:
                raise LanderError(
                    f"cannot be drawn, since its {name} reaches {size:.3g}",
                    f"flight {flight.name}",
                    f"Pictures take values up to {_LARGEST:g}; `lander export` takes any.",
                )
