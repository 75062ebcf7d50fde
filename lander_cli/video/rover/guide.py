"""The words beside a rover's live picture."""

from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.guides import Guide, limit_terms

_LIMITS = {
    "max_time": ("Finish in under {}", "s"),
    "max_speed": ("Speed under {} at the finish", "m/s"),
    "max_slip": ("Slip under {} at the finish", ""),
    "max_peak_speed": ("Speed always under {}", "m/s"),
    "max_peak_slip": ("Slip always under {}", ""),
}
_UNITS = "Distances are in metres and speeds in m/s. Slip runs from 0, full grip, to 1 or 100%."


def guide(mission: RoverMission) -> Guide:
    count, notes = len(mission.waypoint), []
    goals = {0: "Drive where you like", 1: "Drive to the waypoint"}
    goal = goals.get(count, f"Drive through {count:,} waypoints in order")
    goal += ", and hit nothing." if mission.obstacle else "."
    if count:
        notes.append("The arrow points to the next waypoint.")
    if mission.limits.max_time is not None:
        notes.append("The clock turns red when the time is up.")
    return Guide(goal, limit_terms(mission, _LIMITS), _UNITS, notes)
