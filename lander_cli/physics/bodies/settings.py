"""A bodies mission's keys and their defaults."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lander_cli.model.settings import (
    MAX_FRAMES,
    Coordinate,
    Entries,
    Flag,
    KeyTable,
    Mission,
    NotNegative,
    Positive,
    RuleLimits,
    Share,
    Sim,
)
from lander_cli.world.terrain import Terrain

MAX_BODIES = 1_000_000
MAX_BODY_STEPS = 10**11  # hours of one core

# These bounds keep every product in the solver far from overflow.
Length = Annotated[float, Field(strict=True, ge=1e-4, le=1e9)]
Amount = Annotated[float, Field(strict=True, ge=0, le=1e9)]
Newtons = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]
Count = Annotated[int, Field(strict=True, ge=1)]


def _both_ends(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


_Radii = tuple[Length, Length]
_Speeds = tuple[Amount, Amount]
Radii = Annotated[_Radii, BeforeValidator(_both_ends, json_schema_input_type=Length | _Radii)]
Speeds = Annotated[_Speeds, BeforeValidator(_both_ends, json_schema_input_type=Amount | _Speeds)]


class BodiesSim(Sim):
    substeps: Annotated[int, Field(strict=True, ge=1, le=1000)] = 4
    max_time: Positive = 10.0
    record_every: Annotated[int, Field(strict=True, ge=1, le=MAX_FRAMES)] = 1


class BodiesPhysics(KeyTable):
    gravity: Amount = 1.62
    restitution: Share = 0.8
    friction: Amount = 0.3
    damping: Amount = 0.0


class BoxKeys(KeyTable):
    width: Length = 80.0
    height: Length = 60.0


class Segment(KeyTable):
    x0: Coordinate
    y0: Coordinate
    x1: Coordinate
    y1: Coordinate


class Body(KeyTable):
    x: Coordinate
    y: Coordinate
    vx: Coordinate = 0.0
    vy: Coordinate = 0.0
    radius: Length = 0.5
    mass: Annotated[float, Field(strict=True, ge=1e-9, le=1e18)] | None = None
    spin: Coordinate = 0.0


class Fill(KeyTable):
    count: Count = 100
    radius: Radii = (0.5, 0.5)
    region: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    speed: Speeds = (0.0, 0.0)
    jitter: Share = 1.0


class Burst(KeyTable):
    at: Amount = 0.0
    x: Coordinate
    y: Coordinate
    count: Count = 100
    speed: Speeds = (5.0, 20.0)
    radius: Radii = (0.2, 0.2)
    lifetime: Length | None = None


class Force(KeyTable):
    at: Amount = 0.0
    until: Amount | None = None
    x: Coordinate
    y: Coordinate
    radius: Length
    fx: Newtons = 0.0
    fy: Newtons = 0.0
    outward: Newtons = 0.0


class Push(KeyTable):
    radius: Length | None = None
    force: Annotated[float, Field(strict=True, ge=0, le=1e15)] | None = None


class Paddle(KeyTable):
    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Length | None = None
    speed: Amount | None = None
    restitution: Share = 1.0
    end_on_miss: Flag = True


class BodiesLimits(RuleLimits):
    max_overlap: NotNegative | None = None
    max_rest_speed: NotNegative | None = None
    min_hits: Annotated[int, Field(strict=True, ge=0)] = 0


class BodiesMission(Mission):
    kind: str = "bodies"
    expect: Literal["COMPLETED", "FAILED", "MISSED", "STOPPED"] = "COMPLETED"
    sim: BodiesSim = BodiesSim.model_construct()
    physics: BodiesPhysics = BodiesPhysics.model_construct()
    world: BoxKeys = BoxKeys.model_construct()
    terrain: Terrain | None = None
    segment: Entries[Segment] = ()
    body: Entries[Body] = ()
    fill: Entries[Fill] = ()
    burst: Entries[Burst] = ()
    force: Entries[Force] = ()
    push: Push = Push.model_construct()
    paddle: Paddle | None = None
    limits: BodiesLimits = BodiesLimits.model_construct()

    @property
    def total(self) -> int:
        """How many bodies there ever are."""
        return len(self.body) + sum(group.count for group in self.fill + self.burst)
