import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lander_cli as lander
from tests.support import mission, write


def generated(seed, **terrain):
    keys = {"terrain": terrain, "start.x": 0, "start.on_ground": True}
    return lander.load_mission(write("m.toml", ""), overrides=keys, seed=seed)


@settings(max_examples=40)
@given(
    seed=st.integers(-(2**63), 2**63 - 1),
    width=st.floats(30, 3000),
    roughness=st.floats(0, 200),
    spacing=st.floats(0.2, 50),
    pad_width=st.floats(0.5, 30),
)
def test_generated_ground_keeps_its_bounds_and_has_one_level_pad(
    seed, width, roughness, spacing, pad_width
):
    made = generated(seed, width=width, roughness=roughness, spacing=spacing, pad_width=pad_width)
    xs, ys = np.array(made.terrain.points).T
    assert (xs[0], xs[-1]) == (0, width)
    assert 0 < np.diff(xs).min() <= np.diff(xs).max() <= 1.03 * spacing
    assert 0 <= ys.min() <= ys.max() <= roughness
    ((left, right),) = made.pads
    assert right - left == pytest.approx(pad_width)
    assert abs((left + right) / 2 - width / 2) <= 0.05 * width + 1
    assert {left, right} <= set(xs)
    assert len(set(ys[(xs >= left) & (xs <= right)])) == 1


@pytest.mark.parametrize(
    "keys", [{"width": 300}, {"roughness": 5}, {"spacing": 1}, {"pad_width": 9}, {"pads": [[1, 9]]}]
)
def test_generated_ground_does_not_depend_on_what_was_generated_before(keys):
    usual, after_usual = generated(1).terrain, generated(1, **keys).terrain
    generated(2)
    assert generated(1, **keys).terrain == after_usual
    assert generated(1).terrain == usual
    assert (after_usual.points, after_usual.pads) != (usual.points, usual.pads)


def test_default_ground_is_hilly_but_smooth():
    for seed in range(10):
        xs, ys = np.array(generated(seed).terrain.points).T
        slopes = np.diff(ys) / np.diff(xs)
        assert np.ptp(ys) > 5
        assert np.abs(np.diff(np.degrees(np.arctan(slopes)))).max() < 12  # even a crater's rim


def test_level_stretches_wider_than_the_craft_become_pads():
    points = [[0, 1], [3, 1], [9, 1], [12, 5], [16, 5], [20, 2], [24.5, 2]]
    assert mission(points).pads == ((0, 9), (20, 24.5))


def test_the_ground_is_level_beyond_its_ends():
    made = mission([[0, 2], [1, 4], [100, 13.9]])
    assert [made.ground_height(x) for x in (-1e18, -5, 0.5, 1, 51, 100, 1e18)] == pytest.approx(
        [2, 2, 3, 4, 9, 13.9, 13.9]
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"points": [[0, 0], [5, 1], [4, 3]]}, "point 3 has x = 4 after x = 5"),
        ({"points": [[0, 0], [0, 1]]}, "x must increase"),
        ({"points": [[0, 0]]}, "at least 2"),
        ({"pads": [[30, 20]]}, "not a stretch"),
        ({"pad_width": 500}, "does not fit"),
        ({"width": 1e6}, "1,000,000 terrain points"),
    ],
)
def test_impossible_terrain_is_refused_by_name(keys, message):
    with pytest.raises(lander.LanderError, match=message):
        generated(None, **keys)
