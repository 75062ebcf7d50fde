"""The lander's parameters and state, each declared once.

A flight's columns, the slots of its state array, the vector lanes and the keys that a sweep can
vary in one batch are all derived from the named tuples here. A field's annotations mean:

- `Key`: its value (in the state, its first value) comes from this mission key;
- `Column`: it is stored in flights. Columns are in the order of their declaration.
"""

from collections import namedtuple
from math import inf, nan
from typing import Annotated, Any, NamedTuple

from lander_cli.kinds.lander.contact import Clearing
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.schema import Column, Control
from lander_cli.kinds.settings import setting
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.slots import Shared, accessors, field_notes, slotted_fields

STATES = ("READY", "FLYING", "OUT_OF_FUEL", "LANDED", "CRASHED")
READY, FLYING, OUT_OF_FUEL, LANDED, CRASHED = range(5)


class Key(NamedTuple):
    """The mission key that gives a field its value, and the value if that key is unset."""

    name: str
    unset: float = 0.0


class Features(NamedTuple):
    """Switches that a whole batch shares. Sweeps run a faster loop when all are off."""

    trapezoid: bool = False
    rocket: bool = False


class Model(NamedTuple):
    """The parameters: everything that is constant during a flight."""

    features: Features
    rate: Shared
    h: Shared  # seconds in one substep
    substeps: int
    last_frame: int
    gravity: Annotated[float, Key("physics.gravity")]
    turn_rate: Annotated[float, Key("physics.turn_rate")]
    throttle_rate: Annotated[float, Key("physics.throttle_rate", unset=inf)]
    max_accel: Annotated[float, Key("physics.max_accel")]
    fuel_per_dv: Annotated[float, Key("physics.fuel_per_dv")]
    dry_mass: Annotated[float, Key("rocket.dry_mass", unset=1.0)]
    max_thrust: Annotated[float, Key("rocket.max_thrust")]
    exhaust_speed: Annotated[float, Key("rocket.exhaust_speed", unset=1.0)]
    min_throttle: Annotated[float, Key("rocket.min_throttle")]
    # The autopilot plans its touchdown from these two.
    max_vertical_speed: Annotated[float, Key("limits.max_vertical_speed")]
    max_horizontal_speed: Annotated[float, Key("limits.max_horizontal_speed")]


class Clock(NamedTuple):
    frame: Annotated[float, Column(dtype="int64")]
    t: Annotated[float, Column(unit="s")]


class Craft(NamedTuple):
    """The state that `integrate_substep` advances. A field with no key starts at 0."""

    x: Annotated[float, Column(unit="m"), Key("start.x")]
    y: Annotated[float, Column(unit="m"), Key("start.y")]
    vx: Annotated[float, Column(unit="m/s"), Key("start.vx")]
    vy: Annotated[float, Column(unit="m/s"), Key("start.vy")]
    angle: Annotated[float, Column(unit="°", wraps=True), Key("start.angle")]
    altitude: Annotated[float, Column(unit="m")]  # measured after the substep, by the loop
    fuel: Annotated[float, Column(), Key("start.fuel")]
    accel: Annotated[float, Column(unit="m/s²")]  # the engine's, in the last substep
    level: float  # the engine's, from 0 to 1
    sin: float  # of the angle
    cos: float


class Controls(NamedTuple):
    """The controls in force, in the order of a cue's values."""

    throttle: Annotated[float, Column(role="control"), Control("", 0.0, 1.0)]
    turn: Annotated[float, Column(role="control"), Control("", -1.0, 1.0)]
    attitude: Annotated[float, Control("", -1e9, 1e9, steers="turn")]  # NaN while it is off


class Progress(NamedTuple):
    state: Annotated[float, Column(dtype="int8", labels=STATES)]
    # 1 from standing on the ground until the craft is high enough to turn.
    locked: Annotated[float, Key("start.on_ground")]
    next_decision: float  # the frame on which the autopilot decides again


def _declared(note: type[Any]) -> dict[str, Any]:
    return {name: each for part in _STATE for name, each in field_notes(part, note).items()}


_STATE = Clock, Craft, Controls, Progress, Clearing
_MODEL_KEYS, _START_KEYS = field_notes(Model, Key), _declared(Key)

COLUMNS = tuple(column._replace(name=name) for name, column in _declared(Column).items())
CONTROLS = tuple(control._replace(name=name) for name, control in _declared(Control).items())
# The keys in which the flights of one batch may differ.
BATCH_KEYS = {key.name for key in (*_MODEL_KEYS.values(), *_START_KEYS.values())}

# A state is one array of floats: the columns, and then the rest. `state[slot.x]` is its x.
_SLOT_NAMES = list(
    dict.fromkeys([*_declared(Column), *(name for part in _STATE for name in part._fields)])
)
_BLANK_STATE = dict.fromkeys(_SLOT_NAMES, 0.0) | {c.name: nan for c in CONTROLS if c.steers}
MODEL_FIELDS = slotted_fields(Model)
SLOTS, MODEL_SLOTS = len(_SLOT_NAMES), len(MODEL_FIELDS)
slot: Any = namedtuple("slot", _SLOT_NAMES)(*range(SLOTS))

load_model, _ = accessors(Model)
load_craft, store_craft = accessors(Craft, _SLOT_NAMES)
load_clearing, store_clearing = accessors(Clearing, _SLOT_NAMES)
CONTROL_SLOTS = tuple(_SLOT_NAMES.index(control.name) for control in CONTROLS)


@inlined
def with_motion(craft: Craft, x: float, y: float, vx: float, vy: float) -> Craft:
    """Return the same craft at another position and velocity, its first four fields."""
    return Craft(x, y, vx, vy, *craft[4:])


def model_of(mission: LanderMission) -> Model:
    """Read the parameters. Where the mission holds an array for a key, so does the field."""
    sim = mission.sim
    return Model(
        Features(trapezoid=sim.integrator == "trapezoid", rocket=mission.rocket is not None),
        sim.rate,
        1.0 / (sim.rate * sim.substeps),
        sim.substeps,
        sim.last_frame,
        **_read(mission, _MODEL_KEYS),
    )


def start_values(mission: LanderMission) -> list[Any]:
    """Return the first value of each slot, as far as the mission's keys give it."""
    return list((_BLANK_STATE | _read(mission, _START_KEYS)).values())


def _read(mission: LanderMission, keys: dict[str, Key]) -> dict[str, Any]:
    return {name: setting(mission, key.name, key.unset) for name, key in keys.items()}
