"""What the built-in driver sees of the obstacles: a way round them, and how far a turn is clear."""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.kinds.rover.course import NEVER, Course, entry, length
from lander_cli.kinds.rover.dynamics import split
from lander_cli.kinds.rover.nearby import ITEM, next_near
from lander_cli.numerics.angles import RADIAN, bearing, sincos, wrap
from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import greater

_MOST_DETOURS = 6  # round obstacles that stand side by side
_CHORD = 20.0  # the most degrees of a turn that are taken as straight


class Lookout(NamedTuple):
    x: float
    y: float
    heading: float
    berth: float  # from the car's centre to an obstacle's edge


@inlined
def way_round(course: Course, view: Lookout, aim: float, run: float) -> float:
    """The bearing nearest to `aim` and to the heading on which the next `run` metres are clear."""
    if in_the_way(course, view, aim, run)[0] < 0:
        return aim
    left, right = _tangent(course, view, aim, run, -1.0), _tangent(course, view, aim, run, 1.0)
    to_left = abs(wrap(left - aim)) + abs(wrap(left - view.heading))
    return left if to_left < abs(wrap(right - aim)) + abs(wrap(right - view.heading)) else right


@inlined
def _tangent(course: Course, view: Lookout, aim: float, run: float, side: float) -> float:
    """`aim`, turned to one side until it passes all that is in the way."""
    for _ in range(_MOST_DETOURS):
        index, _ = in_the_way(course, view, aim, run)
        if index < 0:
            break
        right, up = course.obstacles[index, 0] - view.x, course.obstacles[index, 1] - view.y
        apart, berth = length(right, up), course.obstacles[index, 2] + view.berth
        along = sqrt(greater(apart * apart - berth * berth, 0.0))
        aim = bearing(right, up) + side * (bearing(berth, along) + 0.5)
    return aim


@kernel
def clear_turn(course: Course, view: Lookout, angle: float, radius: float) -> float:
    """The metres that are clear of a turn through this angle; infinite if all of it is."""
    chords = int(abs(angle) / _CHORD) + 1
    x, y, turn = view.x, view.y, angle / chords
    run = radius * abs(turn) * RADIAN
    for chord in range(chords):
        aim = view.heading + (chord + 0.5) * turn
        index, share = in_the_way(course, Lookout(x, y, aim, view.berth), aim, run)
        if index >= 0:
            return (chord + share) * run
        sin, cos = sincos(aim)
        x, y = x + run * sin, y + run * cos
    return inf


@inlined
def in_the_way(course: Course, view: Lookout, aim: float, run: float) -> tuple[int, float]:
    """The first obstacle whose berth a straight run enters or goes deeper into, or -1; and the
    share of the run before that."""
    (sin, cos), found, first, tree = sincos(aim), -1, NEVER, course.obstacle_tree
    x, y, reach = view.x + run / 2.0 * sin, view.y + run / 2.0 * cos, run / 2.0 + view.berth
    leaf = next_near(tree, 0, x, y, reach)
    while leaf:
        index, leaf = int(tree[leaf, ITEM]), next_near(tree, leaf, x, y, reach)
        right, up = course.obstacles[index, 0] - view.x, course.obstacles[index, 1] - view.y
        berth, (ahead, aside) = course.obstacles[index, 2] + view.berth, split(right, up, sin, cos)
        if abs(aside) < berth and 0.0 < ahead < run + berth:
            share = entry(ahead, aside, berth, run, 0.0)
            if share < first or (share == first and index < found):
                found, first = index, share
    return found, first
