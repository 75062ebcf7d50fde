"""The ground under a log: a mission's own, or one fitted to a log that has no mission."""

from collections.abc import Mapping
from math import isnan, nan

import numpy as np

from lander_cli.model.settings import FARTHEST, MAX_FRAMES
from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Entry, Floats
from lander_cli.physics.lander.box import Box, altitude_of, box_of
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.telemetry.log import LogError
from lander_cli.world.ground import Ground, ground_through
from lander_cli.world.terrain import Span, Terrain

_MARGIN = 200.0  # metres of ground beyond the path, on each side
_MOST_POINTS = 2000


def standing_heights(mission: LanderMission, columns: Mapping[str, Floats], level: bool) -> Floats:
    """Return each row's y at which a foot touches the mission's ground, or with `level`, ground at
    0.

    A craft whose angle is unknown is upright.
    """
    ground = ground_through([(0.0, 0.0), (1.0, 0.0)]) if level else mission.terrain.ground
    box = box_of(mission)
    xs = columns["x"]
    if level and "angle" not in columns:
        return np.full(len(xs), box.half_height)
    angles = np.nan_to_num(columns.get("angle", np.zeros(len(xs))))
    _stand.expect(len(xs) / 3)
    _stand(
        ground, box, np.array(xs, np.float64), np.array(angles, np.float64), ys := np.empty(len(xs))
    )
    return ys


@Entry
def _stand(ground: Ground, box: Box, xs: Floats, angles: Floats, ys: Floats) -> None:
    for row in range(len(xs)):
        sin, cos = sincos(angles[row])
        ys[row] = nan if isnan(xs[row]) else -altitude_of(ground, box, xs[row], 0.0, sin, cos)


def fitted_mission(mission: LanderMission, columns: Mapping[str, Floats]) -> LanderMission:
    """Return the mission with the log's start, rate and ground, for drawing and judging it."""
    t, xs = columns["t"], columns["x"]
    heights = columns["y"] - columns["altitude"] - standing_heights(mission, columns, level=True)
    if not max(np.abs(values).max() for values in (xs, columns["y"], heights)) < FARTHEST / 2:
        remedy = "Convert it with --scale, or bring it nearer with --offset."
        raise LogError(f"the path lies over {FARTHEST / 2:g} m from the origin", remedy)
    points = _ground_under(xs, heights, max(mission.craft.width + mission.craft.height, 1.0))

    step = float(np.sort(np.diff(t))[(len(t) - 2) // 2])
    rate = max(min(float(f"{1.0 / step:.6g}"), 1e6, MAX_FRAMES / 2 / float(t[-1])), 1e-3)
    start = {
        name: value
        for name in ("x", "y", "vx", "vy", "angle", "fuel")
        if name in columns and not isnan(value := float(columns[name][0]))
    }
    start["fuel"] = max(start.get("fuel", mission.start.fuel), 0.0)
    fitted = mission.model_copy(
        update={
            "sim": mission.sim.model_copy(
                update={"rate": rate, "max_time": float(t[-1]) + 2 / rate}
            ),
            "craft": mission.craft.model_copy(update={"fuel_capacity": start["fuel"]}),
            "terrain": Terrain(points=points, pads=()),
        }
    )
    # The ground where the path ends may lie above a start nearby.
    first = {name: values[:1] for name, values in columns.items()}
    inside = first["y"] < standing_heights(fitted, first, level=False)
    start["on_ground"] = bool(first["altitude"][0] <= 0.0 or inside[0])
    return fitted.model_copy(update={"start": mission.start.model_copy(update=start)})


def _ground_under(xs: Floats, heights: Floats, size: float) -> tuple[Span, ...]:
    """Return the lowest ground seen in each stretch, and level where the path starts and ends."""
    left, right = float(xs.min()) - _MARGIN - size, float(xs.max()) + _MARGIN + size
    heights = np.rint(heights * 1e9) / 1e9 + 0.0
    end, start = (float(xs[-1]), float(heights[-1])), (float(xs[0]), float(heights[0]))
    points: list[Span] = []
    if heights.max() - heights.min() > 1e-6:
        width = max(size, (right - left) / _MOST_POINTS)
        stretches = np.floor((xs - left) / width).astype(np.int64)
        lowest = np.full(int(stretches.max()) + 1, np.inf)
        np.minimum.at(lowest, stretches, heights)
        seen = np.flatnonzero(lowest < np.inf)
        points = list(
            zip((left + (seen + 0.5) * width).tolist(), lowest[seen].tolist(), strict=True)
        )
        for x, y in (start, end):
            points = [point for point in points if abs(point[0] - x) > 1.5 * size]
            points += [(x - size, y), (x + size, y)]
    points = [point for point in sorted(points) if left < point[0] < right] or [end]
    return ((left, points[0][1]), *points, (right, points[-1][1]))
