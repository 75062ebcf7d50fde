"""Refuses a course that cannot be driven, and tells which keys have no effect."""

from lander_cli.model.settings import SettingError
from lander_cli.physics.rover.course import course_of
from lander_cli.physics.rover.settings import RoverMission, Surface
from lander_cli.physics.rover.state import launch

_SHAPES = (["x", "y", "radius"], ["region"], ["points", "width"])


def resolve(mission: RoverMission) -> RoverMission:
    for index, zone in enumerate(mission.surface):
        _check_shape(f"surface.{index}", zone)
    if mission.pilot == "auto" and not mission.waypoint:
        raise SettingError(
            "pilot", "the built-in driver has nowhere to go", "Add a [[waypoint]] with x and y."
        )
    start = mission.start
    gap = launch(mission, course_of(mission))[1][0]
    if gap <= 0.0:
        raise SettingError(
            "start.x",
            f"at ({start.x:g}, {start.y:g}) the car starts {abs(gap):.3g} m inside an obstacle",
            f"Start more than craft.radius, {mission.craft.radius:g} m, from its edge.",
        )
    return mission


def _check_shape(key: str, zone: Surface) -> None:
    given = [name for shape in _SHAPES for name in shape if getattr(zone, name) is not None]
    if given not in _SHAPES:
        raise SettingError(
            key,
            f"is not one shape: it has {', '.join(given) or 'no place'}",
            "Give x, y and radius; or region = [x0, y0, x1, y1]; or points and width.",
        )
    if zone.region and not (zone.region[0] < zone.region[2] and zone.region[1] < zone.region[3]):
        remedy = "Give [x0, y0, x1, y1], with x0 below x1 and y0 below y1."
        raise SettingError(f"{key}.region", "is empty", remedy)


def ineffective_keys(mission: RoverMission) -> dict[str, str]:
    ineffective = {
        "seed": "nothing in a rover mission is random",
        "sim.integrator": "the rover has one integrator",
    }
    if mission.pilot != "auto":
        ineffective["driver"] = "the built-in driver is not driving"
    if not mission.waypoint:
        for key in ("limits.max_slip", "limits.max_speed"):
            ineffective[key] = "it is judged at the last waypoint, and there is none"
    return ineffective
