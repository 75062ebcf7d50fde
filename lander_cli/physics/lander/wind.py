"""The wind: a steady speed, and gusts that depend on the seed and the time alone.

A normal draw is made for every `GUST_SECONDS`. Between two draws a and b the gust is
a cos φ + b sin φ, with φ running from 0 to 90°, so its deviation is the same at every instant.
"""

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Entry, Floats, floor, inlined, kernel
from lander_cli.numerics.random import Stream, normal
from lander_cli.physics.fleet import table_of
from lander_cli.physics.lander.model import Gust, Model, load_gust, model_of, slot, store_gust
from lander_cli.physics.lander.settings import LanderMission

GUST_SECONDS = 2.0


def start_gusts(mission: LanderMission, states: Floats) -> None:
    """Make the first two draws of each state, and add the first to its wind."""
    model = model_of(mission)
    keys = table_of((model.gust_key_low, model.gust_key_high, model.gust_seed), len(states))
    _draw_first(keys, states)
    states[:, slot.wind] += states[:, slot.gust_from] * np.asarray(mission.physics.gusts)


@Entry
def _draw_first(keys: Floats, states: Floats) -> None:
    for at in range(len(states)):
        key, case = Stream(int(keys[at, 0]), int(keys[at, 1])), int(keys[at, 2])
        states[at, slot.gust_from] = normal(key, 0, case)
        states[at, slot.gust_to] = normal(key, 1, case)


@kernel
def update_wind(model: Model, state: Floats, at: int, stride: int) -> None:
    """Set the wind of a state, whose slots lie `stride` apart, to that of its frame."""
    gust, frame = load_gust(state, at, stride), state[at + slot.frame * stride]
    number = gust_number(model, frame)
    if number != gust.gust_number:
        key = Stream(int(model.gust_key_low), int(model.gust_key_high))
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
