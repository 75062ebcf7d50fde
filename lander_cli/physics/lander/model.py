"""The lander's parameters and state, each declared once.

A flight's columns, the slots of its state array, the vector lanes and the keys that a sweep can
vary in one batch are all derived from the named tuples here. A field's annotations mean:

- `FromKey`: its value (in the state, its first value) comes from this mission key;
- `Column`: it is stored in flights. Columns are in the order of their declaration, with those that
  only some missions have after the others.
"""

from collections import namedtuple
from math import inf, nan
from typing import Annotated, Any, NamedTuple

from lander_cli.model.schema import Column, Control
from lander_cli.numerics.jit import Floats, inlined
from lander_cli.numerics.random import Stream, stream
from lander_cli.numerics.slots import Shared, accessors, field_notes, slotted_fields
from lander_cli.physics.lander.contact import Clearing
from lander_cli.physics.lander.settings import LanderMission

STATES = ("READY", "FLYING", "OUT_OF_FUEL", "LANDED", "CRASHED")
READY, FLYING, OUT_OF_FUEL, LANDED, CRASHED = range(5)


class FromKey(NamedTuple):
    """The mission key that gives a field its value, and the value if that key is unset."""

    name: str
    unset: float = 0.0


class Features(NamedTuple):
    """Switches that a whole batch shares. Sweeps run a faster loop when all are off.

    A mission with any after the first two runs in the extended loop, which is compiled apart.
    """

    trapezoid: bool = False
    rocket: bool = False
    inertia: bool = False
    strafe: bool = False
    drag: bool = False  # of either kind
    atmosphere: bool = False
    gusts: bool = False
    round: bool = False
    legs: bool = False
    springs: bool = False


class Common(NamedTuple):
    """The first fields of a `Model`, which all the flights of a fleet have in common."""

    features: Features
    rate: float
    h: float
    substeps: int
    last_frame: int


class Model(NamedTuple):
    """The parameters: everything that is constant during a flight."""

    features: Features
    rate: Shared
    h: Shared  # seconds in one substep
    substeps: int
    last_frame: int
    gravity: Annotated[float, FromKey("physics.gravity")]
    turn_rate: Annotated[float, FromKey("physics.turn_rate")]
    throttle_rate: Annotated[float, FromKey("physics.throttle_rate", unset=inf)]
    max_accel: Annotated[float, FromKey("physics.max_accel")]
    fuel_per_dv: Annotated[float, FromKey("physics.fuel_per_dv")]
    dry_mass: Annotated[float, FromKey("rocket.dry_mass", unset=1.0)]
    max_thrust: Annotated[float, FromKey("rocket.max_thrust")]
    exhaust_speed: Annotated[float, FromKey("rocket.exhaust_speed", unset=1.0)]
    min_throttle: Annotated[float, FromKey("rocket.min_throttle")]
    # The pilots plan their touchdown from these three.
    max_vertical_speed: Annotated[float, FromKey("limits.max_vertical_speed")]
    max_horizontal_speed: Annotated[float, FromKey("limits.max_horizontal_speed")]
    max_tilt: Annotated[float, FromKey("limits.max_tilt")]
    turn_accel: Annotated[float, FromKey("physics.turn_accel")]
    spin_damping: Annotated[float, FromKey("physics.spin_damping")]
    side_accel: Annotated[float, FromKey("physics.side_accel")]
    drag: Annotated[float, FromKey("physics.drag")]
    steady_wind: Annotated[float, FromKey("physics.wind")]
    gusts: Annotated[float, FromKey("physics.gusts")]
    gust_seed: Annotated[float, FromKey("physics.gust_seed")]
    gust_key_low: float  # the two words of the seed's stream of gusts
    gust_key_high: float
    radius: Annotated[float, FromKey("physics.radius", unset=1.0)]
    density: Annotated[float, FromKey("air.density")]
    drag_area: Annotated[float, FromKey("air.drag_area")]
    scale_height: Annotated[float, FromKey("air.scale_height", unset=inf)]
    ceiling: Annotated[float, FromKey("air.ceiling", unset=inf)]
    mass: Annotated[float, FromKey("craft.mass", unset=1.0)]
    gyration: Annotated[float, FromKey("craft.gyration")]  # 0 for that of a uniform box
    friction: Annotated[float, FromKey("legs.friction")]
    restitution: Annotated[float, FromKey("legs.restitution")]
    stroke: Annotated[float, FromKey("legs.stroke")]
    crush_accel: Annotated[float, FromKey("legs.crush_accel", unset=inf)]
    stiffness: Annotated[float, FromKey("legs.stiffness")]
    damping: Annotated[float, FromKey("legs.damping")]
    scatter: Annotated[float, FromKey("lunarlander.scatter")]
    wind_power: Annotated[float, FromKey("lunarlander.wind_power")]
    turbulence_power: Annotated[float, FromKey("lunarlander.turbulence_power")]
    episode: Annotated[float, FromKey("lunarlander.episode")]


class Extras(NamedTuple):
    """What the extended loop needs besides. The plain loop passes None in its place.

    numba drops whatever stands under `if extras is not None` when it is given None. So the plain
    loop never pays for compiling legs, gusts or the `apollo` pilot.
    """

    contacts: Floats  # room for the contacts of one pose
    log: Floats  # room for a flight's contact events


class Time(NamedTuple):
    frame: Annotated[float, Column(dtype="int64")]
    t: Annotated[float, Column(unit="s")]


class Craft(NamedTuple):
    """The state that `integrate_substep` advances. A field with no key starts at 0."""

    x: Annotated[float, Column(unit="m"), FromKey("start.x")]
    y: Annotated[float, Column(unit="m"), FromKey("start.y")]
    vx: Annotated[float, Column(unit="m/s"), FromKey("start.vx")]
    vy: Annotated[float, Column(unit="m/s"), FromKey("start.vy")]
    angle: Annotated[float, Column(unit="°", wraps=True), FromKey("start.angle")]
    altitude: Annotated[float, Column(unit="m")]  # measured after the substep, by the loop
    fuel: Annotated[float, Column(), FromKey("start.fuel")]
    accel: Annotated[float, Column(unit="m/s²")]  # the engine's, in the last substep
    level: float  # the engine's, from 0 to 1
    sin: float  # of the angle
    cos: float
    spin: Annotated[
        float, Column(unit="°/s", needs="physics.turn_accel or legs"), FromKey("start.spin")
    ]
    side: float  # the side thrusters' acceleration, in the last substep
    wind: Annotated[
        float, Column(unit="m/s", needs="physics.wind or physics.gusts"), FromKey("physics.wind")
    ]


class Controls(NamedTuple):
    """The controls in force, in the order of a cue's values."""

    throttle: Annotated[float, Column(role="control"), Control("", 0.0, 1.0)]
    turn: Annotated[float, Column(role="control"), Control("", -1.0, 1.0)]
    attitude: Annotated[float, Control("", -1e9, 1e9, steers="turn")]  # NaN while it is off
    strafe: Annotated[
        float,
        Column(bounds=(-1.0, 1.0), role="control", needs="physics.side_accel"),
        Control("", -1.0, 1.0, needs="physics.side_accel"),
    ]


class Progress(NamedTuple):
    state: Annotated[float, Column(dtype="int8", labels=STATES)]
    # 1 from standing on the ground until the craft is high enough to turn.
    locked: Annotated[float, FromKey("start.on_ground")]
    next_decision: float  # the frame on which the autopilot decides again


class Gust(NamedTuple):
    """The two random draws between which the wind is now passing."""

    gust_number: float
    gust_from: float
    gust_to: float


class Gear(NamedTuple):
    """The columns of a craft with legs."""

    stroke_left: Annotated[float, Column(unit="m", needs="legs")]
    stroke_right: Annotated[float, Column(unit="m", needs="legs")]
    touching: Annotated[float, Column(needs="legs")]  # the sum of the parts in `outline.py`
    tip_margin: Annotated[float, Column(unit="°", needs="legs")]  # the least so far
    most_stroke: Annotated[float, Column(unit="m", needs="legs.stiffness")]  # of either, so far


class Landing(NamedTuple):
    """What a craft with legs remembers from its first contact on."""

    impacts: float  # how many contact events there have been
    touched: float  # the sum of the parts that have ever touched
    tumbling: float  # 1 from a contact until `turn` takes over again
    still_since: float  # in seconds; NaN while the craft moves


class Hinges(NamedTuple):
    """What Gymnasium's craft remembers besides."""

    idle: float = 0.0  # 1 while the legs are open, at ease and off the ground
    turns: float = 0.0  # the whole turns that `angle` leaves out
    blown: float = 0.0  # the frames in which its wind has blown
    slack_left: float = 0.0  # the force by which each leg's spring is short of its greatest
    slack_right: float = 0.0
    segments_left: float = 0.0  # a bit for each segment of the ground that each foot touches
    segments_right: float = 0.0


def _declared(note: type[Any]) -> dict[str, Any]:
    return {name: each for part in _STATE for name, each in field_notes(part, note).items()}


_ALL_OFF = Features()[2:]
_STATE = Time, Craft, Controls, Progress, Clearing, Gust, Gear
_MODEL_KEYS, _START_KEYS = field_notes(Model, FromKey), _declared(FromKey)

_COLUMNS = [column._replace(name=name) for name, column in _declared(Column).items()]
COLUMNS = tuple(sorted(_COLUMNS, key=lambda column: column.needs != ""))
PLAIN_COLUMNS = tuple(column for column in COLUMNS if not column.needs)
CONTROLS = tuple(control._replace(name=name) for name, control in _declared(Control).items())
PLAIN_CONTROLS = tuple(control for control in CONTROLS if not control.needs)
OPTIONAL_CONTROLS = CONTROLS[len(PLAIN_CONTROLS) :]
# The keys in which the flights of one batch may differ.
BATCH_KEYS = {key.name for key in (*_MODEL_KEYS.values(), *_START_KEYS.values())}

# A state is one array of floats: the columns, and then the rest. `state[slot.x]` is its x.
_SLOT_NAMES = list(
    dict.fromkeys([*(c.name for c in COLUMNS), *(name for part in _STATE for name in part._fields)])
)
# With legs the state is longer. It also keeps the touchdown, and the worst values at any impact.
WORST = ("vx", "vy", "angle", "spin")
_LANDING_NAMES = [
    *Hinges._fields,
    *Landing._fields,
    *(f"touchdown_{column.name}" for column in COLUMNS),
    *(f"worst_{name}" for name in WORST),
]
_BLANK_STATE = dict.fromkeys(_SLOT_NAMES, 0.0) | {c.name: nan for c in CONTROLS if c.steers}
MODEL_FIELDS = slotted_fields(Model)
SLOTS, MODEL_SLOTS = len(_SLOT_NAMES), len(MODEL_FIELDS)
SLOTS_WITH_LEGS = SLOTS + len(_LANDING_NAMES)
slot: Any = namedtuple("slot", _SLOT_NAMES + _LANDING_NAMES)(*range(SLOTS_WITH_LEGS))

load_model, _ = accessors(Model)
load_gust, store_gust = accessors(Gust, _SLOT_NAMES)
load_craft, store_craft = accessors(Craft, _SLOT_NAMES)
load_clearing, store_clearing = accessors(Clearing, _SLOT_NAMES)
CONTROL_SLOTS = tuple(_SLOT_NAMES.index(control.name) for control in CONTROLS)


@inlined
def with_motion(craft: Craft, x: float, y: float, vx: float, vy: float) -> Craft:
    """Return the same craft at another position and velocity, its first four fields."""
    return Craft(x, y, vx, vy, *craft[4:])


def _specialised(common: Common, extras: Extras | None) -> Common:
    """Return the same values. In the plain loop the compiler then knows what is switched off."""
    if extras is None:
        return Common(Features(*(common.features[:2] + _ALL_OFF)), *common[1:])
    return common


def _as_it_is(common: Common, extras: Extras | None) -> Common:
    return common


specialised = inlined(_as_it_is, compiled_as=_specialised)


@inlined
def is_simple(common: Common) -> bool:
    """Whether the body is flat, and the craft has the simple engine and no side thrusters."""
    return not (common.features.round or common.features.rocket or common.features.strafe)


@inlined
def as_simple(common: Common) -> Common:
    """Return the same values, which are `is_simple`, so that the compiler knows that they are."""
    on = common.features
    features = Features(on.trapezoid, False, on.inertia, False, *on[4:7], False, *on[8:])
    return Common(features, *common[1:])


def model_of(mission: LanderMission) -> Model:
    """Read the parameters. Where the mission holds an array for a key, so does the field."""
    sim, values = mission.sim, _read(mission, _MODEL_KEYS)
    key = stream(mission.seed, "gusts") if is_seeded(mission) else Stream(0, 0)
    values["gust_key_low"], values["gust_key_high"] = key.low * 1.0, key.high * 1.0
    values["gust_seed"], values["episode"] = values["gust_seed"] * 1.0, values["episode"] * 1.0
    return Model(
        features_of(mission),
        sim.rate,
        1.0 / (sim.rate * sim.substeps),
        sim.substeps,
        sim.last_frame,
        **values,
    )


def is_seeded(mission: LanderMission) -> bool:
    """Whether the seed moves the craft itself."""
    return mission.physics.gusts is not None or mission.lunarlander is not None


def features_of(mission: LanderMission) -> Features:
    physics = mission.physics
    return Features(
        trapezoid=mission.sim.integrator == "trapezoid",
        rocket=mission.rocket is not None,
        inertia=physics.turn_accel is not None,
        strafe=physics.side_accel is not None,
        drag=physics.drag is not None or mission.air is not None,
        atmosphere=mission.air is not None,
        gusts=physics.gusts is not None,
        round=physics.radius is not None,
        legs=mission.legs is not None,
        springs=mission.legs is not None and mission.legs.stiffness is not None,
    )


def is_extended(mission: LanderMission) -> bool:
    """Whether the mission needs the extended loop."""
    windy = mission.physics.wind is not None  # which has a column, even if nothing feels it
    return any(features_of(mission)[2:]) or windy or mission.pilot == "apollo"


def start_values(mission: LanderMission) -> list[Any]:
    """Return the first value of each slot, as far as the mission's keys give it."""
    values = _BLANK_STATE | _read(mission, _START_KEYS)
    if mission.physics.turn_accel is None:
        values["spin"] = 0.0
    if mission.legs is not None:
        values |= dict.fromkeys(_LANDING_NAMES, nan) | Landing(0.0, 0.0, 0.0, nan)._asdict()
        values |= Hinges()._asdict()
    return list(values.values())


def _read(mission: LanderMission, keys: dict[str, FromKey]) -> dict[str, Any]:
    values, tables = {}, vars(mission)  # a pydantic model's attributes take several times as long
    for name, (key, unset) in keys.items():
        table, _, field = key.partition(".")
        value = tables[table] and tables[table].__dict__[field]
        values[name] = unset if value is None else value
    return values
