"""Controls that are on their way to the craft, under `faults.control_delay`."""

from typing import NamedTuple

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.lander.drive import Drive, faultless
from lander_cli.physics.lander.dynamics import rotate
from lander_cli.physics.lander.faults import Faults, apply_faults
from lander_cli.physics.lander.model import Craft, Model

_THROTTLE, _TURN, _STRAFE, _CONTROLS = range(4)


class Ring(NamedTuple):
    """The controls of one flight's latest frames. Those from before its start are 0.

    Its numbers lie `stride` apart from `start` on, so that the rings of many can be interleaved.
    """

    cells: Floats
    start: int
    stride: int
    frames: int  # how many it holds: a power of two, which is more than the delay


def ring_frames(delay: float) -> int:
    """Return the `frames` of a ring that suits this delay."""
    return 1 << int(delay).bit_length()


@inlined
def ring_size(frames: int) -> int:
    return frames * _CONTROLS


@inlined
def delay_of(model: Model, faults: Faults) -> int:
    """Return the delay in frames. Controls that come after the last frame never come."""
    return int(lesser(faults.delay, float(model.last_frame)))


@inlined
def forget(ring: Ring, first: int, stop: int) -> None:
    """Leave no controls for these frames."""
    for frame in range(first, stop):
        for control in range(_CONTROLS):
            ring.cells[_place(ring, frame, control)] = 0.0


@inlined
def deliver(
    model: Model, faults: Faults, ring: Ring, tick: int, frame: float, asked: Drive
) -> Drive:
    """Send off a frame's controls, and return what reaches the craft in that frame.

    `tick` is the ring's own count of frames, which need not start where the flight's does.
    """
    send(ring, tick, asked)
    return apply_faults(faults, frame, sent(ring, tick - delay_of(model, faults)))


@inlined
def send(ring: Ring, tick: int, asked: Drive) -> None:
    ring.cells[_place(ring, tick, _THROTTLE)] = asked.throttle
    ring.cells[_place(ring, tick, _TURN)] = asked.turn
    ring.cells[_place(ring, tick, _STRAFE)] = asked.strafe


@inlined
def sent(ring: Ring, tick: int) -> Drive:
    throttle, strafe = (
        ring.cells[_place(ring, tick, _THROTTLE)],
        ring.cells[_place(ring, tick, _STRAFE)],
    )
    return faultless(throttle, turn_sent(ring, tick), strafe)


@inlined
def turn_sent(ring: Ring, tick: int) -> float:
    turn: float = ring.cells[_place(ring, tick, _TURN)]
    return turn


@kernel
def after_delay(
    model: Model, craft: Craft, ring: Ring, tick: int, delay: int
) -> tuple[float, float]:
    """Return the angle and spin that the craft will have when this frame's `turn` reaches it."""
    angle, spin = craft.angle, craft.spin
    for then in range(tick - delay, tick):
        turn = turn_sent(ring, then)
        for _ in range(model.substeps):
            spin, turned = rotate(model, craft, spin, turn)
            angle += turned
    return angle, spin


@inlined
def _place(ring: Ring, tick: int, control: int) -> int:
    return ring.start + ((tick & (ring.frames - 1)) * _CONTROLS + control) * ring.stride
