"""What the lander's instruments read."""

from collections.abc import Collection

from lander_cli.physics.lander.model import LANDED, STATES
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.video.lander.track import LanderInstant
from lander_cli.video.lander.warnings import Warnings
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import Reading, figures, gauge
from lander_cli.video.painters import Look
from lander_cli.video.theme import Theme, mix
from lander_cli.video.units import converted, long_length

LOW_FUEL, LAST_FUEL = 0.2, 0.05  # shares of the tank
_COLUMNS = ("t", "altitude", "vy", "vx", "angle", "throttle", "fuel")  # of the instruments
_CALM = Warnings()


def state_line(state: LanderInstant, theme: Theme) -> Line:
    if state.touching and state.state < LANDED:
        return Line("CONTACT", theme.caution)
    colours = theme.muted, theme.accent, theme.caution, theme.good, theme.bad
    return Line(STATES[state.state].replace("_", " "), colours[state.state])


def readings(
    mission: LanderMission,
    state: LanderInstant,
    clock: float,
    look: Look,
    warnings: Warnings = _CALM,
    absent: Collection[str] = (),
) -> list[Reading]:
    """Return the instruments, but for those of the `absent` columns."""
    theme = look.theme
    sinking, drifting, leaning = ((theme.ink, theme.caution, theme.bad)[each] for each in warnings)
    altitude, unit = long_length(state.altitude, look.units)
    (vy, speed), (vx, _) = (converted(each, "m/s", look.units) for each in (state.vy, state.vx))
    instruments = [
        Reading("TIME", "TIME s", figures(state.t, 2, digits=5), "s"),
        Reading("ALTITUDE", f"ALT {unit}", _fine(altitude), unit),
        Reading("VERTICAL", f"VY {speed}", _fine(vy), speed, sinking),
        Reading("HORIZONTAL", f"VX {speed}", _fine(vx), speed, drifting),
        Reading("TILT", "TILT", figures(state.angle), "°", leaning),
        gauge("THROTTLE", "THROT", state.throttle, theme.caution),
        _fuel_gauge(mission, state.fuel, clock, theme),
    ]
    return [each for name, each in zip(_COLUMNS, instruments, strict=True) if name not in absent]


def _fuel_gauge(mission: LanderMission, fuel: float, clock: float, theme: Theme) -> Reading:
    tank = mission.craft.fuel_capacity
    share = fuel / tank if tank else 0 * fuel
    if not share < LOW_FUEL:
        return gauge("FUEL", "FUEL", share, theme.good)
    colour = theme.bad if share < LAST_FUEL else theme.caution
    if clock % 0.5 < 0.25:
        return gauge("FUEL", "FUEL", share, colour, colour)
    return gauge("FUEL", "FUEL", share, mix(theme.rule, colour, 0.2), colour if share else None)


def _fine(value: float) -> str:
    return figures(value, 2 if abs(value) < 10 else 1)
