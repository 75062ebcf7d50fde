"""The words beside the live picture of a scene of bodies."""

from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.text import counted
from lander_cli.video.guides import Guide, limit_terms

_LIMITS = {
    "max_overlap": ("At the end, no overlap of {} diameters or more", ""),
    "max_rest_speed": ("At the end, every body slower than {}", "m/s"),
}
_UNITS = "Distances are in metres, speeds in m/s and energy in joules."
_PUSH = "Press the picture to push the bodies away from that point."


def guide(mission: BodiesMission) -> Guide:
    terms = limit_terms(mission, _LIMITS)
    if mission.paddle is None:
        return Guide(_PUSH, terms, _UNITS, [])
    if hits := mission.limits.min_hits:
        terms.append(f"At least {counted(hits, 'hit')}")
    ending = ": one miss ends it" if mission.paddle.end_on_miss else ""
    return Guide(f"Return the ball with the paddle{ending}.", terms, _UNITS, [_PUSH])
