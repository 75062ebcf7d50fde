"""How the paddle answers its control."""

from typing import NamedTuple

from lander_cli.numerics.scalars import clamp
from lander_cli.physics.bodies.settings import BodiesMission


class Rail(NamedTuple):
    """The paddle's size and travel."""

    y: float
    half: float
    stride: float  # metres in one frame at full `move`
    width: float  # of the box

    def travel(self, x: float, move: float) -> float:
        """Return how far it goes in one frame; it stops at the walls."""
        return clamp(move * self.stride, self.half - x, self.width - self.half - x)


def rail_of(mission: BodiesMission) -> Rail | None:
    if (paddle := mission.paddle) is None:
        return None
    stride = (paddle.speed or 0.0) / mission.sim.rate
    return Rail(paddle.y or 0.0, (paddle.width or 0.0) / 2.0, stride, mission.world.width)
