"""A rover mission's keys and their defaults. Their bounds keep every drive finite."""

from typing import Annotated, Literal

from pydantic import Field

from lander_cli.model.settings import (
    Coordinate,
    Entries,
    KeyTable,
    Mission,
    NotNegative,
    RuleLimits,
    Share,
)

Amount = Annotated[float, Field(strict=True, ge=0, le=1e6)]
Scale = Annotated[float, Field(strict=True, ge=1e-3, le=1e6)]  # something is divided by it
Factor = Annotated[float, Field(strict=True, ge=0, le=100)]
Material = Literal["regolith", "dust", "tarmac", "gravel", "sand", "grass", "ice"]
Points = Annotated[Entries[tuple[Coordinate, Coordinate]], Field(min_length=2, max_length=10_000)]


class RoverPhysics(KeyTable):
    max_accel: Amount = 6.0
    reverse: Share = 0.5
    braking: Amount = 9.0
    handbraking: Amount = 3.0
    friction: Amount = 0.8
    friction_fade: Scale = 1.5
    drag: Amount = 0.2
    turn_radius: Scale = 5.0
    turn_rate: Scale = 120.0
    turn_fade: Scale = 8.0
    turn_damping: Scale = 10.0
    handbrake_turn: Factor = 1.2
    grip: Amount = 14.0
    throttle_grip_loss: Share = 0.15
    brake_grip_loss: Share = 0.2
    handbrake_grip_loss: Share = 0.75
    wet_grip_loss: Share = 0.4
    slip_grip_loss: Share = 0.5
    slip_gain: Amount = 0.6
    slip_decay: Amount = 6.0
    slip_fade: Scale = 1.0


class CarKeys(KeyTable):
    radius: Amount = 1.8
    look: Literal["rover", "racer"] = "rover"


class RoverStart(KeyTable):
    x: Coordinate = 0.0
    y: Coordinate = 0.0
    vx: Coordinate = 0.0
    vy: Coordinate = 0.0
    heading: Coordinate = 0.0


class Weather(KeyTable):
    wetness: Share = 0.0


class GroundKeys(KeyTable):
    grip: Factor = 1.0
    drag: Amount = 0.0
    look: Material = "regolith"


class Surface(GroundKeys):
    """A circle (x, y, radius), a rectangle (region) or a road (points, width)."""

    look: Material = "gravel"
    x: Coordinate | None = None
    y: Coordinate | None = None
    radius: Scale | None = None
    region: Annotated[tuple[Coordinate, ...], Field(min_length=4, max_length=4)] | None = None
    points: Points | None = None
    width: Scale | None = None


class Waypoint(KeyTable):
    x: Coordinate
    y: Coordinate
    radius: Scale = 4.0


class Obstacle(KeyTable):
    x: Coordinate
    y: Coordinate
    radius: Scale = 1.0
    look: Literal["boulder", "crater", "lander"] = "boulder"


class DriverKeys(KeyTable):
    pace: Annotated[float, Field(strict=True, ge=0.01, le=10)] = 1.0
    margin: Amount = 1.5
    handbrake_angle: Annotated[float, Field(strict=True, ge=0, le=180)] = 180.0


class RoverLimits(RuleLimits):
    max_time: NotNegative | None = None
    max_slip: NotNegative | None = None
    max_speed: NotNegative | None = None
    max_peak_slip: NotNegative | None = None
    max_peak_speed: NotNegative | None = None


class RoverMission(Mission):
    kind: str = "rover"
    expect: Literal["FINISHED", "CRASHED", "TIMEOUT", "STOPPED"] = "FINISHED"
    physics: RoverPhysics = RoverPhysics.model_construct()
    craft: CarKeys = CarKeys.model_construct()
    start: RoverStart = RoverStart.model_construct()
    weather: Weather = Weather.model_construct()
    ground: GroundKeys = GroundKeys.model_construct()
    surface: Entries[Surface] = ()
    waypoint: Entries[Waypoint] = ()
    obstacle: Entries[Obstacle] = ()
    driver: DriverKeys = DriverKeys.model_construct()
    limits: RoverLimits = RoverLimits.model_construct()
