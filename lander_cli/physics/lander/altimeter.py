"""Measures every lane's altitude, for rules that read it on each frame.

On evenly spaced ground that all lanes share, the segment under a foot follows from its x alone.
That is worked out in vectors, which leaves only the reads of the segments to a plain loop. With
`altitude_of` in every lane, which gives the same bits, such a sweep takes a fifth longer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.numerics.jit import Floats, floor, inlined, prefer_wide_vectors
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, Box, altitude_of, corner_at
from lander_cli.physics.lander.lanes import FLIGHT, WIDTH
from lander_cli.physics.lander.model import load_craft, slot
from lander_cli.world.ground import Ground, Grounds, ground_of, line_at

_ALTITUDES = slot.altitude * WIDTH
_LEFT_X, _LEFT_Y, _RIGHT_X, _RIGHT_Y, _OFF_CENTRE, _FEET_SIZE = range(0, 6 * WIDTH, WIDTH)
_LEAST_REACH = 0.4  # with less, too many lanes would be measured twice
_ROUNDING = 1e-9


class Altimeter(NamedTuple):
    feet: Floats
    segments: NDArray[np.uint32]  # under each left foot, and then under each right one
    # A foot whose `_place` is nearer than this to the middle of a segment is sure to be over it.
    reach: float


def altimeter_for(grounds: Grounds) -> Altimeter:
    ground, reach = grounds.joined, 0.0
    if len(grounds.tops) == 1:
        places = _place(ground, ground.xs[1:-1])
        reach = 0.5 - _ROUNDING - float(np.abs(places - np.arange(1, len(places) + 1)).max())
    return Altimeter(np.empty(_FEET_SIZE), np.empty(2 * WIDTH, np.uint32), reach)


@inlined
def measure_altitudes(altimeter: Altimeter, grounds: Grounds, box: Box, cells: Floats) -> None:
    prefer_wide_vectors()
    if altimeter.reach > _LEAST_REACH:
        _measure_on_even(altimeter, grounds.joined, box, cells)
    elif len(grounds.tops) == 1:
        for lane in range(WIDTH):
            _measure_lane(grounds.joined, box, cells, lane)
    else:
        for lane in range(WIDTH):
            flight = int(cells[FLIGHT + lane])
            if flight >= 0:
                _measure_lane(ground_of(grounds, flight), box, cells, lane)


@inlined
def _measure_lane(ground: Ground, box: Box, cells: Floats, lane: int) -> None:
    craft = load_craft(cells, lane, WIDTH)
    cells[_ALTITUDES + lane] = altitude_of(ground, box, craft.x, craft.y, craft.sin, craft.cos)


@inlined
def _measure_on_even(altimeter: Altimeter, ground: Ground, box: Box, cells: Floats) -> None:
    prefer_wide_vectors()
    (feet, segments, reach), doubtful = altimeter, 0
    for lane in range(WIDTH):
        craft = load_craft(cells, lane, WIDTH)
        left_x, left_y = corner_at(box, LEFT_FOOT, craft.x, craft.y, craft.sin, craft.cos)
        right_x, right_y = corner_at(box, RIGHT_FOOT, craft.x, craft.y, craft.sin, craft.cos)
        feet[_LEFT_X + lane], feet[_LEFT_Y + lane] = left_x, left_y
        feet[_RIGHT_X + lane], feet[_RIGHT_Y + lane] = right_x, right_y
        segments[lane], left = _segment_near(ground, left_x)
        segments[WIDTH + lane], right = _segment_near(ground, right_x)
        feet[_OFF_CENTRE + lane] = off_centre = greater(left, right)
        doubtful += off_centre >= reach
    for lane in range(WIDTH):
        cells[_ALTITUDES + lane] = lesser(
            feet[_LEFT_Y + lane] - line_at(ground, segments[lane], feet[_LEFT_X + lane]),
            feet[_RIGHT_Y + lane] - line_at(ground, segments[WIDTH + lane], feet[_RIGHT_X + lane]),
        )
    for lane in range(WIDTH if doubtful else 0):
        if feet[_OFF_CENTRE + lane] >= reach:
            _measure_lane(ground, box, cells, lane)


@inlined
def _segment_near(ground: Ground, x: float) -> tuple[np.int32, float]:
    """Return the segment of even ground under x, and how far x is from its middle, in segments."""
    # Unlike `clamp`, this also gives NaN a segment, which keeps the reads within the arrays.
    place = lesser(len(ground.slopes) - 0.5, greater(0.5, _place(ground, x)))
    return np.int32(place), abs(place - floor(place) - 0.5)


@inlined
def _place(ground: Ground, x: Any) -> Any:
    """Return the number that a vertex at x would have on even ground. It never falls as x rises."""
    return x * ground.density + (1.0 - ground.left * ground.density)
