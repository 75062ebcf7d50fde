import math
from statistics import NormalDist

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.numerics.logarithm import log
from lander_cli.numerics.random import Stream, draws, stream, threefry, uniform, uniforms


@pytest.mark.parametrize(
    ("key", "counter", "expected"),
    [  # The known answers published with Random123.
        ((0, 0), (0, 0), (0x6B200159, 0x99BA4EFE)),
        ((0xFFFFFFFF,) * 2, (0xFFFFFFFF,) * 2, (0x1CB996FC, 0xBB002BE7)),
        ((0x13198A2E, 0x03707344), (0x243F6A88, 0x85A308D3), (0xC4923A9C, 0x483DF7A0)),
    ],
)
def test_threefry_gives_the_published_answers(key, counter, expected):
    assert threefry(Stream(*key), *counter) == expected
    assert tuple(w[0] for w in threefry(Stream(*key), *np.array([counter]).T)) == expected


def test_draws_are_uniform():
    values = uniforms(stream(1, "test"), 100_000)
    counts, _ = np.histogram(values, 20, (0, 1))
    assert counts.sum() == len(values)
    assert ((counts - 5000) ** 2 / 5000).sum() < 43.8  # chi-squared, 19 degrees, p = 0.001


def test_seed_purpose_and_case_each_give_other_draws():
    keys = [(1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1), (-1, "a", 0), (1 + 2**32, "a", 0)]
    values = np.concatenate(
        [uniform(stream(s, purpose), np.arange(50), case) for s, purpose, case in keys]
    )
    assert len(set(values)) == len(values)


def test_normal_draws_follow_the_bell_curve():
    values = np.sort(draws(stream(1, "test"), 0, np.arange(5000), bell=True))
    expected = np.array([NormalDist().cdf(value) for value in values])
    distance = np.abs(expected - (np.arange(5000) + 0.5) / 5000).max()
    assert distance < 1.95 / 5000**0.5  # Kolmogorov and Smirnov, p = 0.001


@given(st.floats(1e-300, 1e300))
def test_the_logarithm_is_within_three_ulp(x):
    with mpmath.workdps(40):
        exact = mpmath.log(x)
        assert abs(log(x) - exact) <= 3 * math.ulp(float(exact))
