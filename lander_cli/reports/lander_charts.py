"""The lander's part in the charts: its ground, its instruments, and a sweep's touchdowns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from lander_cli.flight.model import Flight
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.reports.panels import (
    FAILED,
    GOAL,
    LIMIT,
    PASSED,
    ChartPanel,
    Charts,
    plain_log_scale,
    scatter,
)

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Sweep


def _scenery(axes: Axes, flights: Sequence[Flight]) -> None:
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
        axes.plot(ends, level, color=GOAL, linewidth=3, solid_capstyle="butt", zorder=1.5)
    axes.set(xlim=(left, right), ylim=(bottom, top))


def _dispersion(places: Axes, speeds: Axes, sweep: "Sweep") -> None:
    mission: Any = sweep.template
    # Where each case has its own ground, its pad is somewhere else too.
    own_ground = any(key == "seed" or key.startswith("terrain.") for key in sweep.varied)
    from_pad = own_ground and not np.isnan(sweep.sample["miss_distance"]).all()
    xs, passed = (
        sweep.sample["miss_distance" if from_pad else "touchdown_x"],
        sweep.sample["passed"],
    )
    known = ~np.isnan(xs)
    if known.any():
        sides = [xs[known & passed], xs[known & ~passed]]
        places.hist(
            sides, 80, stacked=True, color=(PASSED, FAILED), label=("passed", "failed"), log=True
        )
        plain_log_scale(places)
        places.legend(frameon=False)
    if not (own_ground or mission.for_engine):
        spans = [(left, right - left) for left, right in mission.pads]
        look: Any = {"color": GOAL, "alpha": 0.15, "linewidth": 0, "zorder": 0}
        places.broken_barh(spans, (0, 1), transform=places.get_xaxis_transform(), **look)
    places.set(title="Where they touched down (the pad is green)", xlabel="x (m)", ylabel="cases")
    if from_pad:
        places.set(title="How far from its own pad each touched down", xlabel="miss distance (m)")

    scatter(speeds, sweep, "touchdown_vx", "touchdown_vy")
    across, down = mission.limits.max_horizontal_speed, mission.limits.max_vertical_speed
    speeds.plot([-across, -across, across, across], [0, -down, -down, 0], ":", color=LIMIT)
    speeds.set(title="How fast (the limits are dotted)", xlabel="vx (m/s)", ylabel="vy (m/s)")


CHARTS = Charts(
    _scenery,
    (
        ChartPanel("Altitude", "altitude"),
        ChartPanel("Vertical speed", "vy"),
        ChartPanel("Horizontal speed", "vx"),
        ChartPanel("Tilt", "angle", wraps=True),
        ChartPanel("Throttle", "throttle"),
        ChartPanel("Fuel", "fuel"),
    ),
    dispersion=_dispersion,
    margins=(
        ChartPanel("How near to overturning", "margin_overturn", unit="°"),
        ChartPanel("Stroke left in the struts", "margin_stroke", unit="m"),
    ),
)
