"""What the lander's instruments read, and the warnings drawn round the craft."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from lander_cli.kinds.lander.model import STATES
from lander_cli.kinds.lander.settings import LanderMission, Limits
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas, Decal
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import State
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import Reading, figures, gauge

LOW_FUEL = 0.2
_COLUMNS = ("t", "altitude", "vy", "vx", "angle", "throttle", "fuel")  # of the instruments
_STATE_COLOURS = (theme.MUTED, theme.ACCENT, theme.CAUTION, theme.GOOD, theme.BAD)


def state_line(state: State) -> Line:
    return Line(STATES[state.state].replace("_", " "), _STATE_COLOURS[state.state])


def readings(
    mission: LanderMission, state: State, clock: float, absent: Collection[str] = ()
) -> list[Reading]:
    """Return the instruments, but for those of the `absent` columns."""
    sinking, drifting, leaning = (
        theme.BAD if over else theme.INK for over in over_limits(mission.limits, state)
    )
    altitude, unit = (
        (state.altitude / 1000, "km") if state.altitude >= 1e4 else (state.altitude, "m")
    )
    fuel = (
        state.fuel / mission.craft.fuel_capacity if mission.craft.fuel_capacity else 0 * state.fuel
    )
    low, lit = fuel < LOW_FUEL, clock % 0.5 < 0.25
    instruments = [
        Reading("TIME", "TIME s", figures(state.t, 2, digits=5), "s"),
        Reading("ALTITUDE", f"ALT {unit}", figures(altitude, 2 if altitude < 10 else 1), unit),
        Reading("VERTICAL", "VY m/s", _speed(state.vy), "m/s", sinking),
        Reading("HORIZONTAL", "VX m/s", _speed(state.vx), "m/s", drifting),
        Reading("TILT", "TILT", figures(state.angle), "°", leaning),
        gauge("THROTTLE", "THROT", state.throttle, theme.CAUTION),
        gauge(
            "FUEL",
            "FUEL",
            fuel,
            (theme.BAD if lit else theme.mix(theme.RULE, theme.BAD, 0.2)) if low else theme.GOOD,
            theme.BAD if low and (lit or fuel > 0) else theme.INK,
        ),
    ]
    return [each for name, each in zip(_COLUMNS, instruments, strict=True) if name not in absent]


def over_limits(limits: Limits, state: State) -> tuple[bool, bool, bool]:
    """Whether the vertical speed, horizontal speed and tilt would fail a touchdown now."""
    return (
        abs(state.vy) >= limits.max_vertical_speed,
        abs(state.vx) >= limits.max_horizontal_speed,
        abs(state.angle) >= limits.max_tilt,
    )


def paint_warnings(
    canvas: Canvas, figure: Figure, limits: Limits, state: State, unit: float
) -> None:
    """Paint red corners when too fast; an arrow that shows the way to turn when tilted too far."""
    sinking, drifting, leaning = over_limits(limits, state)
    width, reach = max(1.0, 1.3 * unit), round(min(figure.radius, canvas.height) + 4 * unit)
    if sinking or drifting:
        _corners(reach, width).lay(canvas, figure.x, figure.y)
    if leaning:
        _turn_arrow(reach, width, state.angle > 0).lay(canvas, figure.x, figure.y - 1.3 * reach)


@lru_cache(maxsize=2)
def _corners(reach: int, width: float) -> Decal:
    def draw(canvas: Canvas, centre: int) -> None:
        bar, arm = round(width), round(0.32 * reach)
        for near, sign in ((centre - reach, 1), (centre + reach, -1)):
            for far, other in ((centre - reach, 1), (centre + reach, -1)):
                for across, down in ((arm, bar), (bar, arm)):
                    left, right = sorted((near, near + sign * across))
                    top, bottom = sorted((far, far + other * down))
                    canvas.fill(left, top, right, bottom, theme.BAD)

    return Decal(reach, draw)


@lru_cache(maxsize=2)
def _turn_arrow(reach: int, width: float, leftward: bool) -> Decal:
    def draw(canvas: Canvas, centre: int) -> None:
        arc, radius = np.linspace(0.42, -0.42, 9) * (1 if leftward else -1), 1.4 * reach
        xs, ys = centre + radius * np.sin(arc), centre + radius * (0.95 - np.cos(arc))
        canvas.arrow(xs, ys, 1.2 * width, theme.CAUTION, 4 * width)

    return Decal(0.6 * reach + 4 * width, draw)


def _speed(value: float) -> str:
    return figures(value, 2 if abs(value) < 10 else 1)
