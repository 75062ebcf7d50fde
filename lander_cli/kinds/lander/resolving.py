"""Fills in the keys that follow from others, and refuses a start that is impossible."""

from lander_cli.kinds.lander.box import box_of, standing_y
from lander_cli.kinds.lander.contact import Pose
from lander_cli.kinds.lander.footing import is_sunk
from lander_cli.kinds.lander.settings import NOISE_KEYS, FaultKeys, LanderMission
from lander_cli.kinds.settings import SettingError
from lander_cli.kinds.terrain import idle_terrain_keys, resolve_terrain
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import is_above
from lander_cli.numerics.jit import plain

_FAULT_DETAILS = {
    "engine_out_at": ("engine_out_for",),
    "stuck_turn": ("stuck_turn_at", "stuck_turn_for"),
    "thrust_loss": ("thrust_loss_at",),
    "fuel_leak": ("fuel_leak_at",),
}


def resolve(mission: LanderMission) -> LanderMission:
    craft = mission.craft
    if craft.fuel_capacity is None:
        craft = craft.model_copy(update={"fuel_capacity": mission.start.fuel})
    terrain = resolve_terrain(mission.terrain, mission.seed, craft.width)
    mission = mission.model_copy(update={"craft": craft, "terrain": terrain})
    _check_start(mission)
    return mission


def _check_start(mission: LanderMission) -> None:
    start, ground = mission.start, plain(mission.terrain.ground)
    if not is_above(ground, start.x):
        raise SettingError(
            "start.x",
            f"{start.x:g} is outside the terrain",
            f"Start between x = {ground.left:g} and {ground.right:g}.",
        )
    box = box_of(mission.craft.width, mission.craft.height)
    pose = Pose(start.x, start.y, *sincos(wrap(start.angle)))
    if not start.on_ground and is_sunk(ground, box, pose):
        raise SettingError(
            "start.y",
            f"at y = {start.y:g} the craft starts inside the ground",
            f"Upright, it would rest at y = {standing_y(ground, box, start.x):g}. "
            "Start higher, or set start.on_ground = true.",
        )


def idle_keys(mission: LanderMission) -> dict[str, str]:
    idle = {}
    if mission.rocket is not None:
        for key in ("max_accel", "fuel_per_dv"):
            idle[f"physics.{key}"] = "[rocket] describes the engine"
    if mission.start.on_ground:
        for key in ("y", "vx", "vy", "angle"):
            idle[f"start.{key}"] = "start.on_ground stands the craft still and upright"
    idle |= idle_terrain_keys(mission.terrain)
    faults = mission.faults or FaultKeys.model_construct()
    for key, others in _FAULT_DETAILS.items():
        if getattr(faults, key) == FaultKeys.model_fields[key].default:
            idle |= {f"faults.{other}": f"faults.{key} is not set" for other in others}
    if faults.position_noise or faults.velocity_noise or faults.angle_noise:
        idle.pop("seed", None)
    else:
        idle["faults.noise_seed"] = "no sensor has any noise"
    if mission.pilot is None:
        idle |= dict.fromkeys(NOISE_KEYS, "only a pilot reads the sensors")
    return idle
