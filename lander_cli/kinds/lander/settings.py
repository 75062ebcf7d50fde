"""A lander mission's keys and their defaults."""

from typing import Annotated, Literal

from pydantic import Field

from lander_cli.kinds.settings import (
    Coordinate,
    Flag,
    Mission,
    NotNegative,
    Number,
    Positive,
    Table,
)
from lander_cli.kinds.terrain import Span, Terrain
from lander_cli.numerics.ground import height_at

Size = Annotated[float, Field(strict=True, ge=0, le=1e6)]


class Physics(Table):
    gravity: NotNegative = 1.62
    max_accel: NotNegative = 18.0
    fuel_per_dv: NotNegative = 0.012
    turn_rate: Size = 60.0
    throttle_rate: Positive | None = None


class Rocket(Table):
    dry_mass: Positive
    max_thrust: NotNegative
    exhaust_speed: Positive
    min_throttle: Annotated[float, Field(strict=True, ge=0, le=1)] = 0.0


class Craft(Table):
    width: Size = 4.0
    height: Size = 3.0
    fuel_capacity: NotNegative | None = None


class Start(Table):
    x: Coordinate = 160.0
    y: Coordinate = 120.0
    vx: Number = 0.0
    vy: Number = 0.0
    angle: Coordinate = 0.0
    fuel: NotNegative = 100.0
    on_ground: Flag = False


class Limits(Table):
    max_vertical_speed: NotNegative = 2.0
    max_horizontal_speed: NotNegative = 1.0
    max_tilt: NotNegative = 10.0
    require_pad: Flag = False
    max_slope: NotNegative | None = None
    min_fuel: NotNegative | None = None


class LanderMission(Mission):
    expect: Literal["LANDED", "CRASHED", "OUT_OF_BOUNDS", "TIMEOUT", "STOPPED"] = "LANDED"
    physics: Physics = Physics.model_construct()
    rocket: Rocket | None = None
    craft: Craft = Craft.model_construct()
    start: Start = Start.model_construct()
    terrain: Terrain = Terrain.model_construct()
    limits: Limits = Limits.model_construct()

    @property
    def pads(self) -> tuple[Span, ...]:
        """Each pad's left and right end."""
        return self.terrain.pads or ()

    def ground_height(self, x: float) -> float:
        """The ground's height at any x."""
        return float(height_at(self.terrain.ground, x))
