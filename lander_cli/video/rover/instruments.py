"""What the rover's instruments read."""

import numpy as np

from lander_cli.physics.rover.columns import STATES
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import Reading, figures, gauge
from lander_cli.video.painters import Look
from lander_cli.video.rover.track import RoverInstant
from lander_cli.video.theme import Theme
from lander_cli.video.units import converted


def state_line(state: RoverInstant, theme: Theme) -> Line:
    colours = theme.muted, theme.accent, theme.good, theme.bad
    return Line(STATES[state.state], colours[state.state])


def readings(mission: RoverMission, state: RoverInstant, look: Look) -> list[Reading]:
    limit, theme = mission.limits.max_time, look.theme
    speed, unit = converted(abs(state.velocity), "m/s", look.units)
    clock = theme.bad if limit is not None and state.t >= limit else theme.ink
    handbrake = state.handbrake > 0.0
    return [
        Reading("TIME", "TIME s", figures(state.t, 2, digits=5), "s", clock),
        Reading("SPEED", f"V {unit}", figures(speed), unit),
        Reading("WAYPOINTS", "POINTS", f"{state.waypoint}/{len(mission.waypoint)}"),
        gauge("SLIP", "SLIP", state.slip, theme.caution),
        gauge(
            "REVERSE" if state.throttle < 0.0 else "THROTTLE", "THROT", state.throttle, theme.good
        )._replace(name="throttle"),
        gauge(
            "H-BRAKE" if handbrake else "BRAKE",
            "HAND" if handbrake else "BRAKE",
            np.fmax(state.brake, state.handbrake),
            theme.caution,
        )._replace(name="brake"),
    ]
