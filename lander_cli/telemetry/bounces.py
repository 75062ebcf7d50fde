"""Impacts that no row shows on the ground, since the craft is in the air again by the next."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.descents import NEAR, TOUCHING
from lander_cli.telemetry.noise import Noise
from lander_cli.telemetry.stops import stops_in_speed

_HARDEST = 10.0  # m/s²; only the ground stops a craft faster


class Bounce(NamedTuple):
    speed: float
    t: float
    sure: bool = True  # if not, an engine could have stopped the craft between the two rows


def bounces(t: Floats, heights: Floats, noise: Noise, vy: Floats | None) -> list[Bounce]:
    """Return each fall that ends at the ground between two readings. Those have no gaps."""
    if len(t) < 5:
        return []
    band = max(NEAR * noise.size, TOUCHING)
    found = _in_heights(t, heights, band)
    for row, speed, level, _ in [] if vy is None else stops_in_speed(t, heights, vy):
        if abs(level) < band + speed * (t[row] - t[row - 1]):
            found.append(Bounce(speed, _arrival(t, heights, row - 1, speed)))
    return found


def _in_heights(t: Floats, heights: Floats, band: float) -> list[Bounce]:
    """Find each row from which the path leads through the ground, though the next is above it."""
    steps, falls = np.diff(t), -np.diff(heights)
    earlier, last, across, later = ((falls / steps)[n : len(steps) - 3 + n] for n in range(4))
    gain = 2.0 * (last - earlier) / (t[2:-2] - t[:-4])
    speeds, left, step = last + gain * steps[1:-2] / 2.0, heights[2:-2], steps[2:-1]
    falling = (falls[1:-2] > 2.0 * band) & (np.minimum(earlier, speeds) > last / 3.0)
    through = (left > TOUCHING) & (left < (speeds + gain * step / 2.0) * step + band)
    turned = (heights[3:-1] > TOUCHING) & (later < last / 2.0) & (across < 1.5 * speeds)
    sharp = last - later > _HARDEST * (t[3:-1] - t[1:-3])
    sure = sharp | (speeds**2 > 2.0 * _HARDEST * (left + band))
    return [
        Bounce(float(speeds[n]), _arrival(t, heights, n + 2, speeds[n]), bool(sure[n]))
        for n in np.flatnonzero(falling & through & turned).tolist()
    ]


def _arrival(t: Floats, heights: Floats, row: int, speed: float) -> float:
    """Return when a fall from a row meets the ground, which is before the next row."""
    step = t[row + 1] - t[row]
    return float(t[row] + np.clip(heights[row] / speed, 0.01 * step, 0.99 * step))
