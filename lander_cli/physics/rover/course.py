"""Waypoints, obstacles and surfaces as arrays, and what a moving point meets among them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.box_tree import ITEM, bounding_boxes, build_tree, next_leaf, spatial_order
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp, greater, lesser
from lander_cli.physics.rover.dynamics import CarModel
from lander_cli.physics.rover.settings import Obstacle, RoverMission, Surface, Waypoint

HORIZON = 16.0  # the metres round a car in which the next obstacle or edge is sought
_SLACK = 0.001  # metres; far more than rounding can move a coordinate

# The columns of a patch. It is all within REACH of a segment, or with no reach, a rectangle.
X0, Y0, X1, Y1, REACH, GRIP, DRAG = range(7)


class Course(NamedTuple):
    waypoints: Floats  # a row each: x, y, radius
    obstacles: Floats  # the same
    patches: Floats  # a row each; the later lies on top
    obstacle_tree: Floats
    patch_tree: Floats


def course_of(mission: RoverMission) -> Course:
    patches = [
        (*shape, zone.grip, zone.drag) for zone in mission.surface for shape in shapes_of(zone)
    ]
    circles, rows = _circles(mission.obstacle), np.reshape(patches, (-1, DRAG + 1))
    return Course(
        _circles(mission.waypoint),
        circles,
        rows,
        _tree_of(circles[:, :2], circles[:, :2], circles[:, 2]),
        _tree_of(rows[:, X0:X1], rows[:, X1:REACH], rows[:, REACH]),
    )


def _tree_of(starts: Floats, ends: Floats, reaches: Floats) -> Floats:
    """Index items that each lie within their reach of the rectangle between two points."""
    padding = np.outer(reaches + _SLACK, (-1.0, -1.0, 1.0, 1.0))
    return build_tree(bounding_boxes(starts, ends) + padding, spatial_order(starts + ends))


def shapes_of(zone: Surface) -> Iterator[tuple[float, ...]]:
    """Return the columns X0 to REACH of each of a surface's patches."""
    if zone.region:
        yield (*zone.region, 0.0)
    elif zone.points and zone.width:
        yield from ((*a, *b, zone.width / 2.0) for a, b in pairwise(zone.points))
    elif zone.radius and zone.x is not None and zone.y is not None:
        yield zone.x, zone.y, zone.x, zone.y, zone.radius


def _circles(circles: Sequence[Waypoint | Obstacle]) -> Floats:
    return np.reshape([(each.x, each.y, each.radius) for each in circles], (-1, 3))


@inlined
def surface_at(model: CarModel, course: Course, x: float, y: float) -> tuple[float, float, float]:
    """Return the traction and the extra drag at a point, and a distance within which they are the
    same.
    """
    patch, room = patch_under(course, x, y)
    if patch < 0:
        return model.ground_grip * model.weather, model.ground_drag, room
    return course.patches[patch, GRIP] * model.weather, course.patches[patch, DRAG], room


@kernel
def patch_under(course: Course, x: float, y: float) -> tuple[int, float]:
    """Return the top patch at a point, or -1; and a distance within which it is the same."""
    patches, tree, top, room = course.patches, course.patch_tree, -1, HORIZON
    leaf = next_leaf(tree, 0, x, y, room, room)
    while leaf:
        patch, leaf = int(tree[leaf, ITEM]), next_leaf(tree, leaf, x, y, room, room)
        if patch < top:
            continue
        x0, y0 = patches[patch, X0], patches[patch, Y0]
        x1, y1 = patches[patch, X1], patches[patch, Y1]
        if patches[patch, REACH] == 0.0:
            outside = greater(greater(x0 - x, x - x1), greater(y0 - y, y - y1))
        else:
            outside = _from_segment(x - x0, y - y0, x1 - x0, y1 - y0) - patches[patch, REACH]
        room = lesser(room, abs(outside))
        if outside <= 0.0:
            top = patch
    return top, room


@inlined
def _from_segment(x: float, y: float, dx: float, dy: float) -> float:
    length2 = dx * dx + dy * dy
    share = clamp((x * dx + y * dy) / length2, 0.0, 1.0) if length2 > 0.0 else 0.0
    return length(x - share * dx, y - share * dy)


@inlined
def length(x: float, y: float) -> float:
    return sqrt(x * x + y * y)


@inlined
def clearance(course: Course, radius: float, x: float, y: float, within: float = 0.0) -> float:
    """Return the gap between a car and the nearest obstacle; negative inside one.

    A gap that is wider than `within` may be given as wider still.
    """
    obstacles, tree, least, reach = course.obstacles, course.obstacle_tree, inf, radius + within
    leaf = next_leaf(tree, 0, x, y, reach, reach)
    while leaf:
        index, leaf = int(tree[leaf, ITEM]), next_leaf(tree, leaf, x, y, reach, reach)
        apart = length(obstacles[index, 0] - x, obstacles[index, 1] - y)
        least = lesser(least, apart - (obstacles[index, 2] + radius))
    return least


@kernel
def first_strike(course: Course, radius: float, x: float, y: float, dx: float, dy: float) -> float:
    """Return the share of a step at which a car first touches an obstacle, or NEVER."""
    obstacles, tree, first = course.obstacles, course.obstacle_tree, NEVER
    reach = radius + abs(dx) + abs(dy)
    leaf = next_leaf(tree, 0, x, y, reach, reach)
    while leaf:
        index, leaf = int(tree[leaf, ITEM]), next_leaf(tree, leaf, x, y, reach, reach)
        right, up = obstacles[index, 0] - x, obstacles[index, 1] - y
        first = lesser(first, entry(right, up, obstacles[index, 2] + radius, dx, dy))
    return first


@inlined
def progress(
    course: Course, reached: int, x: float, y: float, dx: float, dy: float, until: float
) -> tuple[int, float]:
    """Return how many waypoints are reached before the share `until` of a step; and the share at
    which the last of the course is, or NEVER.
    """
    waypoints, share = course.waypoints, 0.0
    while reached < len(waypoints):
        right = waypoints[reached, 0] - (x + share * dx)
        up = waypoints[reached, 1] - (y + share * dy)
        share += entry(right, up, waypoints[reached, 2], dx, dy)
        if share > 1.0 or share >= until:
            break
        reached += 1
        if reached == len(waypoints):
            return reached, share
    return reached, NEVER


@inlined
def entry(right: float, up: float, radius: float, dx: float, dy: float) -> float:
    """Return the share of the step (dx, dy) before it enters a circle at (right, up), or NEVER."""
    outside = right * right + up * up - radius * radius
    if outside <= 0.0:
        return 0.0
    # By the cross product, which keeps its digits when the step is far longer than the radius.
    towards, aside = right * dx + up * dy, right * dy - up * dx
    chord2 = radius * radius * (dx * dx + dy * dy) - aside * aside
    if towards <= 0.0 or chord2 < 0.0:
        return NEVER
    share = outside / (towards + sqrt(chord2))
    return share if share <= 1.0 else NEVER
