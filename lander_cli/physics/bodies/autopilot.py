"""The built-in pilot, which plays the paddle."""

import numpy as np

from lander_cli.model.schema import Frames
from lander_cli.numerics.jit import floor
from lander_cli.numerics.scalars import clamp
from lander_cli.physics.bodies.paddle import Rail


def guide(rail: Rail, gravity: float, x: float, bodies: Frames) -> float:
    """Return the `move` towards where the next body will come down, with its bounces off the
    sides.
    """
    height, vy = bodies["y"] - bodies["radius"] - rail.y, bodies["vy"]
    falling = np.sqrt(vy * vy + 2.0 * gravity * np.maximum(height, 0.0)) - vy
    coming = np.flatnonzero((falling > 0.0) & (bodies["y"] > rail.y))
    if not len(coming) or rail.stride == 0.0:
        return 0.0
    waits = 2.0 * np.maximum(height[coming], 0.0) / falling[coming]
    first = coming[waits.argmin()]
    radius = float(bodies["radius"][first])
    room = max(rail.width - 2.0 * radius, radius)
    unfolded = float(bodies["x"][first] + bodies["vx"][first] * waits.min()) - radius
    target = radius + abs(unfolded - 2.0 * room * floor(unfolded / (2.0 * room) + 0.5))
    return clamp((target - x) / rail.stride, -1.0, 1.0)
