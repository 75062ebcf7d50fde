"""Rules contact out for a substep, by the clearing that a state keeps."""

from lander_cli.numerics.jit import Floats, inlined
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.contact import Motion, clearing_around, stays_clear
from lander_cli.physics.lander.model import Craft, load_clearing, store_clearing
from lander_cli.world.ground import Ground


@inlined
def motion_between(before: Craft, after: Craft, turned: float) -> Motion:
    return Motion(before.x, before.y, before.angle, after.x - before.x, after.y - before.y, turned)


@inlined
def is_clear(ground: Ground, box: Box, motion: Motion, state: Floats) -> bool:
    """Whether this motion is sure to touch nothing. The state gets a new clearing if it must."""
    if stays_clear(load_clearing(state, 0, 1), box, motion):
        return True
    clearing = clearing_around(ground, box, motion)
    store_clearing(clearing, state, 0, 1)
    return stays_clear(clearing, box, motion)
