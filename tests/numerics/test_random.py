import numpy as np
import pytest

from lander_cli.numerics.random import Stream, stream, threefry, uniform, uniforms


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
    draws = uniforms(stream(1, "test"), 100_000)
    counts, _ = np.histogram(draws, 20, (0, 1))
    assert counts.sum() == len(draws)
    assert ((counts - 5000) ** 2 / 5000).sum() < 43.8  # chi-squared, 19 degrees, p = 0.001


def test_seed_purpose_and_case_each_give_other_draws():
    keys = [(1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1), (-1, "a", 0), (1 + 2**32, "a", 0)]
    draws = np.concatenate(
        [uniform(stream(s, purpose), np.arange(50), case) for s, purpose, case in keys]
    )
    assert len(set(draws)) == len(draws)
