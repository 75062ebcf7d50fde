"""What the built-in driver sees of the obstacles: a way round them, and how far a turn is clear."""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.numerics.angles import RADIAN, bearing, sincos, wrap
from lander_cli.numerics.box_tree import ITEM, next_leaf
from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import NEVER, greater
from lander_cli.physics.rover.course import Course, entry, length
from lander_cli.physics.rover.dynamics import split

_MOST_DETOURS = 6  # round obstacles that stand side by side
_FEW = 16  # obstacles; it is quicker to try them all than to search their tree
_CHORD = 20.0  # the most degrees of a turn that are taken as straight


class Viewpoint(NamedTuple):
    x: float
    y: float
    heading: float
    berth: float  # from the car's centre to an obstacle's edge


@inlined
def way_round(course: Course, view: Viewpoint, aim: float, run: float) -> float:
    """Return the bearing nearest to `aim` and to the heading on which the next `run` metres are
    clear.
    """
    index, _ = in_the_way(course, view, aim, run)
    if index < 0:
        return aim
    centre, spread = _outline(course, view, index)
    left = _tangent(course, view, centre - spread, run, -1.0)
    right = _tangent(course, view, centre + spread, run, 1.0)
    to_left = abs(wrap(left - aim)) + abs(wrap(left - view.heading))
    return left if to_left < abs(wrap(right - aim)) + abs(wrap(right - view.heading)) else right


@inlined
def _tangent(course: Course, view: Viewpoint, aim: float, run: float, side: float) -> float:
    """Turn `aim` further to one side until it passes everything in the way."""
    for _ in range(_MOST_DETOURS - 1):
        index, _ = in_the_way(course, view, aim, run)
        if index < 0:
            break
        centre, spread = _outline(course, view, index)
        aim = centre + side * spread
    return aim


@inlined
def _outline(course: Course, view: Viewpoint, index: int) -> tuple[float, float]:
    """Return an obstacle's bearing, and the degrees to each side of that which just pass it."""
    right, up = course.obstacles[index, 0] - view.x, course.obstacles[index, 1] - view.y
    apart, berth = length(right, up), course.obstacles[index, 2] + view.berth
    along = sqrt(greater(apart * apart - berth * berth, 0.0))
    return bearing(right, up), bearing(berth, along) + 0.5


@kernel
def clear_turn(course: Course, view: Viewpoint, angle: float, radius: float) -> float:
    """Return the metres that are clear of a turn through this angle; infinite if all of it is."""
    chords = int(abs(angle) / _CHORD) + 1
    x, y, turn = view.x, view.y, angle / chords
    run = radius * abs(turn) * RADIAN
    for chord in range(chords):
        aim = view.heading + (chord + 0.5) * turn
        index, share = in_the_way(course, Viewpoint(x, y, aim, view.berth), aim, run)
        if index >= 0:
            return (chord + share) * run
        sin, cos = sincos(aim)
        x, y = x + run * sin, y + run * cos
    return inf


@inlined
def in_the_way(course: Course, view: Viewpoint, aim: float, run: float) -> tuple[int, float]:
    """Return the first obstacle whose berth a straight run enters or goes deeper into, or -1; and
    the share of the run before that.
    """
    (sin, cos), found, first, tree = sincos(aim), -1, NEVER, course.obstacle_tree
    x, y, reach = view.x + run / 2.0 * sin, view.y + run / 2.0 * cos, run / 2.0 + view.berth
    if len(course.obstacles) <= _FEW:
        for index in range(len(course.obstacles)):
            share = _entry_into(course, view, index, sin, cos, run)
            if share < first:
                found, first = index, share
        return found, first
    leaf = next_leaf(tree, 0, x, y, reach, reach)
    while leaf:
        index, leaf = int(tree[leaf, ITEM]), next_leaf(tree, leaf, x, y, reach, reach)
        share = _entry_into(course, view, index, sin, cos, run)
        if share < first or (share == first and index < found):
            found, first = index, share
    return found, first


@inlined
def _entry_into(
    course: Course, view: Viewpoint, index: int, sin: float, cos: float, run: float
) -> float:
    """Return the share of a straight run at which it enters one obstacle's berth, or NEVER."""
    right, up = course.obstacles[index, 0] - view.x, course.obstacles[index, 1] - view.y
    berth, (ahead, aside) = course.obstacles[index, 2] + view.berth, split(right, up, sin, cos)
    if abs(aside) < berth and 0.0 < ahead < run + berth:
        return entry(ahead, aside, berth, run, 0.0)
    return NEVER
