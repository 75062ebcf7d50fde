"""Warns of a landing without legs that could not last, since nothing simulates what follows it."""

import numpy as np

from lander_cli.errors import warn
from lander_cli.numerics.angles import bearing
from lander_cli.numerics.jit import as_memoryviews
from lander_cli.physics.lander.box import Box, tipping_angle
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.world.ground import Ground, height_at, segment_at


def warn_if_it_would_tip(mission: LanderMission, box: Box, x: float) -> None:
    slope = abs(_resting_slope(mission.terrain.ground, x, box.half_width))
    if slope * box.half_height > box.half_width + 1e-9:
        warn(
            f"{mission.name} is judged LANDED, but could not stand there: it would lean by "
            f"{bearing(slope, 1.0):.0f}°, and tips over at {tipping_angle(box, 0.0):.0f}°. "
            "Add [legs] to simulate that, or set limits.max_slope"
        )


def _resting_slope(ground: Ground, x: float, reach: float) -> float:
    """Return the slope of a plank, centred on x, that is laid on the ground.

    It rests on one point to each side. Each in turn is moved to where the plank would hit first.
    """
    views = as_memoryviews(ground)
    first, last = segment_at(views, x - reach), segment_at(views, x + reach)
    if first == last or not any(views.slopes[first : last + 1]):
        return float(views.slopes[first])
    xs = np.concatenate(([x - reach], ground.xs[first + 1 : last + 1], [x + reach]))
    ends = height_at(views, x - reach), height_at(views, x + reach)
    ys = np.concatenate(([ends[0]], ground.ys[first + 1 : last + 1], [ends[1]]))
    split, left, slope = int(xs.searchsorted(x)), 0, 0.0
    for _ in range(split):
        right = split + int(((ys[split:] - ys[left]) / (xs[split:] - xs[left])).argmax())
        slopes = (ys[right] - ys[:split]) / (xs[right] - xs[:split])
        before, left = left, int(slopes.argmin())
        slope = float(slopes[left])
        if left == before:
            break
    return slope
