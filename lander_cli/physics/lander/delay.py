"""Controls that are on their way to the craft, under `faults.control_delay`."""

from typing import NamedTuple

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.lander.dynamics import Drive, rotate
from lander_cli.physics.lander.faults import Faults, apply_faults
from lander_cli.physics.lander.model import Craft, Model, slot


class Sent(NamedTuple):
    """The controls of earlier frames: frame k's `turn` is `rows[first + slot.turn, k & mask]`.

    One flight looks in its own rows. A vector lane keeps only the last few, in a ring.
    """

    rows: Floats
    first: int
    mask: int


@inlined
def delay_of(model: Model, faults: Faults) -> int:
    return int(lesser(faults.delay, float(model.last_frame)))


@inlined
def arriving(model: Model, faults: Faults, sent: Sent, frame: int) -> Drive:
    """Return what reaches the craft on this frame, whose own controls are in `sent` already."""
    throttle, turn, strafe, then = 0.0, 0.0, 0.0, frame - delay_of(model, faults)
    if then >= 0:
        rows, first, at = sent.rows, sent.first, then & sent.mask
        throttle, turn = rows[first + slot.throttle, at], rows[first + slot.turn, at]
        strafe = rows[first + slot.strafe, at] if model.features.strafe else 0.0
    return apply_faults(faults, frame, throttle, turn, strafe)


@kernel
def after_delay(
    model: Model, craft: Craft, sent: Sent, frame: int, delay: int
) -> tuple[float, float]:
    """Return the angle and spin that the craft will have when this frame's `turn` reaches it."""
    angle, spin = craft.angle, craft.spin
    for then in range(frame - delay, frame):
        turn = sent.rows[sent.first + slot.turn, then & sent.mask] if then >= 0 else 0.0
        for _ in range(model.substeps):
            spin, turned = rotate(model, craft, spin, turn)
            angle += turned
    return angle, spin
