"""Judges lander flights, from their touchdown, their last row and their mission.

`assess` holds the rules. It takes plain numbers for one flight, or arrays with one entry a flight
for a sweep, so both get the same verdict from the same lines.
"""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from lander_cli.model.schema import (
    CONTACT,
    Event,
    Frames,
    events_where,
    first_contact_of,
    known,
    last_row,
)
from lander_cli.model.settings import limits_of, setting
from lander_cli.model.verdict import Check, Verdict, at_least, below, single_check
from lander_cli.numerics.angles import RADIAN, sincos, wrap
from lander_cli.numerics.jit import Entry, Floats, as_memoryviews, kernel
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, altitude_of, box_of, corner_at
from lander_cli.physics.lander.contact import Pose, rounding_at
from lander_cli.physics.lander.contact_class import classify_contact
from lander_cli.physics.lander.legs.impacts import REST
from lander_cli.physics.lander.legs.impulses import Velocity
from lander_cli.physics.lander.model import COLUMNS, LANDED, WORST
from lander_cli.physics.lander.settings import NO_LIMITS, LanderMission, Legs
from lander_cli.physics.lander.tipping import would_tip
from lander_cli.world.ground import Ground, Grounds, ground_of, is_above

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
    rest: Mapping[str, Any]  # NaN if it never rests; empty without legs


def find_events(frames: Frames) -> tuple[Event, ...]:
    return events_where(CONTACT, frames["state"] >= LANDED, COLUMNS, frames)


def ending_of(frames: Frames, events: Sequence[Event]) -> dict[str, Any]:
    """Return the last row and, as `touchdown_COLUMN`, the state at the first contact or NaN.

    A flight with legs also has `worst_COLUMN` over its impacts, `hull_touched` and `rest_t`.
    """
    ending = last_row(frames) | dict.fromkeys(_AT_TOUCHDOWN.values(), nan)
    if contact := first_contact_of(events):
        values = {**contact.details, "t": contact.t}
        ending |= {
            key: v for name, key in _AT_TOUCHDOWN.items() if (v := values.get(name)) is not None
        }
    return ending | _after_touchdown(events) if "touching" in frames else ending


def _after_touchdown(events: Sequence[Event]) -> dict[str, Any]:
    impacts = [event for event in events if event.name == CONTACT]
    found: dict[str, Any] = {}
    for name in WORST:
        values = [v for event in impacts if isinstance(v := event.details.get(name), float)]
        found[f"worst_{name}"] = max(values, key=abs, default=nan)
    found["hull_touched"] = float(any(event.details.get("part") == "hull" for event in impacts))
    # A log or an engine stops at a contact that names no part. The craft is taken to rest there.
    ends = (e for e in events if e.name == REST or (e.name == CONTACT and "part" not in e.details))
    found["rest_t"] = next((event.t for event in ends), nan)
    return found


def extra_results(mission: LanderMission, events: Sequence[Event]) -> dict[str, Any]:
    """Return `rest` for a mission with legs: when and how the craft came to rest, or None."""
    if mission.legs is None:
        return {}
    return {REST: next(({"t": e.t, **e.details} for e in events if e.name == REST), None)}


def judge(mission: LanderMission, frames: Frames, events: Sequence[Event]) -> Verdict:
    found = assess(mission, ending_of(frames, events))
    if not first_contact_of(events):
        return Verdict(OUTCOMES[found.outcome])
    checks = found.checks
    if found.rest and isnan(found.rest["t"]):  # a craft that never rests has no place to judge
        checks = [check for check in checks if check[0].name != "require_pad"]
    return Verdict(
        OUTCOMES[found.outcome],
        tuple(reason for reason, applies in found.broken.items() if applies),
        tuple(single_check(*check) for check in checks),
        {name: known(value) for name, value in found.touchdown.items()},
    )


def assess(mission: LanderMission, ending: Mapping[str, Any]) -> Assessment:
    """Judge one ending, or arrays of them. `v == v` is false where there is no data.

    An imported flight may lack values. Without an angle the craft stands upright. Without a
    sideways speed its log had no x either, so nothing is known of where it came down. An engine
    always has an x.
    """
    grounds, box = mission.terrain.grounds, box_of(mission)
    at = {name: ending[key] for name, key in _AT_TOUCHDOWN.items()}
    witness = at["x" if mission.for_engine else "vx"]
    placed = witness == witness
    x = at["x"] = _where(placed, at["x"], nan)
    tilt, sin, cos, hull, slope = _surveyed(grounds, box, x, at["y"], at["angle"])
    measures, checks = at | {"angle": tilt, "slope": slope}, []
    touched = over = at["t"] == at["t"]
    rest: dict[str, Any] = {}
    # Stored frames may be judged by a mission that has legs, although they were flown without.
    if legs := mission.legs if "rest_t" in ending else None:
        measures |= {name: ending[f"worst_{name}"] for name in WORST}
        over = ending["rest_t"] == ending["rest_t"]
        placed = placed & over
        rest = {"t": ending["rest_t"]} | {k: _where(placed, ending[k], nan) for k in ("x", "angle")}
        _, sin, cos, _, _ = _surveyed(grounds, box, rest["x"], ending["y"], rest["angle"])
        room = _room_on_pad(mission, box, Pose(rest["x"], ending["y"], sin, cos))
    else:
        room = _room_on_pad(mission, box, Pose(x, at["y"], sin, cos))

    for name, limit, bound in limits_of(mission):
        if mission.lunarlander and isinstance(bound, float) and bound == NO_LIMITS.get(name):
            continue
        if name == "require_pad":
            checks.append((Check(name, room >= 0.0, True, room, room >= 0.0, limit.unit), placed))
        else:
            value = measures[limit.measure]
            compare, size = (below, abs(value)) if name.startswith("max_") else (at_least, value)
            checks.append((compare(name, size, bound, limit.unit), value == value))
    # Gymnasium's hull is no box, and its legs may fold all the way.
    boxy = mission.lunarlander is None or "rest_t" not in ending
    broken = {"hull": (hull == 1.0) & boxy}
    broken |= {check.name: _where(check.passed, False, measured) for check, measured in checks}
    if legs:
        _assess_hull(ending, touched, checks, broken)
        if boxy and (legs.crush_accel is not None or legs.stiffness is not None):
            _assess_stroke(legs, ending, touched, checks, broken)
    else:
        sound = touched & placed & (sum(broken.values()) == 0)
        broken["tipped"] = _tips(mission, box, Pose(x, at["y"], sin, cos), at, sound)

    untouched = _where(mission.sim.is_over_at(ending["t"]), _TIMEOUT, _STOPPED)
    untouched = _where(is_above(grounds.joined, ending["x"]), untouched, _OUT_OF_BOUNDS)
    crashed = touched & (sum(broken.values()) > 0)
    touchdown = {name: at[name] for name in ("t", "x", "vx", "vy", "angle", "fuel")}
    if mission.physics.turn_accel is not None or mission.legs:
        touchdown["spin"] = at["spin"]
    touchdown["miss_distance"] = _miss_distance(mission, x)
    outcome = _where(crashed, _CRASHED, _where(over, _LANDED, untouched))
    return Assessment(outcome, broken, checks, touchdown, room >= 0.0, rest)


def _assess_hull(
    ending: Mapping[str, Any],
    touched: Any,
    checks: list[tuple[Check, Any]],
    broken: dict[str, Any],
) -> None:
    """Add the check `overturn`, and the reasons that follow from it.

    A hull that touches after the feet has `tipped` if the centre has been beyond a foot. If not,
    the craft slid or bounced into something, which is a hull strike.
    """
    margin, hull = _where(touched, ending["tip_margin"], nan), ending["hull_touched"] > 0.0
    fell = hull & (margin <= 0.0)
    overturn = Check("overturn", margin, 0.0, margin, _where(fell, False, True), "°")
    checks.append((overturn, margin == margin))
    broken["tipped"] = _where(broken["hull"], False, fell)
    broken["hull"] = broken["hull"] | _where(fell, False, hull)


def _assess_stroke(
    legs: Legs,
    ending: Mapping[str, Any],
    touched: Any,
    checks: list[tuple[Check, Any]],
    broken: dict[str, Any],
) -> None:
    used = np.maximum(ending["stroke_left"], ending["stroke_right"])
    used = _where(touched, np.maximum(used, ending.get("most_stroke", 0.0)), nan)
    broken["bottomed"] = (used >= legs.stroke) & (legs.stroke > 0.0)  # a rigid strut cannot
    passed = _where(broken["bottomed"], False, True)
    checks.append(
        (Check("stroke", used, legs.stroke, legs.stroke - used, passed, "m"), used == used)
    )


def _tips(mission: LanderMission, box: Box, pose: Pose, at: Mapping[str, Any], sound: Any) -> Any:
    """Return which of the touchdowns that are otherwise `sound` would overturn the craft.

    A point or a line cannot, and nothing falls over without gravity.
    """
    physics, grounds = mission.physics, mission.terrain.grounds
    share = 1.0 if physics.radius is None else physics.radius / (physics.radius + abs(pose.y))
    gravity, gyration = physics.gravity * share * share, setting(mission, "craft.gyration", 0.0)
    sound = sound & (gravity > 0.0) & (box.half_width > 0.0 and box.half_height > 0.0)
    speeds = [_where(v == v, v, 0.0) for v in (at["vx"], at["vy"], at["spin"] * RADIAN)]
    if isinstance(pose.x, float):
        ground = as_memoryviews(grounds.joined)
        return sound and would_tip(ground, box, pose, Velocity(*speeds), gravity, gyration)
    if (tips := np.array(sound)).any():
        table = np.array(np.broadcast_arrays(*pose, *speeds, gravity, gyration))
        _tips_each(grounds, box, table, tips)
    return tips


@Entry
def _tips_each(grounds: Grounds, box: Box, table: Floats, tips: Any) -> None:
    for case in range(len(tips)):
        if tips[case]:
            pose = Pose(table[0, case], table[1, case], table[2, case], table[3, case])
            velocity = Velocity(table[4, case], table[5, case], table[6, case])
            ground = ground_of(grounds, case)
            tips[case] = would_tip(ground, box, pose, velocity, table[7, case], table[8, case])


def _surveyed(grounds: Grounds, box: Box, x: Any, y: Any, angle: Any) -> Any:
    """Return what `_survey` finds, for one pose or for arrays of them."""
    if isinstance(x, float):
        return _survey(as_memoryviews(grounds.joined), box, x, y, angle)
    x, y, angle = map(np.ascontiguousarray, (x, y, angle))
    _survey_each(grounds, box, x, y, angle, found := np.empty((5, len(x))))
    return found


def _where(condition: Any, a: Any, b: Any) -> Any:
    """Choose, for one flight or many. On plain numbers NumPy's own functions are far slower."""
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
    grounds: Grounds, box: Box, xs: Floats, ys: Floats, angles: Floats, found: Floats
) -> None:
    for case in range(len(xs)):
        ground = ground_of(grounds, case)
        for row, value in enumerate(_survey(ground, box, xs[case], ys[case], angles[case])):
            found[row, case] = value


def _room_on_pad(mission: LanderMission, box: Box, pose: Pose) -> Any:
    """Return how far the outer foot stands inside the best pad: negative outside, NaN with none."""
    a, b = (corner_at(box, foot, *pose)[0] for foot in (LEFT_FOOT, RIGHT_FOOT))
    leftmost, rightmost, best = _where(a < b, a, b), _where(a < b, b, a), pose.x * nan
    for left, right in mission.target_pads:
        behind, ahead = leftmost - left, right - rightmost
        room = _where(behind < ahead, behind, ahead)
        best = _where(best > room, best, room)
    return best


def _miss_distance(mission: LanderMission, x: Any) -> Any:
    """Return the distance to the nearest pad's centre, or NaN with no pad."""
    least = x * nan
    for left, right in mission.target_pads:
        distance = abs(x - (left + right) / 2.0)
        least = _where(least < distance, least, distance)
    return least
