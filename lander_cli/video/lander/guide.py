"""The words beside a lander's live picture."""

from lander_cli.physics.lander.settings import LanderMission
from lander_cli.text import number
from lander_cli.video.guides import Guide, limit_terms

_LIMITS = {
    "max_vertical_speed": ("Vertical speed under {}", "m/s"),
    "max_horizontal_speed": ("Horizontal speed under {}", "m/s"),
    "max_tilt": ("Tilt under {}", "°"),
    "max_spin": ("Spin under {}", "°/s"),
    "max_slope": ("Ground that slopes by under {}", "°"),
    "min_fuel": ("At least {} of fuel left", ""),
}
_UNITS = (
    "Heights are in metres, speeds in m/s and angles in degrees. Up, right and clockwise are "
    "positive."
)
_MARKS = (
    "Corners round the craft mean too fast, and a curved arrow too tilted. They are grey near the "
    "ground, and red when the limit is about to be broken.",
    "The fuel gauge blinks when it is low. Beyond the dashed lines, the craft is out of bounds.",
)


def guide(mission: LanderMission) -> Guide:
    physics, legs = mission.physics, mission.legs
    goal, terms, notes = f"Land gently {_place(mission)}", limit_terms(mission, _LIMITS), []
    if physics.turn_accel is not None:
        notes.append("The craft keeps spinning after a turn. Turn the other way to stop it.")
    if (physics.drag or mission.air) and (physics.wind or physics.gusts):
        notes.append("Streaks show the wind, which blows the craft along.")
    if legs is None:
        terms.append("Feet first: the first contact is judged")
    else:
        goal += ", and come to rest on your feet"
        terms.append("Every impact is judged, and the hull must never touch")
        if legs.stroke:
            terms.append(f"Neither strut crushed by all of its {number(legs.stroke, 'm')}")
        notes.append("The flight goes on after contact. Let go of the controls to come to rest.")
    return Guide(f"{goal}.", terms, _UNITS, [*notes, *_MARKS])


def _place(mission: LanderMission) -> str:
    if not mission.limits.require_pad:
        return "anywhere"
    if len(mission.pads) <= 1:
        return "on the pad"
    if mission.terrain.target is None:
        return "on any pad"
    away = sum(mission.target_pads[0]) / 2 - mission.start.x
    side = "left" if away < 0 else "right"
    return f"on the pad {number(abs(away), 'm')} to the {side} of the start"
