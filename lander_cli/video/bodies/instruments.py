"""What the instruments of a scene of bodies read."""

from lander_cli.model.schema import BODY, speeds
from lander_cli.physics.bodies.measures import energies
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.video.bodies.track import BodiesInstant
from lander_cli.video.overlay.panel import Reading, figures
from lander_cli.video.painters import Look
from lander_cli.video.units import converted

_PREFIXES = ("", "k", "M", "G", "T")


def readings(mission: BodiesMission, state: BodiesInstant, look: Look) -> list[Reading]:
    fastest, unit = converted(float(speeds(state.bodies).max(initial=0.0)), "m/s", look.units)
    if mission.paddle:
        last = Reading("SCORE", "SCORE", f"{state.hits}", colour=look.theme.good)
    else:
        joules = sum(energies(mission, state.bodies))
        power = min((len(f"{abs(joules):.0f}") - 1) // 3, len(_PREFIXES) - 1)
        last = Reading("ENERGY", "E", figures(joules / 1000**power), f"{_PREFIXES[power]}J")
    return [
        Reading("TIME", "T s", figures(state.t, 2), "s"),
        Reading("BODIES", "N", f"{len(state.bodies[BODY])}"),
        Reading("FASTEST", f"V {unit}", figures(fastest), unit),
        last,
    ]
