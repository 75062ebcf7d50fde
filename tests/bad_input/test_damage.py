"""Thousands of damaged files: each is refused in words, or gives the right result."""

import pytest

from tests.bad_input import damage


@pytest.mark.parametrize(
    ("way", "count", "least_taken"),
    [
        (damage.mission_bytes, 500, 15),
        (damage.mission_values, 200, 25),
        (damage.flight_bytes, 1200, 0),
        (damage.flight_metadata, 200, 20),
        (damage.flight_columns, 120, 12),
    ],
)
def test_damage(way, count, least_taken, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    damage.prepare()
    taken = sum(damage.attempt(way, seed) for seed in range(count))
    assert least_taken <= taken < count / 2
