"""The rover's part in the charts: its course from above, and where a sweep's drives ended."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon, Rectangle

from lander_cli.flight.model import Flight
from lander_cli.model.schema import speeds
from lander_cli.physics.rover.course import shapes_of
from lander_cli.reports.panels import FAILED, GOAL, LIMIT, PASSED, ChartPanel, Charts, scatter
from lander_cli.video.rover.materials import MATERIALS
from lander_cli.video.theme import mix

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Sweep

_HALF_TURN = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 24))


def _scenery(axes: Axes, flights: Sequence[Flight]) -> None:
    """Draw the first flight's course. It is drawn to scale, so that circles are round."""
    _draw_course(axes, flights[0].mission)


def _dispersion(places: Axes, times: Axes, sweep: "Sweep") -> None:
    mission: Any = sweep.template
    passed, seconds = sweep.sample["passed"], sweep.sample["finish_t"]
    scatter(places, sweep, "end_x", "end_y")
    _draw_course(places, mission)
    places.set(title="Where they ended", xlabel="x (m)", ylabel="y (m)")

    if (arrived := ~np.isnan(seconds)).any():
        sides = [seconds[arrived & passed], seconds[arrived & ~passed]]
        times.hist(sides, 60, stacked=True, color=(PASSED, FAILED), label=("passed", "failed"))
        times.legend(frameon=False)
        if mission.limits.max_time is not None and mission.limits.max_time < 2 * np.nanmax(seconds):
            times.axvline(mission.limits.max_time, color=LIMIT, linestyle=":")
    times.set(title="When they finished (the limit is dotted)", xlabel="t (s)", ylabel="cases")


def _draw_course(axes: Axes, mission: Any) -> None:
    for zone in mission.surface:
        tint = np.divide(mix(MATERIALS[zone.look].colour, (255, 255, 255), 0.68), 255)
        style: Any = {"facecolor": tint, "linewidth": 0, "zorder": 0.6}
        for x0, y0, x1, y1, reach in shapes_of(zone):
            if reach:
                start, end = complex(x0, y0), complex(x1, y1)
                cap = reach * _HALF_TURN * np.exp(1j * np.angle(end - start))
                outline = np.append(end + cap, start - cap)
                axes.add_patch(Polygon(np.column_stack((outline.real, outline.imag)), **style))
            else:  # it may be far larger than the course, so it does not count towards the view
                axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, **style))
    for each in mission.obstacle:
        axes.add_patch(Circle((each.x, each.y), each.radius, color="#666", linewidth=0))
    for number, point in enumerate(mission.waypoint, 1):
        axes.add_patch(Circle((point.x, point.y), point.radius, fill=False, color=GOAL))
        corner = point.x + 0.8 * point.radius, point.y + 0.8 * point.radius
        axes.annotate(str(number), corner, color=GOAL, fontsize=8)
    axes.autoscale_view()
    axes.set_aspect("equal", adjustable="datalim")


CHARTS = Charts(
    _scenery,
    (
        ChartPanel("Speed", "speed", "max_peak_speed", (1,), "m/s", last_limit="max_speed"),
        ChartPanel("Slip", "slip", "max_peak_slip", (1,), last_limit="max_slip"),
        ChartPanel("Heading", "heading", wraps=True),
        ChartPanel("Yaw rate", "yaw_rate"),
        ChartPanel("Throttle", "throttle"),
        ChartPanel("Brake", "brake"),
        ChartPanel("Steering", "steer"),
        ChartPanel("Handbrake", "handbrake"),
    ),
    series=lambda flight: {**flight.arrays, "speed": speeds(flight.arrays)},
    dispersion=_dispersion,
)
