"""What the charts show for each kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from lander_cli.flight.record import Flight
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.protocol import Frames
from lander_cli.reports import bodies_chart
from lander_cli.reports.rover_charts import draw_courses


@dataclass(frozen=True)
class Panel:
    title: str
    column: str
    limit: str = ""  # the key in [limits] to mark
    signs: tuple[int, ...] = (-1, 1)
    unit: str | None = None  # for a series that is no column


@dataclass(frozen=True)
class Charts:
    scenery: Callable[[Axes, Sequence[Flight]], None]  # drawn after the paths, so it can frame them
    panels: tuple[Panel, ...]
    errors: tuple[str, ...]  # the columns whose error is charted
    # What the panels show against `t`, and the x and y of each path to draw.
    series: Callable[[Flight], Frames] = lambda flight: flight.arrays
    paths: Callable[[Flight], Sequence[Frames]] = lambda flight: [flight.arrays]


def _terrain(axes: Axes, flights: Sequence[Flight]) -> None:
    missions = [f.mission for f in flights if isinstance(f.mission, LanderMission)]
    left, right = axes.get_xlim()
    for low, high in missions[0].pads[:1] if len(missions[0].pads) == 1 else ():
        left, right = min(left, low), max(right, high)
    margin = max(0.15 * (right - left), 30.0)
    left, right = left - margin, right + margin
    outlines = {}
    for mission in missions:
        ground = mission.terrain.ground
        xs = np.concatenate(([left], ground.xs[(ground.xs > left) & (ground.xs < right)], [right]))
        outlines[mission.terrain.points] = xs, np.interp(xs, ground.xs, ground.ys)
    top = max(axes.get_ylim()[1], *(ys.max() + 1.0 for _, ys in outlines.values()))
    bottom = min(ys.min() for _, ys in outlines.values())
    bottom -= 0.06 * (top - bottom)
    for xs, ys in outlines.values():
        axes.fill_between(
            xs, bottom, ys, facecolor="#a9a9a4", edgecolor="#666", alpha=1 / len(outlines)
        )
    for mission in missions:
        # One line, broken between the pads, since there may be thousands.
        ends = [x for pad in mission.pads for x in (*pad, np.nan)]
        level = np.interp(ends, mission.terrain.ground.xs, mission.terrain.ground.ys)
        axes.plot(ends, level, color="#1b8a3f", linewidth=3, solid_capstyle="butt", zorder=1.5)
    axes.set(xlim=(left, right), ylim=(bottom, top))


CHARTS = {
    "lander": Charts(
        _terrain,
        (
            Panel("Altitude", "altitude"),
            Panel("Vertical speed", "vy", "max_vertical_speed"),
            Panel("Horizontal speed", "vx", "max_horizontal_speed"),
            Panel("Tilt", "angle", "max_tilt"),
            Panel("Throttle", "throttle"),
            Panel("Fuel", "fuel", "min_fuel", (1,)),
        ),
        ("x", "y", "vx", "vy", "angle", "fuel"),
    ),
    "bodies": Charts(
        bodies_chart.scenery,
        (
            Panel("Energy", "energy", unit="J"),
            Panel("Kinetic energy", "kinetic", unit="J"),
            Panel("Fastest body", "fastest", "max_rest_speed", (1,), "m/s"),
            Panel("Bodies", "bodies", unit=""),
            Panel("Move", "move"),
            Panel("Paddle hits", "hits"),
        ),
        ("x", "y", "vx", "vy", "angle", "spin"),
        bodies_chart.series,
        bodies_chart.paths,
    ),
    "rover": Charts(
        draw_courses,
        (
            Panel("Speed along x", "vx"),
            Panel("Speed along y", "vy"),
            Panel("Heading", "heading"),
            Panel("Slip", "slip", "max_slip", (1,)),
            Panel("Throttle", "throttle"),
            Panel("Brake", "brake"),
            Panel("Steering", "steer"),
            Panel("Handbrake", "handbrake"),
        ),
        ("x", "y", "vx", "vy", "heading", "slip"),
    ),
}
