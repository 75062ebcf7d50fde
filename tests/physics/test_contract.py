"""What every kind must do: the same bits every way, an exact round trip, replays and forks."""

import json
import random

import numpy as np
import pytest

import lander_cli as lander
from lander_cli.backends.drivers import driver_for
from lander_cli.physics import kind_for
from tests.support import ROOT, python

MISSIONS = list(lander.builtin_missions())
HASHES = """
import json, sys, pathlib, lander_cli as lander
missions = sorted(pathlib.Path(sys.argv[1]).glob("*.toml"))
print(json.dumps([{path.stem: lander.run(path).hash for path in missions}, "numba" in sys.modules]))
"""


@pytest.mark.parametrize(
    "environment",
    [
        {"LANDER_JIT": "0"},
        {"LANDER_JIT": "1"},
        {"LANDER_JIT": "0", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4"},
        {"LANDER_JIT": "1", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4"},
    ],
    ids=str,
)
def test_the_reference_flights_have_the_same_bits_however_they_are_run(environment):
    done = python("-c", HASHES, ROOT / "replays", **environment)
    hashes, compiled = json.loads(done.stdout)
    assert compiled == (environment["LANDER_JIT"] == "1")
    assert hashes == {path.stem: lander.load(path).hash for path in ROOT.glob("replays/*.parquet")}


def test_seeds_leave_no_trace_and_global_random_state_is_untouched():
    before = random.getstate(), np.random.get_state()[1].tolist()
    first, second, third = (lander.run("apollo11", seed=seed).hash for seed in (42, 43, 42))
    assert before == (random.getstate(), np.random.get_state()[1].tolist())
    fresh = python("-c", "import lander_cli as l; print(l.run('apollo11', seed=42).hash)")
    assert second != first == third == fresh.stdout.strip()


@pytest.mark.parametrize("name", MISSIONS)
def test_a_flight_round_trips_and_replays_to_the_same_bytes(name, tmp_path):
    flight = lander.run(name)
    flight.save("first.parquet")
    stored = lander.load("first.parquet")
    assert (stored.mission, stored.verdict, stored.origin) == (
        flight.mission,
        flight.verdict,
        flight.origin,
    )
    assert all(stored.arrays[k].tobytes() == v.tobytes() for k, v in flight.arrays.items())
    lander.replay(stored).save("second.parquet")
    assert (tmp_path / "first.parquet").read_bytes() == (tmp_path / "second.parquet").read_bytes()


@pytest.mark.parametrize("name", MISSIONS)
def test_advancing_in_pieces_changes_nothing(name):
    mission, whole = lander.load_mission(name), lander.run(name)
    simulation, (driver, _) = whole.kind.start(mission), driver_for(kind_for(mission), mission)
    while not simulation.ended:
        driver.drive(simulation, simulation.frame + 37)
    assert all(np.array_equal(whole.arrays[k], v) for k, v in simulation.frames().items())


@pytest.mark.parametrize("name", MISSIONS)
def test_a_fork_onto_its_own_controls_is_the_same_flight(name):
    flight = lander.run(name)
    flight.save("f.parquet")
    fork = lander.replay(flight, at=flight.duration / 2, inputs="f.parquet")
    assert (fork.hash, fork.origin.source) == (flight.hash, "fork")
