"""A lander mission's keys and their defaults."""

from contextlib import nullcontext
from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import Field

from lander_cli.machine import off_the_pilots_clock
from lander_cli.model.settings import (
    CaseSeed,
    Coordinate,
    Flag,
    KeyTable,
    Limit,
    Mission,
    NotNegative,
    Number,
    Positive,
    RuleLimits,
    Share,
    Signed,
    Size,
)
from lander_cli.physics.lander.faults import FaultKeys
from lander_cli.world.ground import fill_heights, height_at, line_at
from lander_cli.world.terrain import Length, PointsOfEachCase, Span, Terrain


class Physics(KeyTable):
    gravity: NotNegative = 1.62
    max_accel: NotNegative = 18.0
    fuel_per_dv: NotNegative = 0.012
    turn_rate: Size = 60.0
    throttle_rate: Positive | None = None
    turn_accel: Size | None = None
    spin_damping: Size = 0.0
    side_accel: Size | None = None
    drag: Size | None = None
    wind: Signed | None = None
    gusts: Size | None = None
    gust_seed: CaseSeed = 0
    radius: Annotated[float, Field(strict=True, ge=1, le=1e12)] | None = None


class Air(KeyTable):
    density: Size
    drag_area: Size
    scale_height: Length | None = None
    ceiling: Coordinate | None = None


class Legs(KeyTable):
    friction: Annotated[float, Field(strict=True, ge=0, le=1000)] = 0.6
    restitution: Share = 0.0
    stroke: Size = 0.0
    crush_accel: Annotated[float, Field(strict=True, gt=0, le=1e6)] | None = None
    stiffness: Annotated[float, Field(strict=True, ge=1e-6, le=1e6)] | None = None
    damping: Annotated[float, Field(strict=True, ge=0, le=1e4)] | None = None


class LunarLander(KeyTable):
    scatter: Share = 1.0
    wind_power: Annotated[float, Field(strict=True, ge=0, le=1000)] = 0.0
    turbulence_power: Annotated[float, Field(strict=True, ge=0, le=1000)] = 0.0
    episode: CaseSeed = 0


# With [lunarlander], a limit at this value is not checked, as none is in Gymnasium.
NO_LIMITS = {"max_vertical_speed": 1000.0, "max_horizontal_speed": 1000.0, "max_tilt": 181.0}


class Rocket(KeyTable):
    dry_mass: Positive
    max_thrust: NotNegative
    exhaust_speed: Positive
    min_throttle: Share = 0.0


class CraftKeys(KeyTable):
    width: Size = 4.0
    height: Size = 3.0
    fuel_capacity: NotNegative | None = None
    mass: Annotated[float, Field(strict=True, ge=1e-6)] | None = None
    gyration: Length | None = None


class Start(KeyTable):
    x: Coordinate = 160.0
    y: Coordinate = 120.0
    vx: Number = 0.0
    vy: Number = 0.0
    angle: Coordinate = 0.0
    spin: Signed = 0.0
    fuel: NotNegative = 100.0
    on_ground: Flag = False


class Limits(RuleLimits):
    max_vertical_speed: Annotated[NotNegative, Limit("vy", "m/s")] = 2.0
    max_horizontal_speed: Annotated[NotNegative, Limit("vx", "m/s")] = 1.0
    max_tilt: Annotated[NotNegative, Limit("angle", "°")] = 10.0
    require_pad: Annotated[Flag, Limit("room_on_pad", "m")] = False
    max_slope: Annotated[NotNegative | None, Limit("slope", "°")] = None
    min_fuel: Annotated[NotNegative | None, Limit("fuel")] = None
    max_spin: Annotated[NotNegative | None, Limit("spin", "°/s")] = None


class LanderMission(Mission):
    expect: Literal["LANDED", "CRASHED", "OUT_OF_BOUNDS", "TIMEOUT", "STOPPED"] = "LANDED"
    physics: Physics = Physics.model_construct()
    rocket: Rocket | None = None
    air: Air | None = None
    legs: Legs | None = None
    lunarlander: LunarLander | None = None
    craft: CraftKeys = CraftKeys.model_construct()
    start: Start = Start.model_construct()
    terrain: Terrain = Terrain.model_construct()
    limits: Limits = Limits.model_construct()
    faults: FaultKeys | None = None

    @property
    def pads(self) -> tuple[Span, ...]:
        """Each pad's left and right end."""
        return self.terrain.pads or ()

    @property
    def target_pads(self) -> tuple[Span, ...]:
        """The pads that count: the one that `terrain.target` names, or else all."""
        return self.pads if self.terrain.target is None else (self.pads[self.terrain.target],)

    def ground_height(self, x: Any) -> Any:
        """Return the ground's height, which is level beyond the terrain's ends.

        Args:
            x: The place, in metres; or a NumPy array of places.
        """
        if type(each := cast(Any, self.terrain.points)) is PointsOfEachCase:
            places = np.full(len(each.grounds.tops), x, np.float64)
            with nullcontext() if fill_heights.is_loaded else off_the_pilots_clock():
                fill_heights(each.grounds, places, heights := np.empty(len(places)))
            return heights
        ground = self.terrain.ground
        if isinstance(x, np.ndarray):
            segments = (ground.xs.searchsorted(x, side="right") - 1).clip(0, len(ground.slopes) - 1)
            return line_at(ground, segments, x)  # type: ignore[arg-type]
        return float(height_at(ground, x))
