"""Judges lander flights, from their touchdown, their last row and their mission.

`assess` holds the rules. It takes plain numbers for one flight, or arrays with one entry a flight
for a sweep, so both get the same verdict from the same lines.
"""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from lander_cli.kinds.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, altitude_of, box_of, corner_at
from lander_cli.kinds.lander.contact import Pose, rounding_at
from lander_cli.kinds.lander.contact_class import classify_contact
from lander_cli.kinds.lander.model import COLUMNS, LANDED
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.schema import (
    CONTACT,
    Event,
    Frames,
    events_where,
    first_contact_of,
    known,
    last_row,
)
from lander_cli.kinds.settings import limits_of
from lander_cli.kinds.verdict import Check, Verdict, at_least, below, single_check
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import Entry, Floats, as_memoryviews, kernel

OUTCOMES = ("LANDED", "CRASHED", "OUT_OF_BOUNDS", "TIMEOUT", "STOPPED")
_LANDED, _CRASHED, _OUT_OF_BOUNDS, _TIMEOUT, _STOPPED = range(5)
_AT_TOUCHDOWN = {column.name: f"touchdown_{column.name}" for column in COLUMNS}


class Assessment(NamedTuple):
    """The verdict on one flight, or arrays of the verdicts on many."""

    outcome: Any  # indexes into OUTCOMES
    broken: Mapping[str, Any]  # for each reason, the flights that it applies to
    checks: list[tuple[Check, Any]]  # each limit, and the flights that have the data to judge it
    touchdown: Mapping[str, Any]  # NaN without a touchdown, or without data
    on_pad: Any


def find_events(frames: Frames) -> tuple[Event, ...]:
    return events_where(CONTACT, frames["state"] >= LANDED, COLUMNS, frames)


def ending_of(frames: Frames, events: Sequence[Event]) -> dict[str, Any]:
    """Return the last row and, as `touchdown_COLUMN`, the state at the first contact or NaN."""
    ending = last_row(frames) | dict.fromkeys(_AT_TOUCHDOWN.values(), nan)
    if contact := first_contact_of(events):
        values = {**contact.details, "t": contact.t}
        ending |= {
            key: v for name, key in _AT_TOUCHDOWN.items() if (v := values.get(name)) is not None
        }
    return ending


def judge(mission: LanderMission, frames: Frames, events: Sequence[Event] | None = None) -> Verdict:
    events = find_events(frames) if events is None else events
    found = assess(mission, ending_of(frames, events))
    if not first_contact_of(events):
        return Verdict(OUTCOMES[found.outcome])
    return Verdict(
        OUTCOMES[found.outcome],
        tuple(reason for reason, applies in found.broken.items() if applies),
        tuple(single_check(*check) for check in found.checks),
        {name: known(value) for name, value in found.touchdown.items()},
    )


def assess(mission: LanderMission, ending: Mapping[str, Any]) -> Assessment:
    """Judge one ending, or arrays of them. `v == v` is false where there is no data.

    An imported flight may lack values. Without an angle the craft stands upright. Without a
    sideways speed its log had no x either, so nothing is known of where it came down.
    """
    ground, box = mission.terrain.ground, box_of(mission)
    at = {name: ending[key] for name, key in _AT_TOUCHDOWN.items()}
    placed = at["vx"] == at["vx"]
    x = at["x"] = _where(placed, at["x"], nan)
    found: Any
    if isinstance(x, float):
        found = _survey(as_memoryviews(ground), box, x, at["y"], at["angle"])
    else:
        _survey_each(ground, box, x, at["y"], at["angle"], found := np.empty((5, len(x))))
    tilt, sin, cos, hull, slope = found
    room = _room_on_pad(mission, box, Pose(x, at["y"], sin, cos))

    measures, checks = at | {"angle": tilt, "slope": slope}, []
    for name, limit, bound in limits_of(mission):
        if name == "require_pad":
            checks.append((Check(name, room >= 0.0, True, room, room >= 0.0, limit.unit), placed))
        else:
            value = measures[limit.measure]
            compare, size = (below, abs(value)) if name.startswith("max_") else (at_least, value)
            checks.append((compare(name, size, bound, limit.unit), value == value))
    broken = {"hull": hull == 1.0}
    broken |= {check.name: _where(check.passed, False, measured) for check, measured in checks}

    untouched = _where(mission.sim.is_over_at(ending["t"]), _TIMEOUT, _STOPPED)
    untouched = _where(is_above(ground, ending["x"]), untouched, _OUT_OF_BOUNDS)
    touched = _where(sum(broken.values()) > 0, _CRASHED, _LANDED)
    touchdown = {name: at[name] for name in ("t", "x", "vx", "vy", "angle", "fuel")}
    touchdown["miss_distance"] = _miss_distance(mission, x)
    outcome = _where(at["t"] == at["t"], touched, untouched)
    return Assessment(outcome, broken, checks, touchdown, room >= 0.0)


def _where(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a, b) if isinstance(condition, np.ndarray) else a if condition else b


@kernel
def _survey(ground: Ground, box: Box, x: float, y: float, angle: float) -> tuple[float, ...]:
    """Return a touchdown's tilt, its sine and cosine, 1 for a hull strike, and the slope."""
    if isnan(x):
        return wrap(angle), nan, nan, 0.0, nan
    sin, cos = sincos(0.0 if isnan(angle) else angle)
    hull, slope = classify_contact(ground, box, Pose(x, y, sin, cos))
    # An imported pose may hover or be sunk, and so touch nothing. It is then set on its feet.
    altitude = altitude_of(ground, box, x, y, sin, cos)
    if not hull and slope == 0.0 and abs(altitude) > 100.0 * rounding_at(x, y):
        hull, slope = classify_contact(ground, box, Pose(x, y - altitude, sin, cos))
    return wrap(angle), sin, cos, 1.0 if hull else 0.0, slope


@Entry
def _survey_each(
    ground: Ground, box: Box, xs: Floats, ys: Floats, angles: Floats, found: Floats
) -> None:
    for case in range(len(xs)):
        for row, value in enumerate(_survey(ground, box, xs[case], ys[case], angles[case])):
            found[row, case] = value


def _room_on_pad(mission: LanderMission, box: Box, pose: Pose) -> Any:
    """Return how far the outer foot stands inside the best pad: negative outside, NaN with none."""
    a, b = (corner_at(box, foot, *pose)[0] for foot in (LEFT_FOOT, RIGHT_FOOT))
    leftmost, rightmost, best = np.minimum(a, b), np.maximum(a, b), pose.x * nan
    for left, right in mission.pads:
        best = np.fmax(best, np.minimum(leftmost - left, right - rightmost))
    return best


def _miss_distance(mission: LanderMission, x: Any) -> Any:
    """Return the distance to the nearest pad's centre, or NaN with no pad."""
    least = x * nan
    for left, right in mission.pads:
        least = np.fmin(least, abs(x - (left + right) / 2.0))
    return least
