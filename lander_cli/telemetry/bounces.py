"""Impacts that no row shows on the ground, since the craft is in the air again by the next."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.bounds import BRAKING, COARSE_STEP
from lander_cli.telemetry.descents import NEAR, TOUCHING
from lander_cli.telemetry.noise import Noise
from lander_cli.telemetry.steady_thrust import engine_braking
from lander_cli.telemetry.stops import HARD, stops_in_speed

_LONGEST = 0.25  # seconds, of a step over which a fall is to show above the noise
_HAIR = 0.02  # of a step's fall: a row that is so low is the impact's own


class Bounce(NamedTuple):
    speed: float
    t: float
    sure: bool = True  # if not, an engine could have stopped the craft between the two rows
    error: float = 0.0  # by which noise may have raised the speed


def bounces(t: Floats, heights: Floats, noise: Noise, vy: Floats) -> list[Bounce]:
    """Return each fall that ends at the ground between two readings. Only `vy` may have gaps."""
    if len(t) < 5:
        return []
    band = max(NEAR * noise.size, TOUCHING)
    step = float(np.median(np.diff(t)))
    stride = int(min(3.0 * band / HARD, _LONGEST) / step)
    rows = slice(None, None, max(min(stride, len(t) // 5), 1))
    engine = engine_braking(t, heights, vy)
    found = _in_heights(t[rows], heights[rows], vy[rows], band, step >= COARSE_STEP, engine)
    for row, speed, level, _ in stops_in_speed(t, heights, vy):
        if abs(level) < band + speed * (t[row] - t[row - 1]):
            found.append(Bounce(speed, _arrival(t, heights, row - 1, speed)))
    return found


def near_miss(t: Floats, heights: Floats, noise: Noise, row: int) -> Bounce:
    """Return the bounce that it would be, if a turn within the noise of the ground is one."""
    band = NEAR * noise.size
    high = int(np.flatnonzero(heights[:row] > heights[row] + 3.0 * band).max(initial=0))
    time = float(t[row] - t[high])
    return Bounce((heights[high] - heights[row]) / time, float(t[row]), False, band / time)


def _in_heights(
    t: Floats, heights: Floats, vy: Floats, band: float, coarse: bool, engine: float
) -> list[Bounce]:
    """Find each row from which the path leads through the ground, though the next is above it.

    One that is not sure must be followed by a rise, unless the rows are too `coarse` to show one.
    It is none if the logged speed changes no faster than the `engine` has braked elsewhere.
    """
    steps, falls = np.diff(t), -np.diff(heights)
    earlier, last, across, later = ((falls / steps)[n : len(steps) - 3 + n] for n in range(4))
    gain = 2.0 * (last - earlier) / (t[2:-2] - t[:-4])
    gain[(gain > 0.0) & (falls[1:-2] < 10.0 * band)] = 0.0  # noise could make it
    left, step = heights[2:-2], steps[2:-1]
    speeds = np.fmin(last + gain * steps[1:-2] / 2.0, -vy[2:-2])
    falling = (falls[1:-2] > 2.0 * band) & (np.minimum(earlier, speeds) > last / 3.0)
    through = (left > TOUCHING) & (left < (speeds + gain * step / 2.0) * step + band)
    turned = (heights[3:-1] > TOUCHING) & (across < 1.5 * speeds)
    turned &= later < np.minimum(earlier, last) / 2.0
    sure = (
        (speeds - later > BRAKING * (t[3:-1] - t[1:-3]))
        | (speeds + vy[3:-1] > BRAKING * step)
        | (speeds**2 > 2.0 * BRAKING * (left + band))
    )
    turned &= sure | coarse | (falls[3:] < -band)
    turned &= ~(np.abs(np.diff(vy))[2:-1] < engine * step) | (
        -vy[2:-2] * step > left + engine * step**2 / 2.0
    )
    turned &= ~((vy[3:-1] < -speeds / 2.0) & (across > -0.8 * vy[3:-1]))  # it is still falling
    errors = np.where(np.isnan(vy[2:-2]), band / steps[1:-2], 0.0)
    return [
        Bounce(speeds[n], _arrival(t, heights, n + 2, speeds[n]), sure[n], errors[n])
        for n in np.flatnonzero(falling & through & turned).tolist()
    ]


def _arrival(t: Floats, heights: Floats, row: int, speed: float) -> float:
    """Return when a fall from a row meets the ground, which is before the next row."""
    step = t[row + 1] - t[row]
    share = heights[row] / speed / step
    return float(t[row] + step * min(share, 1.0 - _HAIR) * (share > _HAIR))
