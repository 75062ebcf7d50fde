"""Both indexes against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.numerics.jit import as_memoryviews
from lander_cli.physics.bodies.grid import overlapping
from lander_cli.physics.bodies.segments import search, segments_of


def check(x, y, radius):
    found = sorted(tuple(sorted(pair)) for pair in overlapping(x, y, radius)[0].tolist())
    touching = (x - x[:, None]) ** 2 + (y - y[:, None]) ** 2 <= (radius + radius[:, None]) ** 2
    assert found == list(zip(*np.nonzero(np.triu(touching, 1)), strict=True))
    return len(found)


@given(
    seed=st.integers(0, 2**32),
    count=st.integers(0, 300),
    ratio=st.sampled_from([1, 2, 100, 10_000]),
    side=st.sampled_from([0, 5, 50, 2000]),
    offset=st.sampled_from([0, -1000, 9e8]),
)
def test_the_grid_finds_exactly_the_pairs_that_brute_force_finds(seed, count, ratio, side, offset):
    random = np.random.default_rng(seed)
    x, y = offset + side * random.random((2, count))
    check(x, y, 0.5 * ratio ** random.random(count) ** 3)


def test_it_finds_circles_that_only_just_touch_across_the_edges_of_cells():
    x, y = np.mgrid[-10:10, -10:10].reshape(2, -1).astype(float)
    assert check(x, y, np.full(400, 0.5)) == 2 * 19 * 20


def test_clusters_far_apart_in_a_vast_world_need_no_more_memory():
    random = np.random.default_rng(1)
    x, y = np.repeat(1e9 * random.random((2, 100)), 10, axis=1) + random.random((2, 1000)) / 10
    radius = np.full(1000, 0.01)
    assert check(x, y, radius) > 200
    assert sum(array.nbytes for array in overlapping(x, y, radius)[1]) < 200 * 1000


@pytest.mark.parametrize("count", [1, 7, 8, 500])
def test_the_tree_finds_exactly_the_segments_whose_boxes_are_near(count):
    random = np.random.default_rng(count)
    starts = 100 * random.random((count, 2))
    ends = np.hstack((starts, starts + random.normal(0, 9, (count, 2))))
    segments = segments_of(None, ends, np.zeros((0, 4)))
    low, high = np.minimum(ends[:, :2], ends[:, 2:]), np.maximum(ends[:, :2], ends[:, 2:])
    for point in starts[:50] + 3:
        found = segments.found[: search(as_memoryviews(segments), *point, 4.0, 4.0)]
        near = ((low <= point + 4) & (high >= point - 4)).all(axis=1)
        assert sorted(segments.rows[found, 0]) == sorted(starts[near, 0])
