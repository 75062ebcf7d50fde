"""The arrays that the kernels work on, and what their columns mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.numerics.jit import Floats, Integers

# Unsigned, so that compiled code need not test for an index from the end.
Slots = NDArray[np.uint32]
# Masking an index tells the compiler the same.
INDEX = 0xFFFFFFF
BLOCK = 512  # links that are worked on together, while they are in the cache

# A body. RIM is the clockwise speed of its edge, with which no contact needs its radius.
X, Y, VX, VY, RIM, INVERSE_MASS, RADIUS, ANGLE = range(8)
# Notes on a body: where it was when its neighbours were listed, how far it may go before they
# are listed again, and what this substep's forces added to its velocity.
ANCHOR_X, ANCHOR_Y, MARGIN, KICK_X, KICK_Y = range(5)
# The first two slots stand for what no impulse moves: all that is fixed, and the paddle.
FIXED, PADDLE, FIRST = range(3)
# A contact. The normal points from its first body to its second.
NORMAL_X, NORMAL_Y, MASS, BIAS = range(4)
# The impulses of a link, along the normal and across it.
PUSH, GRIP = range(2)
# A force, which acts on the frames from START up to STOP.
START, STOP, FORCE_X, FORCE_Y, RANGE, FX, FY, OUTWARD = range(8)
# The tallies.
USED, STALE, HITS, MISSES, WANTED = range(5)


class BodiesModel(NamedTuple):
    h: float
    substeps: int
    gravity: float
    restitution: float
    friction: float
    damping: float
    lag: float  # the share of a substep's kick that its move lacks: 0, or half for the trapezoid
    rest_speed: float  # a slower approach does not bounce
    left: float
    bottom: float
    right: float
    top: float
    paddle_restitution: float


class Links(NamedTuple):
    """Who is near what: body a's links are those from `first[a]` up to `first[a + 1]`."""

    first: Integers
    ends: Slots  # a row a link: the body, and the other body or the segment
    impulses: Floats  # a row a link: last substep's push and grip, from which the next one starts


class Contacts(NamedTuple):
    """The links that touch in this substep."""

    ends: Slots  # the two bodies, and the link
    rows: Floats
    chosen: Slots  # scratch space for one block of links


class BodiesState(NamedTuple):
    bodies: Floats
    notes: Floats
    tallies: Integers
    rounds: NDArray[np.int8]  # of bounces that each body takes part in, in this substep
    grounded: NDArray[np.int8]  # 1 if it lay on a segment, or struck one, in the last substep


def empty_state(slots: int) -> BodiesState:
    tallies = np.zeros(5, np.int64)
    tallies[USED] = FIRST
    rounds, grounded = np.zeros(slots, np.int8), np.zeros(slots, np.int8)
    return BodiesState(np.zeros((slots, 8)), np.zeros((slots, 5)), tallies, rounds, grounded)


def empty_contacts(room: int) -> Contacts:
    return Contacts(np.zeros((room, 3), np.uint32), np.zeros((room, 4)), np.zeros(BLOCK, np.uint32))


def empty_links(slots: int, room: int) -> Links:
    return Links(np.zeros(slots + 1, np.int64), np.zeros((room, 2), np.uint32), np.zeros((room, 2)))
