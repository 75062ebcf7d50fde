"""Fills in the keys that follow from others, and refuses a start that is impossible."""

from lander_cli.model.settings import SettingError, limits_of, sets_any
from lander_cli.physics.lander.box import box_of, standing_y
from lander_cli.physics.lander.faults import FAULT_DETAILS, NOISE_KEYS, FaultKeys
from lander_cli.physics.lander.model import COLUMNS, is_seeded
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.status import (
    INVALID_KEYS,
    LONG_STROKE,
    STARTS_OUTSIDE,
    STARTS_SUNK,
    launch,
)
from lander_cli.world.terrain import ineffective_terrain_keys, resolve_terrain


def resolve(mission: LanderMission) -> LanderMission:
    craft = mission.craft
    if craft.fuel_capacity is None:
        craft = craft.model_copy(update={"fuel_capacity": mission.start.fuel})
    terrain = resolve_terrain(mission.terrain, mission.seed, craft.width)
    mission = mission.model_copy(update={"craft": craft, "terrain": terrain})
    if not mission.for_engine:  # such an engine has its own ground, start and columns
        _check_physics(mission)
        _check_start(mission)
        _check_limits(mission)
    return mission


def _check_physics(mission: LanderMission) -> None:
    if mission.air and mission.rocket is None and mission.craft.mass is None:
        remedy = "Set craft.mass in kg, or describe the craft with [rocket]."
        raise SettingError("air", "needs the craft's mass", remedy)
    if legs := mission.legs:
        if legs.stroke > 0.0 and legs.crush_accel is None and legs.stiffness is None:
            remedy = "Set the first for struts that crush, or the second for springs."
            raise SettingError("legs.stroke", "needs legs.crush_accel or legs.stiffness", remedy)
        if legs.stiffness is not None and legs.stroke == 0.0:
            remedy = "Set that to each strut's travel, in m."
            raise SettingError("legs.stiffness", "needs legs.stroke", remedy)
    if mission.lunarlander:
        _check_lunarlander(mission)
    radius = mission.physics.radius
    if radius is not None and (lowest := mission.terrain.ground.ys.min()) <= -radius:
        raise SettingError(
            "physics.radius",
            f"the terrain goes down to y = {lowest:g}, which is past the body's centre",
            "Give the radius in metres. y is the height above it.",
        )


def _check_lunarlander(mission: LanderMission) -> None:
    for key in ("legs.stiffness", "legs.crush_accel", "physics.turn_accel", "physics.side_accel"):
        if not sets_any(mission, key):
            remedy = 'Set it, or start from base = "lunarlander".'
            raise SettingError("lunarlander", f"needs {key}", remedy)
    if min(mission.craft.width, mission.craft.height) < 1.0:
        cause = "needs a craft of at least 1 × 1 m, which holds its hull"
        raise SettingError("lunarlander", cause, "Raise craft.width or craft.height.")


def _check_start(mission: LanderMission) -> None:
    start, ground, status = mission.start, mission.terrain.ground, launch(mission)[1][0]
    if status == STARTS_OUTSIDE:
        raise SettingError(
            INVALID_KEYS[status],
            f"{start.x:g} is outside the terrain",
            f"Start between x = {ground.left:g} and {ground.right:g}.",
        )
    if status == LONG_STROKE:
        cause = f"is more than half the craft's height of {mission.craft.height:g} m"
        raise SettingError(INVALID_KEYS[status], cause, "Shorten it, or raise craft.height.")
    if status == STARTS_SUNK:
        raise SettingError(
            INVALID_KEYS[status],
            f"at y = {start.y:g} the craft starts inside the ground",
            f"Upright, it would rest at y = {standing_y(ground, box_of(mission), start.x):g}. "
            "Start higher, or set start.on_ground = true.",
        )


def _check_limits(mission: LanderMission) -> None:
    """Refuse a limit on an optional column that this mission's flights do not have."""
    needs = {column.name: column.needs for column in COLUMNS}
    for name, limit, _ in limits_of(mission):
        if (key := needs.get(limit.measure)) and not sets_any(mission, key):
            raise SettingError(f"limits.{name}", f"needs {key}", "Set that, or remove the limit.")


def ineffective_keys(mission: LanderMission) -> dict[str, str]:
    ineffective = {}
    if mission.rocket is not None:
        for key in ("max_accel", "fuel_per_dv"):
            ineffective[f"physics.{key}"] = "[rocket] describes the engine"
    if mission.start.on_ground:
        for key in ("y", "vx", "vy", "angle", "spin"):
            ineffective[f"start.{key}"] = "start.on_ground stands the craft still and upright"
    ineffective |= ineffective_terrain_keys(mission.terrain)
    ineffective |= _ineffective_physics(mission)
    if is_seeded(mission):
        ineffective.pop("seed", None)
    faults = mission.faults or FaultKeys.model_construct()
    for key, others in FAULT_DETAILS.items():
        if getattr(faults, key) == FaultKeys.model_fields[key].default:
            ineffective |= {f"faults.{other}": f"faults.{key} is not set" for other in others}
    if faults.position_noise or faults.velocity_noise or faults.angle_noise:
        ineffective.pop("seed", None)
    else:
        ineffective["faults.noise_seed"] = "no sensor has any noise"
    if mission.pilot is None:
        ineffective |= dict.fromkeys(NOISE_KEYS, "only a pilot reads the sensors")
    return ineffective


def _ineffective_physics(mission: LanderMission) -> dict[str, str]:
    physics, ineffective = mission.physics, {}
    if physics.turn_accel is None:
        reason = "without physics.turn_accel the craft has no inertia"
        ineffective["start.spin"] = reason
        if mission.legs is None:
            ineffective["physics.spin_damping"] = reason
    if physics.drag is None and mission.air is None:
        for key in ("wind", "gusts"):
            ineffective[f"physics.{key}"] = "without physics.drag or [air] the craft feels no wind"
    if mission.legs and mission.legs.stiffness is None:
        ineffective["legs.damping"] = "without legs.stiffness the struts are no springs"
    if mission.lunarlander:
        ineffective["legs.restitution"] = "the legs of [lunarlander] absorb every impact"
    if physics.gusts is None:
        ineffective["physics.gust_seed"] = "physics.gusts is not set"
    if mission.rocket is not None:
        ineffective["craft.mass"] = "[rocket] gives the mass"
    elif mission.air is None:
        ineffective["craft.mass"] = "only [air] needs the mass"
    return ineffective
