"""What the rover's instruments read."""

import numpy as np

from lander_cli.kinds.rover.columns import STATES
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.video import theme
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import Reading, figures, gauge
from lander_cli.video.rover.track import State

_STATE_COLOURS = (theme.MUTED, theme.ACCENT, theme.GOOD, theme.BAD)


def state_line(state: State) -> Line:
    return Line(STATES[state.state], _STATE_COLOURS[state.state])


def readings(mission: RoverMission, state: State) -> list[Reading]:
    limit = mission.limits.max_time
    clock = theme.BAD if limit is not None and state.t >= limit else theme.INK
    handbrake = state.handbrake > 0.0
    return [
        Reading("TIME", "TIME s", figures(state.t, 2, digits=5), "s", clock),
        Reading("SPEED", "V m/s", figures(abs(state.velocity)), "m/s"),
        Reading("WAYPOINTS", "POINTS", f"{state.waypoint}/{len(mission.waypoint)}"),
        gauge("SLIP", "SLIP", state.slip, theme.CAUTION),
        gauge(
            "REVERSE" if state.throttle < 0.0 else "THROTTLE", "THROT", state.throttle, theme.GOOD
        ),
        gauge(
            "H-BRAKE" if handbrake else "BRAKE",
            "HAND" if handbrake else "BRAKE",
            np.fmax(state.brake, state.handbrake),
            theme.BAD,
        ),
    ]
