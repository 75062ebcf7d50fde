"""A frame of free flight for up to LANES of Gymnasium's craft at once, in vector lanes.

The loops call the same functions as `lunar_frame`, so the bits are the same. They change no state:
`free_frame` takes a lane's result, unless the ground turns out to have a part in that frame.
"""

from typing import Any, NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.slots import accessors
from lander_cli.physics.lander.drive import faultless
from lander_cli.physics.lander.lunarlander.flight import (
    Disturbance,
    fly,
    is_windy,
    scatter_at,
    turned,
    wind_at,
)
from lander_cli.physics.lander.model import (
    Craft,
    Features,
    Model,
    load_craft,
    slot,
)

LANES = 64
USUAL = Features(inertia=True, strafe=True, legs=True, springs=True)
OWN_KEYS = ("physics.gravity", "lunarlander.wind_power", "lunarlander.turbulence_power")


class _Own(NamedTuple):
    """What a lane has for itself, besides its craft."""

    gravity: float
    wind_power: float
    turbulence_power: float
    episode: float
    frame: float
    blown: float
    throttle: float
    turn: float
    strafe: float


_load_craft, _store_craft = accessors(Craft)
_load_chance, _store_chance = accessors(Disturbance)
_load_own, _store_own = accessors(_Own)
_GRAVITY, _WIND = Model._fields.index("gravity"), Model._fields.index("wind_power")
_AFTER_GRAVITY, _AFTER_EPISODE = _GRAVITY + 1, _WIND + 3
assert Model._fields[_WIND:_AFTER_EPISODE] == _Own._fields[1:4]
_CHANCE = len(Craft._fields) * LANES
_OWN = _CHANCE + len(Disturbance._fields) * LANES


def empty_cells() -> Floats:
    return np.zeros(_OWN + len(_Own._fields) * LANES)


@inlined
def fill_lane(model: Model, state: Floats, cells: Floats, lane: int) -> None:
    """Put a flight into a lane, with the controls in its state."""
    weather = model.gravity, model.wind_power, model.turbulence_power, model.episode
    controls = state[slot.throttle], state[slot.turn], state[slot.strafe]
    _store_own(
        _Own(*weather, state[slot.frame], state[slot.blown], *controls), cells, _OWN + lane, LANES
    )
    _store_craft(load_craft(state, 0, 1), cells, lane, LANES)


@inlined
def result_in(cells: Floats, lane: int) -> Craft:
    return _load_craft(cells, lane, LANES)


@kernel
def fly_lanes(shared: Model, turning: float, cells: Floats, count: int) -> None:
    """Work out the first lanes, whose models must be this one but for OWN_KEYS and the episode.

    That has the USUAL features and one substep, and there are no faults.
    """
    prefer_wide_vectors()
    windy, count = 0, count if count < LANES else LANES
    for lane in range(count):
        own = _load_own(cells, _OWN + lane, LANES)
        scatter = scatter_at(_model_of(shared, own), own.frame)
        _store_chance(Disturbance(*scatter, 0.0, 0.0), cells, _CHANCE + lane, LANES)
        windy += is_windy(_model_of(shared, own))
    for lane in range(count if windy else 0):
        own, calm = _load_own(cells, _OWN + lane, LANES), _load_chance(cells, _CHANCE + lane, LANES)
        wind = (
            wind_at(_model_of(shared, own), own.blown)
            if is_windy(_model_of(shared, own))
            else (0.0, 0.0)
        )
        _store_chance(Disturbance(*calm[:2], *wind), cells, _CHANCE + lane, LANES)
    for lane in range(count):
        own, chance = (
            _load_own(cells, _OWN + lane, LANES),
            _load_chance(cells, _CHANCE + lane, LANES),
        )
        model, drive = _model_of(shared, own), faultless(own.throttle, own.turn, own.strafe)
        craft = turned(model, fly(model, turning, result_in(cells, lane), drive, chance))
        _store_craft(craft, cells, lane, LANES)


@inlined
def _model_of(shared: Model, own: _Own) -> Model:
    fields: Any = shared
    before, between = fields[1:_GRAVITY], fields[_AFTER_GRAVITY:_WIND]
    rest: Any = (*before, own.gravity, *between, *own[1:4], *fields[_AFTER_EPISODE:])
    return Model(USUAL, *rest)
