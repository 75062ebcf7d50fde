"""`fit` against recordings that are worked out here, without lander's physics."""

import math
import random
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest

import lander_cli as lander
from tests.support import fly, hold, mission, write

pytest.importorskip("scipy")
BOTH = ("--free", "physics.gravity", "--free", "physics.max_accel")


def mars_log(seed):
    """A descent under CodinGame's rules, with every value rounded to a whole number."""
    draw, lines = random.Random(seed), ["t,x,y,vx,vy,angle,throttle,turn"]
    x, y, vx, vy, angle, power = 2600.0, 2500.0, 10.0, 0.0, 0, 0
    for t in range(40):
        turn = draw.choice([-1, 0, 1] if abs(angle) < 30 else [-angle // abs(angle)])
        power = min(max(power + draw.choice([-1, 1, 1]), 0), 4)
        lines.append(f"{t},{x:.0f},{y:.0f},{vx:.0f},{vy:.0f},{angle},{power / 4},{turn}")
        angle += 15 * turn
        ax, ay = (
            power * math.sin(math.radians(angle)),
            power * math.cos(math.radians(angle)) - 3.711,
        )
        x, y, vx, vy = x + vx + ax / 2, y + vy + ay / 2, vx + ax, vy + ay
    return write(f"log{seed}.csv", "\n".join(lines))


def test_rounded_recordings_give_gravity_and_the_engine_from_a_poor_guess(cli):
    guess = {"physics.gravity": 1.62, "physics.max_accel": 18}
    for seed in (1, 2):
        lander.import_flight(mars_log(seed), mission="mars", overrides=guess).save(
            f"r/{seed}.parquet"
        )
    found = cli("fit", "r", *BOTH, "-o", "fitted.toml", "--json").json
    for key, truth in (("physics.gravity", 3.711), ("physics.max_accel", 4.0)):
        value, error = found["fitted"][key].values()
        assert abs(value - truth) < 4 * error < 0.01 * truth
    assert found["undetermined"] == []
    # Rounding to whole numbers leaves an error of 1 / sqrt(12).
    assert found["residuals"]["y"]["rms"] == pytest.approx(12**-0.5, rel=0.2)
    assert cli("verify", "r", "--atol", "0.6").status == 1
    assert cli("verify", "r", "--atol", "0.6", "--config", "fitted.toml").status == 0


def test_a_log_of_states_has_no_turn_and_shows_each_throttle_a_row_late():
    flights = []
    for seed in (1, 2):
        rows = [line.split(",") for line in Path(mars_log(seed)).read_text().split()[1:]]
        lines = [",".join([*row[:6], before[6]]) for before, row in pairwise(rows[:1] + rows)]
        log = write("states.csv", "\n".join(["t,x,y,vx,vy,angle,throttle", *lines]))
        flights.append(lander.import_flight(log, mission="mars"))
    with pytest.warns(lander.LanderWarning, match="those that led to it"):
        found = lander.fit(flights, free=BOTH[1::2], overrides={"physics.gravity": 1.62})
    assert [e.value for e in found.fitted.values()] == pytest.approx([3.711, 4], rel=0.002)


def test_derived_controls_cannot_vouch_for_the_physics_that_gave_them():
    log = write("fall.csv", "\n".join(["t,y", *(f"{t},{90 - t * t / 2}" for t in range(9))]))
    flight = lander.import_flight(log, mission=mission(), derive_controls=True)
    with pytest.warns(lander.LanderWarning, match="throttle was derived"):
        lander.fit(flight, free="physics.gravity")


def test_an_import_starts_where_its_log_does_and_the_config_keeps_the_overrides(cli):
    rows = (f"{k / 4},{50 + 2 * k / 4},{90 - 2.5 * (k / 4) ** 2},0" for k in range(16))
    log = write("drop.csv", "\n".join(["t,x,y,throttle", *rows]))
    lander.import_flight(log, mission=mission(start__vx=2)).save("drop.parquet")
    line = "fit", "drop.parquet", *BOTH[:2], "--set", "sim.integrator=trapezoid", "-o", "f.toml"
    assert "physics.gravity  5" in cli(*line).out
    config = tomllib.loads(Path("f.toml").read_text("utf-8"))
    assert config == {"sim": {"integrator": "trapezoid"}, "physics": {"gravity": pytest.approx(5)}}


def test_keys_that_the_flights_cannot_separate_are_named():
    flight = fly(script=hold(throttle=0.05), physics__fuel_per_dv=0, sim__max_time=2)
    free = ["physics.gravity", "physics.max_accel", "physics.turn_rate", "start.vy"]
    found = lander.fit(flight, free=free, overrides={"physics.gravity": 2, "start.vy": 1})
    assert found.undetermined == tuple(free[:3])
    assert [found.fitted[key].error for key in free[:3]] == [None] * 3
    assert found.fitted["start.vy"].value == pytest.approx(0, abs=1e-6)
    gravity, engine = (found.fitted[key].value for key in free[:2])
    assert 0.05 * engine - gravity == pytest.approx(0.05 * 18 - 1.62)


def test_a_rover_is_fitted_too():
    flight = lander.run(
        "racer",
        overrides={
            "sim.max_time": 4,
            "physics.grip": 11,
            "physics.drag": 0.3,
            "start.vy": 3,
            "start.vx": 3,
        },
    )
    guess = {"physics.grip": 14, "physics.drag": 0.1}
    found = lander.fit(flight, free=list(guess), overrides=guess)
    assert [e.value for e in found.fitted.values()] == pytest.approx([11, 0.3], rel=1e-5)


def test_a_fit_that_cannot_reproduce_the_flight_warns():
    flight = fly(script=hold(throttle=0.2), start__angle=40, sim__max_time=2)
    with pytest.warns(lander.LanderWarning, match="reproduce x"):
        lander.fit(flight, free="physics.gravity", overrides={"physics.max_accel": 9})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--free", "physics.gravty"], "Did you mean physics.gravity?"),
        (["--free", "sim.rate"], "cannot be fitted"),
        (["--free", "terrain.points"], "cannot be fitted"),
        (["--free", "rocket.dry_mass"], "has no rocket"),
        (["--free", "physics.throttle_rate"], "no value to start from"),
        ([*BOTH, "-o", "f.toml"], "also an input"),
        ([*BOTH, "-o", "f.json"], "End it in .toml"),
        ([*BOTH, "blind.parquet"], "without controls"),
    ],
)
def test_bad_input_is_named(cli, words, message):
    fly(sim__max_time=1).save("f.parquet")
    write("f.toml", "# mine")
    lander.import_flight(write("b.csv", "t,y\n0,50\n1,49\n2,46\n3,41")).save("blind.parquet")
    result = cli("fit", "f.parquet", *words)
    assert (result.status, message in result.err) == (2, True)
    assert Path("f.toml").read_text() == "# mine"
