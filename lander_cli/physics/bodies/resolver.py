"""Fills in the keys that follow from others, and refuses a scene that cannot be built."""

from math import floor, inf

from lander_cli.model.settings import SettingError
from lander_cli.numerics.jit import as_memoryviews
from lander_cli.physics.bodies.placement import grid_for
from lander_cli.physics.bodies.settings import (
    MAX_BODIES,
    MAX_BODY_STEPS,
    BodiesMission,
    Fill,
    Paddle,
    Push,
)
from lander_cli.physics.bodies.world import area
from lander_cli.world.ground import height_at
from lander_cli.world.terrain import ineffective_terrain_keys, resolve_terrain

_SHORTEST = 1e-6  # metres
_PUSH = 20.0  # per s²: what the usual push gives the heaviest group, in the push's radii


def resolve(mission: BodiesMission) -> BodiesMission:
    _check_count(mission)
    if terrain := mission.terrain:
        terrain = resolve_terrain(terrain, mission.seed, craft_width=float("inf"))
        mission = mission.model_copy(update={"terrain": terrain})
        if (peak := _floor(mission, 0.0, mission.world.width)) >= mission.world.height:
            cause = f"the terrain rises to {peak:g}, through the top of the box"
            raise SettingError("world.height", cause, "Raise it, or lower the terrain.")
    for index, body in enumerate(mission.body):
        _check_place(mission, f"body.{index}", body.x, body.y, body.radius)
        # On the very line, rounding would decide to which side it is pushed.
        if mission.terrain and body.y < (lowest := _floor(mission, body.x, body.x)) + _SHORTEST:
            remedy = f"That is its centre; it would rest at about {lowest + body.radius:g}."
            raise SettingError(f"body.{index}.y", f"{body.y:g} is half in the ground", remedy)
    for index, burst in enumerate(mission.burst):
        _check_ranges(f"burst.{index}", radius=burst.radius, speed=burst.speed)
        _check_place(mission, f"burst.{index}", burst.x, burst.y, burst.radius[1])
        if burst.lifetime is not None and mission.sim.frame_at(burst.lifetime) < 1:
            raise SettingError(f"burst.{index}.lifetime", "is under one frame", "Raise it.")
    for index, segment in enumerate(mission.segment):
        if abs(segment.x1 - segment.x0) + abs(segment.y1 - segment.y0) < _SHORTEST:
            raise SettingError(f"segment.{index}", "has no length", "Give two different ends.")
    for index, force in enumerate(mission.force):
        if force.until is not None and force.until <= force.at:
            cause = f"{force.until:g} s is not after at = {force.at:g}"
            raise SettingError(f"force.{index}.until", cause, "Give a later time, or leave it out.")
    if mission.paddle is None and mission.pilot == "auto":
        raise SettingError("pilot", "has no paddle to move", "Add [paddle], or leave it out.")
    if mission.paddle is None and mission.limits.min_hits:
        raise SettingError("limits.min_hits", "needs a paddle", "Add [paddle], or leave it out.")
    fills = tuple(_fill(mission, f"fill.{index}", fill) for index, fill in enumerate(mission.fill))
    paddle = mission.paddle and _paddle(mission, mission.paddle)
    return mission.model_copy(update={"fill": fills, "paddle": paddle, "push": _push(mission)})


def ineffective_keys(mission: BodiesMission) -> dict[str, str]:
    ineffective = (
        ineffective_terrain_keys(mission.terrain)
        if mission.terrain
        else {"seed": "nothing is random"}
    )
    if mission.fill or mission.burst:
        ineffective.pop("seed", None)
    return ineffective | {"terrain.target": "only a lander aims for a pad"}


def _check_count(mission: BodiesMission) -> None:
    total = len(mission.body)
    for name in ("fill", "burst"):
        for index, group in enumerate(getattr(mission, name)):
            if (total := total + group.count) > MAX_BODIES:
                cause = f"makes {total:,} bodies, which is over the limit of {MAX_BODIES:,}"
                raise SettingError(f"{name}.{index}.count", cause, "Lower it.")
    sim = mission.sim
    spared = sum(b.count * max(sim.max_time - (b.lifetime or inf), 0.0) for b in mission.burst)
    if (steps := (total * sim.max_time - spared) * sim.rate * sim.substeps) > MAX_BODY_STEPS:
        cause = (
            f"moves {total:,} bodies through {steps:.3g} substeps in all, which is over the limit "
            f"of {MAX_BODY_STEPS:.0e}"
        )
        raise SettingError("sim.max_time", cause, "Lower it, sim.substeps or the counts.")


def _check_ranges(key: str, **ranges: tuple[float, float]) -> None:
    for name, (low, high) in ranges.items():
        if low > high:
            cause = f"[{low:g}, {high:g}] runs backwards"
            raise SettingError(f"{key}.{name}", cause, "Give one number, or [min, max].")


def _check_place(mission: BodiesMission, key: str, x: float, y: float, radius: float) -> None:
    width, height = mission.world.width, mission.world.height
    if 2.0 * radius > min(width, height):
        cause = f"{radius:g} does not fit in a box of {width:g} by {height:g}"
        raise SettingError(f"{key}.radius", cause, "Lower it, or enlarge [world].")
    if not 0.0 <= x <= width:
        cause = f"{x:g} is outside the box"
        raise SettingError(f"{key}.x", cause, f"Give 0 to {width:g}, or raise world.width.")
    if not (lowest := _floor(mission, x, x)) <= y <= height:
        cause = f"{y:g} is {'in the ground' if 0.0 <= y < lowest else 'outside the box'}"
        raise SettingError(f"{key}.y", cause, f"Give {lowest:g} to {height:g}.")


def _floor(mission: BodiesMission, left: float, right: float) -> float:
    if mission.terrain is None:
        return 0.0
    ground = mission.terrain.ground
    first, stop = ground.xs.searchsorted((left, right), side="right")
    ends = (height_at(as_memoryviews(ground), x) for x in (left, right))
    return max(*ends, float(ground.ys[first:stop].max(initial=0.0)), 0.0)


def _fill(mission: BodiesMission, key: str, fill: Fill) -> Fill:
    _check_ranges(key, radius=fill.radius, speed=fill.speed)
    width, height = mission.world.width, mission.world.height
    region = fill.region or (0.0, _floor(mission, 0.0, width), width, height)
    left, bottom, right, top = region
    if not (0.0 <= left < right <= width and 0.0 <= bottom < top <= height):
        remedy = f"Give [x0, y0, x1, y1] within [0, 0, {width:g}, {height:g}], lower corner first."
        raise SettingError(f"{key}.region", "is not a part of the box", remedy)
    if bottom < (lowest := _floor(mission, left, right)):
        remedy = f"Start it above y = {lowest:.6g}."
        raise SettingError(f"{key}.region", "reaches into the ground", remedy)
    diameter = 2.0 * fill.radius[1]
    if grid_for(fill.count, right - left, top - bottom, diameter) is None:
        most = floor((right - left) / diameter + 1e-9) * floor((top - bottom) / diameter + 1e-9)
        raise SettingError(
            f"{key}.count",
            f"its region holds at most {most:,} bodies of radius {fill.radius[1]:g}",
            "Lower the count or the radius, or enlarge the region.",
        )
    return fill.model_copy(update={"region": region})


def _paddle(mission: BodiesMission, paddle: Paddle) -> Paddle:
    width, height = mission.world.width, mission.world.height
    usual = {"x": width / 2.0, "y": height / 10.0, "width": width / 6.0, "speed": width}
    given = usual | paddle.model_dump(include=set(usual), exclude_none=True)
    half = given["width"] / 2.0
    if given["width"] > width:
        raise SettingError("paddle.width", "is wider than the box", f"Give at most {width:g}.")
    if not half <= given["x"] <= width - half:
        remedy = f"Give {half:g} to {width - half:g}."
        raise SettingError("paddle.x", "puts the paddle through a wall", remedy)
    if not 0.0 < given["y"] < height:
        raise SettingError("paddle.y", "is outside the box", f"Give between 0 and {height:g}.")
    return paddle.model_copy(update=given)


def _push(mission: BodiesMission) -> Push:
    radius = mission.push.radius or max(min(mission.world.width, mission.world.height) / 4.0, 1e-4)
    if (force := mission.push.force) is None:
        masses = [body.mass or area(body.radius) for body in mission.body]
        masses += [area(0.5 * (g.radius[0] + g.radius[1])) for g in mission.fill + mission.burst]
        force = min(_PUSH * radius * max(masses, default=0.0), 1e15)
    return Push(radius=radius, force=force)
