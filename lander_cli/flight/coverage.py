"""What one flight exercises, out of all that its mission allows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.missions.values import value_at
from lander_cli.model.schema import CONTACT
from lander_cli.model.settings import limits_of

_UNBOUNDED = 1e8  # a control whose range is this wide has no ends to reach


class Goal(NamedTuple):
    """Something that a corpus may exercise. `low` and `high` are a margin, or a column's range."""

    name: str
    met: bool
    low: float | None = None
    high: float | None = None
    unit: str = ""


def goals_of(flight: Flight) -> list[Goal]:
    """Return each goal that this flight meets, or that another flight of its mission could."""
    parts = _endings, _limits, _controls, _fuel, _edges, _events, _columns
    if flight.origin.source == "game":  # whose limits and edges lander does not know
        return [goal for part in (_endings, _fuel, _events, _columns) for goal in part(flight)]
    return [goal for part in parts for goal in part(flight)]


def _endings(flight: Flight) -> Iterator[Goal]:
    # Only a recording that is broken off ends as STOPPED.
    outcomes = [name for name in flight.kind.outcomes if name != "STOPPED"]
    outcomes = outcomes[:2] if flight.origin.source == "game" else outcomes  # it may have no others
    for name in dict.fromkeys((*outcomes, flight.outcome)):
        yield Goal(f"outcome {name}", name == flight.outcome)
    given = {"hull": "limits.max_tilt", "obstacle": "obstacle.0", "tipped": "legs"}
    possible = [name for name, key in given.items() if value_at(flight.mission, key) is not None]
    possible += ["bottomed"] * any(check.name == "stroke" for check in flight.checks)
    if flight.mission.for_engine:  # an engine does not declare its reasons
        possible = []
    limits = {check.name for check in flight.checks}
    for name in dict.fromkeys((*possible, *(r for r in flight.reasons if r not in limits))):
        yield Goal(f"reason {name}", name in flight.reasons)


def _limits(flight: Flight) -> Iterator[Goal]:
    mission, checks = flight.mission, {check.name: check for check in flight.checks}
    if flight.mission.for_engine:
        stated = [name for name, limit, _ in limits_of(mission) if limit.measure in flight.arrays]
    else:
        values = dict(value_at(mission, "limits")).items()
        stated = [name for name, value in values if value is True or isinstance(value, float)]
    for name in dict.fromkeys((*stated, *checks)):
        check = checks.get(name)
        for side, passed in (("met", True), ("broken", False)):
            if check and check.passed is passed:
                margin = None if check.margin is None else abs(check.margin)
                yield Goal(f"limit {name} {side}", True, margin, None, check.unit)
            else:
                yield Goal(f"limit {name} {side}", False)


def _controls(flight: Flight) -> Iterator[Goal]:
    for name, low, high, *_ in flight.kind.controls:
        if name in flight.arrays and high - low < _UNBOUNDED:
            applied = flight.outline[name][:-1]
            yield Goal(f"control {name} at {low:g}", bool((applied <= low).any()))
            yield Goal(f"control {name} at {high:g}", bool((applied >= high).any()))


def _fuel(flight: Flight) -> Iterator[Goal]:
    if "fuel" in flight.arrays:
        fuel = flight.arrays["fuel"]
        yield Goal("fuel runs out", bool(fuel[0] > 0.0 and (fuel <= 0.0).any()))


def _edges(flight: Flight) -> Iterator[Goal]:
    if "OUT_OF_BOUNDS" in flight.kind.outcomes:
        x, left = flight.arrays["x"], flight.outcome == "OUT_OF_BOUNDS"
        heading = x[-1] - x[max(len(x) - 2, 0)]
        yield Goal("edge left", bool(left and heading < 0.0))
        yield Goal("edge right", bool(left and heading > 0.0))
    elif world := value_at(flight.mission, "world"):
        walls = {"left": ("x", 0.0), "right": ("x", world.width)}
        walls |= {"bottom": ("y", 0.0), "top": ("y", world.height)}
        step, reached = 1.0 / flight.mission.sim.rate, set()
        for rows in flight.blocks():
            for name, (axis, place) in walls.items():
                # A body may meet a wall and leave it again within a frame.
                reach = rows["radius"] + abs(rows[f"v{axis}"]) * step
                if (abs(rows[axis] - place) <= reach).any():
                    reached.add(name)
        yield from (Goal(f"edge {name}", name in reached) for name in walls)


def _events(flight: Flight) -> Iterator[Goal]:
    """An engine does not declare its events either, so only a touchdown can be missed."""
    names = [event.name for event in flight.events]
    possible = [CONTACT] if "LANDED" in flight.kind.outcomes else []
    yield from (Goal(f"event {name}", name in names) for name in dict.fromkeys(possible + names))


def _columns(flight: Flight) -> Iterator[Goal]:
    for column in flight.columns if flight.origin.engine else ():
        own = column.role == ("extra" if flight.origin.source == "game" else "state")
        if own and column.dtype == "float64" and column.name != "t":
            values = flight.arrays[column.name]
            low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
            yield Goal(f"column {column.name} varies", low < high, low, high, column.unit)
