"""How the paddle answers its control, and the built-in pilot that plays it."""

from typing import NamedTuple

import numpy as np

from lander_cli.kinds.bodies.settings import BodiesMission
from lander_cli.kinds.protocol import Frames
from lander_cli.numerics.jit import floor
from lander_cli.numerics.scalars import clamp


class Rail(NamedTuple):
    """The paddle's size and travel."""

    y: float
    half: float
    stride: float  # metres in one frame at full `move`
    width: float  # of the box

    def travel(self, x: float, move: float) -> float:
        """How far it goes in one frame; it stops at the walls."""
        return clamp(move * self.stride, self.half - x, self.width - self.half - x)


def rail_of(mission: BodiesMission) -> Rail | None:
    if (paddle := mission.paddle) is None:
        return None
    stride = (paddle.speed or 0.0) / mission.sim.rate
    return Rail(paddle.y or 0.0, (paddle.width or 0.0) / 2.0, stride, mission.world.width)


def chase(rail: Rail, gravity: float, x: float, bodies: Frames) -> float:
    """The `move` towards where the next body will come down, with its bounces off the sides."""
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
