"""Flights that are stepped together, each with its own parameters, faults and ground.

numba's cache notices edits to an entry's own file, to `kinds` and to `numerics`. So a kernel in
this package never calls one in another of its files.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Entry, Floats, Integers, count_steps, inlined
from lander_cli.numerics.slots import accessors
from lander_cli.physics.fleet import table_of
from lander_cli.physics.lander.box import Box, box_of
from lander_cli.physics.lander.faults import Faults, apply_faults, faults_of, load_faults
from lander_cli.physics.lander.loop import step_frame
from lander_cli.physics.lander.model import (
    MODEL_FIELDS,
    MODEL_SLOTS,
    Extras,
    Model,
    load_model,
    model_of,
    slot,
    specialised,
)
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import extras_for
from lander_cli.physics.lander.status import GOING, OVERFLOW, launch
from lander_cli.world.ground import Ground, Grounds, ground_of, grounds_through

MOST_POINTS = 25_000_000  # of terrain, in all lanes together; each takes 40 bytes
_COST_OF_LEGS = 10  # such a step, averaged over a landing, takes about this many plain ones
_ARRAYS = 5  # the first fields of a `Ground`


class Site(NamedTuple):
    """The numbers that go with a ground's arrays: its other fields, and the craft's box."""

    vertices: float
    left: float
    right: float
    top: float
    density: float
    half_width: float
    half_height: float
    radius: float


class Tables(NamedTuple):
    """The arrays of `Lanes`, flat."""

    statuses: Integers
    states: Floats
    models: Floats
    faults: Floats
    sites: Floats
    grounds: Floats


_SITE_SLOTS, _FAULT_SLOTS = len(Site._fields), len(Faults._fields)
_load_site, _ = accessors(Site)


class Lanes:
    """Tables with a row for each lane, or with one row if all lanes share it."""

    def __init__(
        self, mission: LanderMission, count: int, own_models: bool, own_sites: bool
    ) -> None:
        self._name, self._model = mission.name, model_of(mission)
        self._extras = extras_for(mission, impacts=1)
        self._cost = mission.sim.substeps * (_COST_OF_LEGS if mission.legs else 1)
        self.states, self.statuses = launch(mission, count)
        self._own_models = own_models
        self.models, self.faults = _parameters(mission, count if own_models else 1)
        self._sites = np.zeros((count if own_sites else 1, _SITE_SLOTS))
        self._grounds = np.zeros((len(self._sites), _ARRAYS, 0))
        self._make_room(len(mission.terrain.ground.xs))
        self.set_sites(np.array([0]), mission)

    def launch(self, lanes: Integers, mission: LanderMission) -> None:
        """Start flights of a mission, whose keys may hold an array with a value for each."""
        self.states[lanes], self.statuses[lanes] = launch(mission, len(lanes))
        if self._own_models:
            self.models[lanes], self.faults[lanes] = _parameters(mission, len(lanes))

    def set_sites(self, lanes: Integers, mission: LanderMission) -> None:
        """Give these lanes the mission's box, and each its own of the mission's grounds."""
        grounds, box = mission.terrain.grounds, box_of(mission)
        self._make_room(int(np.diff(grounds.starts).max()))
        for index, lane in enumerate(lanes.tolist()):
            ground: Any = ground_of(grounds, index)
            for row, values in zip(self._grounds[lane], ground, strict=False):
                row[: len(values)] = values
            self._sites[lane] = len(ground.xs), *ground[_ARRAYS:], *box

    def grounds(self, lanes: Integers) -> Grounds:
        """Return the grounds of lanes with sites of their own, which are equally wide."""
        sizes, rows = self._sites[lanes, 0].astype(np.int64), self._grounds[lanes, :2]
        used = np.arange(rows.shape[2]) < sizes[:, None]
        return grounds_through(rows[:, 0][used], rows[:, 1][used], np.append(0, sizes.cumsum()))

    def fault(self, name: str) -> Floats:
        """Return a field of `Faults`: each lane's, or the one that they share."""
        return self.faults[:, Faults._fields.index(name)]

    def step(self) -> None:
        """Take one frame of each flight that is GOING, under the controls in its state."""
        floats = self.states, self.models, self.faults, self._sites, self._grounds
        step = partial(_step_extended, self._extras) if self._extras else _step_plain
        if step(self._model, Tables(self.statuses, *[table.ravel() for table in floats])):
            remedy = "Look for a speed, thrust or gravity that is far too large."
            raise LanderError("the state stopped being finite", self._name, remedy)
        count_steps(len(self.states) * self._cost)

    def _make_room(self, vertices: int) -> None:
        if (more := vertices - self._grounds.shape[2]) <= 0:
            return
        if (points := (vertices - 2) * len(self._sites)) > MOST_POINTS:
            raise LanderError(
                f"need {points:,} terrain points in all, over the limit of {MOST_POINTS:,}",
                "the environments",
                "Use fewer, or raise terrain.spacing.",
            )
        self._grounds = np.pad(self._grounds, ((0, 0), (0, 0), (0, more)))


def _parameters(mission: LanderMission, count: int) -> tuple[Floats, Floats]:
    model = model_of(mission)
    models = table_of((getattr(model, name) for name in MODEL_FIELDS), count)
    return models, table_of(faults_of(mission), count)


@inlined
def _ground_of(site: Site, row: Floats) -> Ground:
    room, size = len(row) // _ARRAYS, int(site.vertices)
    return Ground(
        row[:size],
        row[room : room + size],
        row[2 * room : 2 * room + size - 1],
        row[3 * room : 3 * room + size - 1],
        row[4 * room : 4 * room + size - 1],
        site.left,
        site.right,
        site.top,
        site.density,
    )


@Entry
def _step_plain(model: Model, tables: Tables) -> bool:
    return _step_each(specialised(model, None), None, tables)


@Entry
def _step_extended(extras: Extras, model: Model, tables: Tables) -> bool:
    return _step_each(model, extras, tables)


@inlined
def _step_each(shared: Model, extras: Extras | None, tables: Tables) -> bool:
    """Return whether a state stopped being finite."""
    count, sites = len(tables.statuses), len(tables.sites) // _SITE_SLOTS
    size, room, overflow = len(tables.states) // count, len(tables.grounds) // sites, False
    for lane in range(count):
        if tables.statuses[lane] != GOING:
            continue
        at, state = lane if sites > 1 else 0, tables.states[lane * size : (lane + 1) * size]
        row = lane if len(tables.models) > MODEL_SLOTS else 0
        model = load_model(tables.models, row * MODEL_SLOTS, 1, shared)
        faults = load_faults(tables.faults, row * _FAULT_SLOTS, 1)
        site = _load_site(tables.sites, at * _SITE_SLOTS, 1)
        ground = _ground_of(site, tables.grounds[at * room : (at + 1) * room])
        box = Box(site.half_width, site.half_height, site.radius)
        frame, throttle, turn = int(state[slot.frame]), state[slot.throttle], state[slot.turn]
        drive = apply_faults(faults, frame, throttle, turn, state[slot.strafe])
        status = tables.statuses[lane] = step_frame(model, extras, box, ground, drive, state)
        overflow |= status == OVERFLOW
    return overflow
