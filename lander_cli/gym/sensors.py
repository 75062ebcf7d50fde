"""Sensor noise for episodes. It is a pilot's, but differs from one episode to the next."""

import numpy as np

from lander_cli.gym.cases import EpisodeCases
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Entry, Floats
from lander_cli.physics.lander.faults import Faults, errors_at, load_faults
from lander_cli.physics.lander.model import slot

_FAULT_SLOTS, _SEED = len(Faults._fields), Faults._fields.index("noise_seed")
_SIZES = [Faults._fields.index(f"{name}_noise") for name in ("position", "velocity", "angle")]


def sensed(cases: EpisodeCases) -> Floats:
    """Return the lanes' states as their sensors read them."""
    lanes = cases.lanes
    if cases.mission.faults is None or not lanes.faults[:, _SIZES].any():
        return lanes.states
    read = lanes.states.copy()
    faults = np.full((len(read), _FAULT_SLOTS), lanes.faults)
    faults[:, _SEED] = (faults[:, _SEED] + cases.numbers) % 2.0**32
    _add_noise(faults.ravel(), read)
    return read


@Entry
def _add_noise(table: Floats, read: Floats) -> None:
    for lane in range(len(read)):
        errors = errors_at(load_faults(table, lane * _FAULT_SLOTS, 1), int(read[lane, slot.frame]))
        read[lane, slot.x] += errors.x
        read[lane, slot.y] += errors.y
        read[lane, slot.altitude] += errors.y
        read[lane, slot.vx] += errors.vx
        read[lane, slot.vy] += errors.vy
        angle = wrap(read[lane, slot.angle] + errors.angle)
        read[lane, slot.angle] = angle
        read[lane, slot.sin], read[lane, slot.cos] = sincos(angle)
