"""The tables in which a fleet keeps its flights, as the kernels read them."""

from typing import Any, NamedTuple

from lander_cli.numerics.jit import Floats, Integers, inlined
from lander_cli.numerics.slots import accessors
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.delay import Ring, ring_size
from lander_cli.physics.lander.faults import Faults, load_faults
from lander_cli.physics.lander.model import MODEL_FIELDS, MODEL_SLOTS, Common, Model, load_model
from lander_cli.world.ground import Grounds

# A row of parameters holds the model, and then these.
FAULTS_AT = MODEL_SLOTS
BOX_AT = FAULTS_AT + len(Faults._fields)
PARAMETER_SLOTS = BOX_AT + len(Box._fields)

_load_box, _ = accessors(Box)


class Flights(NamedTuple):
    """In each flat table, a flight's numbers follow those of the flight before."""

    statuses: Integers
    states: Floats
    parameters: Floats  # only one row, if the flights share it
    rings: Floats
    grounds: Grounds
    state_slots: int
    ring_frames: int


def parameter_fields(model: Model, faults: Faults, box: Box) -> tuple[Any, ...]:
    """Return the fields of a row of parameters. Each is one number, or an array of them."""
    return *model[len(model) - len(MODEL_FIELDS) :], *faults, *box


@inlined
def state_slice(flights: Flights, flight: int) -> slice:
    return slice(flight * flights.state_slots, (flight + 1) * flights.state_slots)


@inlined
def parameters_start(flights: Flights, flight: int) -> int:
    return flight * PARAMETER_SLOTS if len(flights.parameters) > PARAMETER_SLOTS else 0


@inlined
def load_parameters(flights: Flights, flight: int, common: Common) -> tuple[Model, Faults, Box]:
    row, at = flights.parameters, parameters_start(flights, flight)
    model = load_model(row, at, 1, common)
    return model, load_faults(row, at + FAULTS_AT, 1), _load_box(row, at + BOX_AT, 1)


@inlined
def ring_of(flights: Flights, flight: int) -> Ring:
    return Ring(flights.rings, flight * ring_size(flights.ring_frames), 1, flights.ring_frames)
