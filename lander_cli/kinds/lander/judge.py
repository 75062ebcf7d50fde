"""The verdict on a flight, from its last row and its mission alone."""

from collections.abc import Mapping
from math import isnan

from lander_cli.kinds.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, box_of, corner_at
from lander_cli.kinds.lander.columns import LANDED
from lander_cli.kinds.lander.contact import Pose
from lander_cli.kinds.lander.footing import footing
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.protocol import Frames
from lander_cli.kinds.verdict import Check, Verdict
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import plain


def judge(mission: LanderMission, frames: Frames) -> Verdict:
    last = {name: float(column[-1]) for name, column in frames.items()}
    if last["state"] >= LANDED:
        return judge_contact(mission, last)
    ground = mission.terrain.ground
    if last["x"] < ground.left or last["x"] > ground.right:
        return Verdict("OUT_OF_BOUNDS")
    return Verdict("TIMEOUT" if last["frame"] >= mission.sim.last_frame else "STOPPED")


def judge_contact(mission: LanderMission, row: Mapping[str, float]) -> Verdict:
    """Judge the row in which the craft meets the ground."""
    limits, box = mission.limits, box_of(mission.craft.width, mission.craft.height)
    pose = Pose(row["x"], row["y"], *sincos(row["angle"]))
    hull, slope = footing(plain(mission.terrain.ground), box, pose)

    checks = [
        _below("max_vertical_speed", abs(row["vy"]), limits.max_vertical_speed, "m/s"),
        _below("max_horizontal_speed", abs(row["vx"]), limits.max_horizontal_speed, "m/s"),
        _below("max_tilt", abs(wrap(row["angle"])), limits.max_tilt, "°"),
    ]
    if limits.require_pad:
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
    touchdown["miss_distance"] = _known(min(misses)) if misses else None
    return Verdict("CRASHED" if reasons else "LANDED", tuple(reasons), tuple(checks), touchdown)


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
