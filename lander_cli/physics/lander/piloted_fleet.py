"""Many flights of one mission under a batched pilot. Each goes through the ordinary loop."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.cues import Cues
from lander_cli.physics.fleet import Arrays, table_of
from lander_cli.physics.kind import used_columns
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box, box_of
from lander_cli.physics.lander.faults import faults_of, load_faults, noise
from lander_cli.physics.lander.fleet import endings_in, invalid_in
from lander_cli.physics.lander.loop import advance_frames
from lander_cli.physics.lander.model import (
    COLUMNS,
    MODEL_FIELDS,
    STATES,
    Extras,
    Model,
    load_model,
    model_of,
    slot,
    specialised,
)
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import NO_CUES, NO_PLAN, READINGS, extras_for
from lander_cli.physics.lander.status import GOING, launch
from lander_cli.rules.interpreter import SPAN, Rules, aim, evaluate
from lander_cli.world.ground import Grounds, ground_of

_STATE_NAMES = np.array(STATES)


class Flights(NamedTuple):
    """Each flight's own numbers, one flight to a row."""

    models: Floats
    faults: Floats
    states: Floats
    statuses: Integers
    rows: Floats  # by flight, column and frame
    cells: Floats  # the same memory, flat


class LanderFleet:
    """It only runs compiled, since interpreted kernels cannot take a row of a table."""

    def __init__(self, mission: LanderMission, count: int, rules: Rules) -> None:
        self._states, self._statuses = launch(mission, count)
        shared, self._frame, self._noisy = model_of(mission), 0, mission.faults is not None
        self._names = [column.name for column in used_columns(COLUMNS, mission)]
        self._places = np.array([getattr(slot, name) for name in self._names])
        self._codes = self._labels = np.empty(0)
        models = table_of((getattr(shared, name) for name in MODEL_FIELDS), count)
        self._faults = table_of(faults_of(mission), count)
        # Only a delay reads earlier rows. Without one, the flights can all write to one table.
        delayed = np.any(faults_of(mission).delay)
        rows = np.empty((count if delayed else 1, len(COLUMNS), shared.last_frame + 1))
        extras, first = extras_for(mission, impacts=1), load_model(models[0].tolist(), 0, 1, shared)
        entry, leading = (_advance_extended, [extras]) if extras else (_advance_plain, [])
        constants = first, box_of(mission), mission.terrain.grounds, NO_CUES, NO_PLAN, rules
        flights = Flights(models, self._faults, self._states, self._statuses, rows, rows.ravel())
        self._advance = entry.bound(*leading, *constants, flights)
        self._going = np.equal(self._statuses, GOING)

    def sensed(self) -> Arrays:
        table = np.empty((len(self._places), len(self._states)))
        _gather(self._states, self._places, table)
        row: dict[str, Any] = dict(zip(self._names, table, strict=True))
        for name, reading in READINGS.items() if self._noisy else ():
            _add_noise(self._faults, self._frame, reading, name == "angle", row[name])
        # Text is slow to make, and changes only when a flight starts, ends or runs dry.
        if not np.array_equal(row["state"], self._codes):
            self._codes, self._labels = row["state"], _STATE_NAMES[row["state"].astype(np.intp)]
            self._labels.flags.writeable = False
        return row | {"frame": row["frame"].astype(np.int64), "state": self._labels}

    def set(self, control: str, values: Floats) -> None:
        np.copyto(self._states[:, getattr(slot, control)], values, where=self._going)

    def going(self) -> NDArray[np.bool_]:
        return self._going

    def advance(self, until: int) -> bool:
        self._frame, count = until, self._advance(until)
        self._going = np.equal(self._statuses, GOING)
        return bool(count)

    def endings(self) -> tuple[Arrays, Arrays]:
        return endings_in(self._states, self._statuses), invalid_in(self._statuses)


@Entry
def _gather(states: Floats, places: Integers, table: Floats) -> None:
    for case in range(len(states)):
        for column in range(len(places)):
            table[column, case] = states[case, places[column]]


@Entry
def _add_noise(faults: Floats, frame: int, reading: int, wraps: bool, values: Floats) -> None:
    for case in range(len(values)):
        value = values[case] + noise(load_faults(faults[case], 0, 1), frame, reading)
        values[case] = wrap(value) if wraps else value


@Entry
def _advance_plain(
    model: Model,
    box: Box,
    grounds: Grounds,
    cues: Cues,
    plan: Plan,
    rules: Rules,
    flights: Flights,
    until: int,
) -> int:
    return _advance(None, specialised(model, None), box, grounds, cues, plan, rules, flights, until)


@Entry
def _advance_extended(
    extras: Extras,
    model: Model,
    box: Box,
    grounds: Grounds,
    cues: Cues,
    plan: Plan,
    rules: Rules,
    flights: Flights,
    until: int,
) -> int:
    return _advance(extras, model, box, grounds, cues, plan, rules, flights, until)


@inlined
def _advance(
    extras: Extras | None,
    shared: Model,
    box: Box,
    grounds: Grounds,
    cues: Cues,
    plan: Plan,
    rules: Rules,
    flights: Flights,
    until: int,
) -> int:
    """Advance each flight that is GOING, and return how many still are."""
    going, rule_count = 0, len(rules.spans) - 1
    for case in range(len(flights.statuses)):
        if flights.statuses[case] != GOING:
            continue
        model, state = load_model(flights.models[case], 0, 1, shared), flights.states[case]
        faults, table = load_faults(flights.faults[case], 0, 1), case % len(flights.rows)
        rows, first, ground = flights.rows[table], int(state[slot.frame]), ground_of(grounds, case)
        status = advance_frames(model, extras, box, ground, faults, cues, plan, state, rows, until)
        flights.statuses[case] = status
        going += status == GOING
        for rule in range(rule_count):
            at = case * rule_count + rule
            for frame in range(first, int(state[slot.frame]), SPAN):
                count = min(SPAN, int(state[slot.frame]) - frame)
                for row in range(count):
                    aim(rules, row, case)
                evaluate(
                    rules, rule, flights.cells[table * rows.size + frame :], rows.shape[1], count
                )
                for row in range(count):
                    rules.least[at] = lesser(rules.least[at], rules.registers[row])
    return going
