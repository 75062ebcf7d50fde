"""The bodies' part in the charts: a few paths in the box, and totals for each frame."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection

from lander_cli.flight.model import Flight
from lander_cli.model.schema import BODY, Frames, concatenate, speeds
from lander_cli.physics.bodies.measures import energies, living, overlaps
from lander_cli.physics.bodies.paddle import rail_of
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.simulation import scenery_of
from lander_cli.reports.panels import GOAL, ChartPanel, Charts

_MOST_PATHS = 8
_MOST_FRAMES = 2000


def _series(flight: Flight) -> Frames:
    assert isinstance(flight.mission, BodiesMission)
    count, totals = len(flight.outline["t"]), []
    places = np.linspace(0, count - 1, min(count, _MOST_FRAMES)).round().astype(int)
    for place in places.tolist():
        rows = living(flight.rows_of(place))
        kinetic, potential = energies(flight.mission, rows)
        most = speeds(rows).max(initial=0), overlaps(rows).max(initial=0)
        totals.append((kinetic + potential, kinetic, *most, len(rows[BODY])))
    names = "energy", "kinetic", "fastest", "overlap", "bodies"
    own = dict(zip(names, np.array(totals).T, strict=True))
    return own | {name: flight.outline[name][places] for name in ("t", "move", "push", "hits")}


def _paths(flight: Flight) -> Sequence[Frames]:
    """Return the paths of a few bodies, evenly spread over their numbers."""
    assert isinstance(flight.mission, BodiesMission)
    total = flight.mission.total
    chosen = np.linspace(0, max(total - 1, 0), min(total, _MOST_PATHS)).round()
    blocks = []
    for block in flight.blocks():
        flags = np.isin(block[BODY], chosen)
        blocks.append({name: block[name][flags] for name in (BODY, "x", "y")})
    rows = concatenate(blocks)
    return [
        {name: rows[name][rows[BODY] == body] for name in "xy"} for body in np.unique(rows[BODY])
    ]


def _scenery(axes: Axes, flights: Sequence[Flight]) -> None:
    """Draw the first flight's box, and every body where it ends."""
    mission, last = flights[0].mission, living(flights[0].rows_of(-1))
    assert isinstance(mission, BodiesMission)
    width, height, fixed = mission.world.width, mission.world.height, scenery_of(mission)
    if fixed.ground is not None:
        xs = fixed.ground.xs.clip(0, width)
        ys = np.interp(xs, fixed.ground.xs, fixed.ground.ys).clip(0)
        axes.fill_between(xs, 0, ys, facecolor="#a9a9a4", edgecolor="#666")
    axes.plot((0, width, width, 0, 0), (0, 0, height, height, 0), color="#666", linewidth=1)
    axes.add_collection(LineCollection(list(fixed.segments.reshape(-1, 2, 2)), colors="#444"))
    if rail := rail_of(mission):
        x = flights[0].outline["paddle_x"][-1]
        axes.plot((x - rail.half, x + rail.half), (rail.y, rail.y), color=GOAL, linewidth=3)
    diameters, centres = 2 * last["radius"], np.column_stack((last["x"], last["y"]))
    axes.add_collection(
        EllipseCollection(
            diameters,
            diameters,
            0,
            units="xy",
            offsets=centres,
            offset_transform=axes.transData,
            facecolor="#c4ccd6",
            rasterized=len(centres) > 1000,
        )
    )
    axes.set_aspect("equal", adjustable="datalim")


CHARTS = Charts(
    _scenery,
    (
        ChartPanel("Energy", "energy", unit="J"),
        ChartPanel("Kinetic energy", "kinetic", unit="J"),
        ChartPanel("Fastest body", "fastest", signs=(1,), unit="m/s", last_limit="max_rest_speed"),
        ChartPanel("Largest overlap", "overlap", signs=(1,), unit="", last_limit="max_overlap"),
        ChartPanel("Bodies", "bodies", unit=""),
        ChartPanel("Push", "push"),
        ChartPanel("Move", "move"),
        ChartPanel("Paddle hits", "hits"),
    ),
    _series,
    _paths,
)
