"""The verdict on a flight, from its last row and its mission alone."""

from collections.abc import Mapping
from math import isnan, nan
from typing import Any

import numpy as np

from lander_cli.kinds.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, altitude_of, box_of, corner_at
from lander_cli.kinds.lander.columns import LANDED
from lander_cli.kinds.lander.contact import Pose, rounding_at
from lander_cli.kinds.lander.footing import footing
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.protocol import Frames, last_row
from lander_cli.kinds.verdict import Check, Verdict, at_least, below, judged, known
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import plain

TOUCHDOWN = ("t", "x", "vx", "vy", "angle", "fuel")


def judge(mission: LanderMission, frames: Frames) -> Verdict:
    last = last_row(frames)
    if last["state"] >= LANDED:
        return judge_contact(mission, last)
    ground = mission.terrain.ground
    if not is_above(ground, last["x"]):
        return Verdict("OUT_OF_BOUNDS")
    return Verdict("TIMEOUT" if mission.sim.is_over_at(last["t"]) else "STOPPED")


def judge_contact(mission: LanderMission, row: Mapping[str, float]) -> Verdict:
    """Judge the row in which the craft meets the ground.

    An imported row may lack values. Without an angle the craft stands upright, and without a
    sideways speed its log had no x either, so nothing is known of where it came down.
    """
    box = box_of(mission.craft.width, mission.craft.height)
    pose = Pose(row["x"], row["y"], *sincos(0.0 if isnan(row["angle"]) else row["angle"]))
    placed = not isnan(row["vx"])
    hull, slope = _footing(plain(mission.terrain.ground), box, pose) if placed else (False, nan)
    room = float(room_on_pad(mission, box, pose))
    measured = limit_checks(mission, {**row, "angle": wrap(row["angle"])}, slope, room)
    checks = tuple(judged(check, placed or check.name != "require_pad") for check in measured)

    reasons = ["hull"] * hull + [check.name for check in checks if check.passed is False]
    touchdown = {name: known(row[name]) for name in TOUCHDOWN}
    touchdown["miss_distance"] = known(float(miss_distance(mission, row["x"])))
    if not placed:
        touchdown |= {"x": None, "miss_distance": None}
    return Verdict("CRASHED" if reasons else "LANDED", tuple(reasons), checks, touchdown)


# The next three take plain numbers, or arrays of them with one entry a flight.


def limit_checks(
    mission: LanderMission, row: Mapping[str, Any], slope: Any, room: Any
) -> list[Check]:
    limits = mission.limits
    checks = [
        below("max_vertical_speed", abs(row["vy"]), limits.max_vertical_speed, "m/s"),
        below("max_horizontal_speed", abs(row["vx"]), limits.max_horizontal_speed, "m/s"),
        below("max_tilt", abs(row["angle"]), limits.max_tilt, "°"),
    ]
    if limits.require_pad:
        checks.append(Check("require_pad", room >= 0.0, True, room, room >= 0.0, "m"))
    if limits.max_slope is not None:
        checks.append(below("max_slope", slope, limits.max_slope, "°"))
    if limits.min_fuel is not None:
        checks.append(at_least("min_fuel", row["fuel"], limits.min_fuel))
    return checks


def room_on_pad(mission: LanderMission, box: Box, pose: Pose) -> Any:
    """How far the outer foot stands inside the best pad: negative outside, NaN with no pad."""
    a, b = (corner_at(box, foot, *pose)[0] for foot in (LEFT_FOOT, RIGHT_FOOT))
    leftmost, rightmost, best = np.minimum(a, b), np.maximum(a, b), pose.x * nan
    for left, right in mission.pads:
        best = np.fmax(best, np.minimum(leftmost - left, right - rightmost))
    return best


def miss_distance(mission: LanderMission, x: Any) -> Any:
    """To the nearest pad's centre; NaN with no pad."""
    least = x * nan
    for left, right in mission.pads:
        least = np.fmin(least, abs(x - (left + right) / 2.0))
    return least


def _footing(ground: Ground, box: Box, pose: Pose) -> tuple[bool, float]:
    """An imported pose may hover or be sunk, and so touch nothing. It is then set on its feet."""
    hull, slope = footing(ground, box, pose)
    altitude = altitude_of(ground, box, *pose)
    if not hull and slope == 0.0 and abs(altitude) > 100.0 * rounding_at(pose.x, pose.y):
        return footing(ground, box, pose._replace(y=pose.y - altitude))
    return hull, slope
