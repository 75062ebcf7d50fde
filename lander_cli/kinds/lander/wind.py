"""The wind: a steady speed, and gusts that depend on the seed and the time alone.

A normal draw is made for every `GUST_SECONDS`. Between two draws a and b the gust is
a cos φ + b sin φ, with φ running from 0 to 90°, so its deviation is the same at every instant.
"""

from typing import Any

import numpy as np

from lander_cli.kinds.lander.model import Gust, Model, load_gust, slot, store_gust
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats, floor, inlined, kernel
from lander_cli.numerics.random import Stream, draws, normal, stream

GUST_SECONDS = 2.0


def gust_key(mission: LanderMission) -> Stream:
    return Stream(0, 0) if mission.physics.gusts is None else stream(mission.seed, "gusts")


def start_gusts(mission: LanderMission, states: Floats) -> None:
    """Make the first two draws of each state, and add the first to its wind."""
    cases: Any = np.broadcast_to(mission.physics.gust_seed, len(states))
    for index, at in enumerate((slot.gust_from, slot.gust_to)):
        states[:, at] = draws(gust_key(mission), index, cases.astype(np.int64), bell=True)
    states[:, slot.wind] += states[:, slot.gust_from] * np.asarray(mission.physics.gusts)


@kernel
def update_wind(model: Model, key: Stream, state: Floats, at: int, stride: int) -> None:
    """Set the wind of a state, whose slots lie `stride` apart, to that of its frame."""
    gust, frame = load_gust(state, at, stride), state[at + slot.frame * stride]
    number = gust_number(model, frame)
    if number != gust.gust_number:
        index, case = int(number), int(model.gust_seed)
        first = gust.gust_to if number == gust.gust_number + 1.0 else normal(key, index, case)
        gust = Gust(number, first, normal(key, index + 1, case))
        store_gust(gust, state, at, stride)
    state[at + slot.wind * stride] = wind_at(model, gust, frame)


@inlined
def gust_number(model: Model, frame: float) -> float:
    """Return the number of the last draw at or before this frame."""
    return floor(frame / (GUST_SECONDS * model.rate))


@inlined
def wind_at(model: Model, gust: Gust, frame: float) -> float:
    sin, cos = sincos(90.0 * (frame / (GUST_SECONDS * model.rate) - gust.gust_number))
    return model.steady_wind + (gust.gust_from * cos + gust.gust_to * sin) * model.gusts
