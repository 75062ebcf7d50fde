"""A crowded course gives the answers that a look at every item would."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.numerics.box_tree import ITEM, bounding_boxes, build_tree, next_leaf, spatial_order
from lander_cli.numerics.scalars import NEVER
from lander_cli.physics.rover.course import clearance, course_of, first_strike, patch_under
from lander_cli.physics.rover.obstacle_avoidance import Viewpoint, in_the_way
from tests.physics.rover.drives import circle
from tests.support import write


def course_with(**keys):
    mission = write("course.toml", 'kind = "rover"\nstart.x = -1000')
    return course_of(lander.load_mission(mission, overrides=keys))


@pytest.mark.parametrize("count", [0, 1, 2, 7, 300])
def test_the_tree_finds_each_box_in_reach_once(count):
    random = np.random.default_rng(count)
    starts, reaches = random.uniform(0, 100, (count, 2)), random.uniform(0, 3, count)
    ends = starts + random.normal(0, 4, (count, 2))
    boxes = bounding_boxes(starts, ends) + np.outer(reaches, (-1, -1, 1, 1))
    tree = build_tree(boxes, spatial_order(starts + ends))
    halves = abs(ends - starts) / 2 + reaches[:, None]
    for (x, y), reach in zip(random.uniform(0, 100, (40, 2)), [0, 5, 30, np.inf] * 10, strict=True):
        found, leaf = [], 0
        while leaf := next_leaf(tree, leaf, x, y, reach, reach):
            found.append(tree[leaf, ITEM])
        gaps = (abs((starts + ends) / 2 - (x, y)) - halves).max(axis=1)
        assert sorted(found) == np.flatnonzero(gaps <= reach).tolist()


def test_gaps_strikes_and_surfaces_among_hundreds_of_circles():
    random = np.random.default_rng(1)
    circles = random.uniform((0, 0, 0.2), (200, 200, 6), (300, 3))
    entries = [circle(*row) for row in circles.tolist()]
    course = course_with(obstacle=entries, surface=entries)
    for x, y, dx, dy in random.uniform((0, 0, -9, -9), (200, 200, 9, 9), (200, 4)):
        offsets, step = circles[:, 0] - x + 1j * (circles[:, 1] - y), complex(dx, dy)
        gaps = abs(offsets) - circles[:, 2]
        assert min(clearance(course, 1.0, x, y, 4.0), 4.0) == approx(min(gaps.min() - 1.0, 4.0))

        top, room = patch_under(course, x, y)
        assert top == max(np.flatnonzero(gaps <= 0), default=-1)
        assert 0 < room <= abs(gaps[max(top, 0) :]).min() + 1e-9

        nearest = (offsets / step).real.clip(0, 1) * step
        struck = (abs(offsets - nearest) <= circles[:, 2] + 1.0).any()
        assert (first_strike(course, 1.0, x, y, dx, dy) != NEVER) == struck
        if gaps.min() > 1.0:
            view, aim = Viewpoint(x, y, 0.0, 1.0), np.degrees(np.arctan2(dx, dy))
            assert (in_the_way(course, view, aim, abs(step))[0] >= 0) == struck


@pytest.mark.parametrize("side", [-1, 1])
def test_of_two_obstacles_equally_in_the_way_the_driver_sees_the_first_listed(side):
    course = course_with(obstacle=[circle(side, 9, 2), circle(-side, 9, 2)])
    assert in_the_way(course, Viewpoint(0.0, 0.0, 0.0, 1.0), 0.0, 20.0)[0] == 0
