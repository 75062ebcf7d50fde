"""A few dozen steps of a pair of flights: all that a fit needs, and small enough to send."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.causes import car_law, craft_law
from lander_cli.analysis.causes.law import ANGLES, LONGEST_LAG, MOST_SUBSTEPS, Law
from lander_cli.flight.model import Flight
from lander_cli.missions.values import value_at
from lander_cli.model.schema import CONTACT
from lander_cli.numerics.jit import Floats, Integers

# Places all over a flight, spaced by the golden ratio so that they beat with no period in it.
_SPREAD = np.arange(32) * 0.6180339887498949 % 1.0
_MOST_CONTROLS = 6
_SWITCHES = 8  # about how many steps are taken from those in which a control moves
_AROUND_FIRST = np.array([-1, 0, 1, 2, 3, 5, 8, 13, 21, 34])
_LAGS = np.arange(LONGEST_LAG + 1)[:, None]


class Side(NamedTuple):
    """The sampled steps of one flight."""

    steps: dict[str, Floats]  # each column, "next COLUMN", and the law's conditions
    drive: dict[str, Floats]  # with a leading axis: as it was 0, 1, ... frames earlier
    constants: dict[str, float]  # the law's, and each parameter's nominal value


@dataclass(frozen=True)
class Sample:
    law: Law
    substeps: int
    rows: Integers
    airborne: Any  # False for a step that ends in contact, which no law describes
    typical: Any  # False for a step that was picked for its size, which would bias a mean
    before: Side
    after: Side


def law_for(expected: Flight, actual: Flight, skipped: set[str]) -> Law | None:
    """Choose a law by the columns that both flights have data for."""
    flights = expected, actual
    controls = [column.name for column in expected.columns if column.role == "control"]
    known = {
        name
        for name in {*craft_law.STATE, *car_law.STATE, *controls} - skipped
        if all(name in f.arrays and not np.isnan(f.arrays[name].sum()) for f in flights)
    }
    if "heading" in expected.arrays:
        return car_law.CarLaw() if known >= {*car_law.STATE, *car_law.CONTROLS} else None
    rocket, is_round, air, inertia = (
        {value_at(flight.mission, key) is not None for flight in flights}
        for key in ("rocket", "physics.radius", "air", "physics.turn_accel")
    )
    if "y" not in known or max(map(len, (rocket, is_round, air))) > 1:
        return None
    if "vy" not in known:  # the velocities are then worked out from the positions
        known |= {"vy", "vx"} if "x" in known else {"vy"}
    unused = set() if "vx" in known else {"x"}
    unused |= set() if True in inertia or expected.mission.for_engine else {"spin"}
    columns = tuple(name for name in craft_law.STATE if name in known - unused)
    usable = tuple(name for name in controls if name in known)[:_MOST_CONTROLS]
    speed = next((column.unit for column in expected.columns if column.name == "vy"), "") or "m/s"
    return craft_law.CraftLaw(columns, usable, rocket.pop(), is_round.pop(), air.pop(), speed)


def sample_of(law: Law, expected: Flight, actual: Flight, first: int, end: int) -> Sample | None:
    """Sample the steps before row `end`, and the step into row `first`, where the flights part."""
    substeps = expected.mission.sim.substeps
    if end < 1 or substeps != actual.mission.sim.substeps:
        return None
    steps, (old, new) = max(end - 1, 1), (_state(law, flight) for flight in (expected, actual))
    picks = [(_SPREAD * steps).astype(int), first - 1 + _AROUND_FIRST]
    for name in law.controls:
        moves = np.flatnonzero(abs(np.diff(actual.arrays[name][:end])) > 0.01) + 1
        picks.append(moves[:: 1 + 2 * len(moves) // _SWITCHES])
    surprises = np.array(_surprises(old, new, end), int)
    rows = np.unique(np.concatenate((*picks, surprises)))
    rows = rows[(rows >= 0) & (rows < max(steps, min(first, end)))]
    dt = _step_lengths(expected, rows, end)
    before, after = _side(law, expected, old, rows, dt), _side(law, actual, new, rows, dt)
    typical = (rows[:, None] != surprises).all(axis=1)
    return Sample(law, min(substeps, MOST_SUBSTEPS), rows, rows + 1 < end, typical, before, after)


def every_step(law: Law, flight: Flight) -> Sample | None:
    """Return all of one flight's steps before its contact or its last row, as both sides."""
    end = min([len(flight) - 1, *contact_rows(flight)])
    if end < 2:
        return None
    rows, substeps = np.arange(end - 1), min(flight.mission.sim.substeps, MOST_SUBSTEPS)
    side = _side(law, flight, _state(law, flight), rows, _step_lengths(flight, rows, end))
    return Sample(law, substeps, rows, rows >= 0, rows >= 0, side, side)


def contact_rows(flight: Flight) -> list[int]:
    return [event.frame for event in flight.events if event.name in (CONTACT, "end")]


def _state(law: Law, flight: Flight) -> dict[str, Floats]:
    """Return the law's columns, with angles in degrees."""
    state, units = {}, {column.name: column.unit for column in flight.columns}
    for name in law.columns:
        if name not in units or np.isnan(flight.arrays[name][0]):
            rates = np.diff(flight.arrays[name[1:]]) / np.diff(flight.arrays["t"]).clip(1e-12)
            state[name] = np.append(rates[:1], rates)
        else:
            radians = units[name].startswith("rad")
            state[name] = np.degrees(flight.arrays[name]) if radians else flight.arrays[name]
    return state


def _surprises(old: dict[str, Floats], new: dict[str, Floats], end: int) -> list[Any]:
    """Return the steps in which the flights draw apart fastest, and most suddenly."""
    found = []
    for name in old if end > 3 else ():
        gap = new[name][:end] - old[name][:end]
        growth = gap[1:] - gap[:-1]
        if name in ANGLES:
            growth -= 360.0 * np.rint(growth / 360.0)
        jolt = abs(growth[1:] - growth[:-1]).argmax()
        found += [abs(growth).argmax(), jolt, jolt + 1]
    return found


def _step_lengths(flight: Flight, rows: Integers, end: int) -> Floats:
    """Return the mission's frame time, unless the flight's clock keeps another.

    One that only strays about the mission's is uneven if the motion follows it, and else rounded.
    """
    t, nominal = flight.arrays["t"], 1.0 / flight.mission.sim.rate
    strays = abs(t[:end] - t[0] - np.arange(end) * nominal) / nominal
    uneven = strays[-1] >= 0.1
    if not uneven and strays.max() > 1e-7:
        rises, lengths = np.diff(flight.arrays["y"][:end]), np.diff(t[:end]).clip(1e-12)
        uneven = abs(np.diff(rises / lengths)).sum() < abs(np.diff(rises / nominal)).sum()
    return t[rows + 1] - t[rows] if uneven else np.full(len(rows), nominal)


def _side(law: Law, flight: Flight, state: dict[str, Floats], rows: Integers, dt: Floats) -> Side:
    steps, following = {name: values[rows] for name, values in state.items()}, rows + 1
    steps |= {f"next {name}": values[following] for name, values in state.items()}
    steps |= {"t": flight.arrays["t"][rows], "dt": dt} | law.conditions(flight, rows)
    if "vy" not in flight.arrays:
        steps["free"] *= rows > 0  # nothing tells the first velocity
    earlier = rows - _LAGS
    drive = {name: each[earlier * (earlier > 0)] for name, each in law.drive(flight).items()}
    drive = {name: each * (earlier >= 0) for name, each in drive.items()}
    constants = law.constants(flight)
    for name, _, key, _, default, *_ in law.parameters:
        if name not in constants:
            constants[name] = (key and value_at(flight.mission, key)) or default
    return Side(steps, drive, constants)
