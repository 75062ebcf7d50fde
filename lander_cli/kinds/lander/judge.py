"""The verdict on a flight, from its last row and its mission alone."""

from collections.abc import Mapping
from math import isnan, nan

from lander_cli.kinds.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, altitude_of, box_of, corner_at
from lander_cli.kinds.lander.columns import LANDED
from lander_cli.kinds.lander.contact import Pose, rounding_at
from lander_cli.kinds.lander.footing import footing
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.protocol import Frames
from lander_cli.kinds.verdict import Check, Verdict
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import plain


def judge(mission: LanderMission, frames: Frames) -> Verdict:
    last = {name: float(column[-1]) for name, column in frames.items()}
    if last["state"] >= LANDED:
        return judge_contact(mission, last)
    ground = mission.terrain.ground
    if last["x"] < ground.left or last["x"] > ground.right:
        return Verdict("OUT_OF_BOUNDS")
    # By time, because an imported flight's rows need not be the mission's frames.
    timed_out = mission.sim.frame_at(last["t"]) >= mission.sim.last_frame
    return Verdict("TIMEOUT" if timed_out else "STOPPED")


def judge_contact(mission: LanderMission, row: Mapping[str, float]) -> Verdict:
    """Judge the row in which the craft meets the ground.

    An imported row may lack values. Without an angle the craft stands upright, and without a
    sideways speed its log had no x either, so nothing is known of where it came down.
    """
    limits, box = mission.limits, box_of(mission.craft.width, mission.craft.height)
    pose = Pose(row["x"], row["y"], *sincos(0.0 if isnan(row["angle"]) else row["angle"]))
    placed = not isnan(row["vx"])
    hull, slope = _footing(plain(mission.terrain.ground), box, pose) if placed else (False, nan)

    checks = [
        _below("max_vertical_speed", abs(row["vy"]), limits.max_vertical_speed, "m/s"),
        _below("max_horizontal_speed", abs(row["vx"]), limits.max_horizontal_speed, "m/s"),
        _below("max_tilt", abs(wrap(row["angle"])), limits.max_tilt, "°"),
    ]
    if limits.require_pad and not placed:
        checks.append(Check("require_pad", None, True, None, None, "m"))
    elif limits.require_pad:
        room = _room_on_pad(mission, box, pose)
        on_pad = room is not None and room >= 0.0
        checks.append(Check("require_pad", on_pad, True, room, on_pad, "m"))
    if limits.max_slope is not None:
        checks.append(_below("max_slope", slope, limits.max_slope, "°"))
    if limits.min_fuel is not None:
        spare = row["fuel"] - limits.min_fuel
        checks.append(_check("min_fuel", row["fuel"], limits.min_fuel, spare, spare >= 0.0, ""))

    reasons = ["hull"] * hull + [check.name for check in checks if check.passed is False]
    touchdown = {name: _known(row[name]) for name in ("t", "x", "vx", "vy", "angle", "fuel")}
    misses = [abs(row["x"] - (left + right) / 2.0) for left, right in mission.pads]
    touchdown["miss_distance"] = min(misses, default=None)
    if not placed:
        touchdown |= {"x": None, "miss_distance": None}
    return Verdict("CRASHED" if reasons else "LANDED", tuple(reasons), tuple(checks), touchdown)


def _footing(ground: Ground, box: Box, pose: Pose) -> tuple[bool, float]:
    """An imported pose may hover or be sunk, and so touch nothing. It is then set on its feet."""
    hull, slope = footing(ground, box, pose)
    altitude = altitude_of(ground, box, *pose)
    if not hull and slope == 0.0 and abs(altitude) > 100.0 * rounding_at(pose.x, pose.y):
        return footing(ground, box, pose._replace(y=pose.y - altitude))
    return hull, slope


def _room_on_pad(mission: LanderMission, box: Box, pose: Pose) -> float | None:
    """How far the outer foot stands inside the best pad; negative if it is outside."""
    feet = [corner_at(box, foot, *pose)[0] for foot in (LEFT_FOOT, RIGHT_FOOT)]
    rooms = [min(min(feet) - left, right - max(feet)) for left, right in mission.pads]
    return max(rooms, default=None)


def _below(name: str, value: float, limit: float, unit: str) -> Check:
    return _check(name, value, limit, limit - value, value < limit, unit)


def _check(name: str, value: float, limit: float, margin: float, passed: bool, unit: str) -> Check:
    if isnan(value):
        return Check(name, None, limit, None, None, unit)
    return Check(name, value, limit, margin, passed, unit)


def _known(value: float) -> float | None:
    return None if isnan(value) else value
