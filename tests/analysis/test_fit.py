"""`fit` against recordings that are worked out here, without lander's physics."""

import math
import random
import shlex
import sys
import tomllib
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import lander_cli as lander
from tests.games.support import game, needs_pygame, played
from tests.support import fly, hold, mission, write

pytest.importorskip("scipy")
BOTH = ("--free", "physics.gravity", "--free", "physics.max_accel")
EXACT = {"sim__integrator": "trapezoid"}  # for a constant force
COLUMNS = ("t", "x", "y", "vx", "vy", "angle", "throttle", "turn")


def values(flight, **guesses):
    """Fit keys from these guesses. `start__y` stands for start.y."""
    guess = {key.replace("__", "."): value for key, value in guesses.items()}
    return [e.value for e in lander.fit(flight, free=list(guess), overrides=guess).fitted.values()]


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
        assert lander.fit(flight, free="physics.gravity").undetermined == ("physics.gravity",)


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


def test_side_thrusters_are_flown_and_a_mission_must_have_them():
    # They push at 1.5 m/s² for 1 s, and then let go.
    rows = (
        f"{t},{0.75 * min(t, 1) ** 2 + 1.5 * max(t - 1, 0)},{120 - 0.81 * t * t},0,{int(t < 1)}"
        for t in (k / 10 for k in range(30))
    )
    log = write("side.csv", "\n".join(["t,x,y,throttle,strafe", *rows]))
    flight = lander.import_flight(log, mission=mission(physics__side_accel=9, **EXACT))
    assert values(flight, physics__side_accel=9) == pytest.approx([1.5])
    with pytest.raises(lander.LanderError, match=r"strafe.*physics\.side_accel"):
        values(replace(flight, mission=mission()), physics__gravity=1)


def test_an_optional_control_does_not_distort_another_key():
    flight = fly(script=hold(throttle=0.1, strafe=1), physics__side_accel=1.2, sim__max_time=1)
    assert values(flight, physics__fuel_per_dv=0.1) == pytest.approx([0.012])


@pytest.mark.parametrize("guess", [0, 0.1, 2, 500])
def test_a_delay_is_found_beside_the_engine(guess):
    # The throttle opens at 1 s, and 3 m/s² arrive 0.2 s later.
    rows = (
        f"{t},{120 - 0.81 * t * t + 1.5 * max(t - 1.2, 0) ** 2},{int(t >= 1)}"
        for t in (k / 10 for k in range(30))
    )
    log = write("late.csv", "\n".join(["t,y,throttle", *rows]))
    flight = lander.import_flight(log, mission=mission(**EXACT))
    found = values(flight, faults__control_delay=guess, physics__max_accel=18)
    assert found == pytest.approx([0.2, 3])


def test_a_fault_is_found_from_a_time_after_the_flight():
    flight = fly(faults__fuel_leak=2, faults__fuel_leak_at=0.5, sim__max_time=1)
    assert values(flight, faults__fuel_leak=0.1, faults__fuel_leak_at=9) == pytest.approx([2, 0.5])


@pytest.mark.parametrize("guess", [0, 0.6, 50])
def test_friction_is_found_even_from_a_guess_that_sticks(guess):
    flight = fly(legs__friction=0.2, start__y=1.6, start__vx=0.9, sim__max_time=1.5)
    assert values(flight, legs__friction=guess) == pytest.approx([0.2])


def test_a_key_that_is_only_bounded_on_one_side_is_undetermined():
    flight = fly(script=hold(throttle=0.2), physics__throttle_rate=100, sim__max_time=1)
    key = "physics.throttle_rate"  # from 12 on, it reaches 0.2 within a frame
    assert lander.fit(flight, free=key, overrides={key: 1}).undetermined == (key,)


def descent(seed, noise=1.0, memory=0.0, drag=0.0, digits=12, columns=COLUMNS):
    """An import under a gravity of 2.5 and an engine of 5, which starts away from its mission."""
    draw, rows, errors, dt = random.Random(seed), [], [0.0] * 5, 0.1
    x, y, vx, vy, angle = 30.3, 450.4, 2.2, -0.3, 0.0
    for k in range(150):
        if k % 10 == 0:
            throttle, turn = draw.uniform(0, 0.8), draw.uniform(-0.3, 0.3) - angle / 100
        errors = [memory * e + math.sqrt(1 - memory**2) * draw.gauss(0, noise) for e in errors]
        seen = zip((x, y, vx, vy, angle), errors, (0.3, 0.3, 0.1, 0.1, 0.5), strict=True)
        row = [
            k * dt,
            *(round(value + e * size, digits) for value, e, size in seen),
            throttle,
            turn,
        ]
        rows.append(",".join(str(row[COLUMNS.index(name)]) for name in columns))
        angle += 60 * turn * dt
        ax = 5 * throttle * math.sin(math.radians(angle)) - drag * vx
        ay = 5 * throttle * math.cos(math.radians(angle)) - drag * vy - 2.5
        x, y = x + (vx + ax * dt / 2) * dt, y + (vy + ay * dt / 2) * dt
        vx, vy = vx + ax * dt, vy + ay * dt
    log = write("descent.csv", "\n".join([",".join(columns), *rows]))
    return lander.import_flight(log, mission=mission(sim__rate=10, **EXACT))


@pytest.mark.parametrize(
    "log",
    [
        {},
        {"noise": 5},
        {"memory": 0.8},
        {"noise": 0, "digits": 0},
        {"columns": ("t", "x", "y", "throttle", "turn")},
        {"columns": COLUMNS[:-1]},
    ],
    ids=["white", "heavy", "wandering", "rounded", "positions", "steered"],
)
def test_noisy_logs_fit_within_their_errors(log):
    found = lander.fit([descent(1, **log), descent(2, **log)], free=BOTH[1::2])
    assert found.passed
    for estimate, truth in zip(found.fitted.values(), (2.5, 5), strict=True):
        assert abs(estimate.value - truth) < 4 * estimate.error < 0.2 * truth


@pytest.mark.parametrize(("noise", "drag"), [(0, 0.02), (1, 0.2)])
def test_one_flight_that_is_not_reproduced_gives_no_values_and_no_file(cli, noise, drag):
    descent(1, noise).save("r/good.parquet")
    descent(2, noise, drag=drag).save("r/bad.parquet")
    write("f.toml", "# mine")
    result = cli("fit", "r", *BOTH, "-o", "f.toml", "--json")
    assert (result.status, result.json["passed"], result.json["fitted"]) == (1, False, {})
    assert result.json["misfits"]
    assert "path" not in result.json
    assert Path("f.toml").read_text() == "# mine"


def fall(seed, drag, noise):
    """Ten seconds from rest under a gravity of 2: y = y0 - g/k (t - (1 - exp(-kt)) / k)."""
    draw, times = random.Random(seed), [k / 10 for k in range(101)]
    drops = [2 / drag * (t + math.expm1(-drag * t) / drag) for t in times]
    rows = (f"{t},{400 - y + draw.gauss(0, noise)},0" for t, y in zip(times, drops, strict=True))
    log = write("fall.csv", "\n".join(["t,y,throttle", *rows]))
    return lander.import_flight(log, mission=mission(start__y=400, sim__rate=50, **EXACT))


@pytest.mark.parametrize("seed", range(3))
def test_a_drag_that_hides_in_the_noise_is_within_the_error(seed):
    flight = fall(seed, drag=0.03, noise=2)
    trusting = lander.fit(flight, free=BOTH[1], overrides={"physics.drag": 0}).fitted[BOTH[1]]
    assert trusting.value < 2 - max(3 * trusting.error, 0.16)
    with pytest.warns(lander.LanderWarning, match="cannot rule out physics.drag"):
        found = lander.fit(flight, free=BOTH[1]).fitted[BOTH[1]]
    assert abs(found.value - 2) < 2 * found.error
    # The least error that any method has: to first order, y = y0 + v0 t - g t²/2 + g k t³/6.
    t = np.arange(101) / 10
    design = np.column_stack([t**0, t, t**2 / 2, t**3])
    least = 2 * math.sqrt(np.linalg.inv(design.T @ design)[2, 2])
    assert least < found.error < 3 * least


def test_a_drag_that_the_log_shows_is_named_and_then_fitted(cli):
    fall(1, drag=0.03, noise=0.5).save("f.parquet")
    result = cli("fit", "f.parquet", *BOTH[:2], "-o", "f.toml")
    assert (result.status, "Add --free physics.drag," in result.out) == (1, True)
    assert not Path("f.toml").exists()
    found = lander.fit("f.parquet", free=[BOTH[1], "physics.drag"])
    for estimate, truth in zip(found.fitted.values(), (2, 0.03), strict=True):
        assert abs(estimate.value - truth) < 3 * estimate.error < truth


def test_an_own_flight_must_be_reproduced_exactly(cli):
    fly(physics__drag=0.01, sim__max_time=2).save("f.parquet")
    result = cli("fit", "f.parquet", *BOTH[:2], "--set", "physics.drag=0", "-o", "out.toml")
    assert (result.status, "No fit" in result.out, "±" in result.out) == (1, True, False)
    assert not Path("out.toml").exists()


ENGINE = """
from lander_cli.engine import serve
def start(mission):
    global y, vy, least
    y, vy, least = 13.0, -1.0, mission["params"]["least"]
    return row() | {"terrain": [[0, -20], [20, -20]]}
def step(controls):
    global y, vy
    power = controls["throttle"] and least + (1 - least) * controls["throttle"]
    vy += (18 * power - 10) / 50
    y += vy / 50
    return row()
def row():
    return {"x": 10.0, "y": y, "vy": vy, "spin": 0.0, "legs": 0}
columns = {"vy": "m/s", "spin": "°/s", "legs": ""}
serve(start, step, columns=columns, controls={"throttle": [0, 1], "turn": [-1, 1]})
"""


@pytest.mark.parametrize("least", [0, 0.5])
def test_an_engine_is_fitted_from_its_own_start_unless_its_law_differs(least):
    """With a `least` of 0.5 it starts at half power, as Gymnasium's does."""
    script = [{"at": at / 2, "throttle": level} for at, level in enumerate([0, 0.2, 1, 0.4])]
    keys = {"engine_protocol": 2, "sim": {"rate": 50, "max_time": 2}, "params": {"least": least}}
    engine = shlex.join([sys.executable, str(write("engine.py", ENGINE))])
    flight = lander.run(keys | {"script": script}, engine=engine)
    found = values(flight, physics__gravity=1.62, physics__max_accel=5)
    assert found == ([] if least else pytest.approx([10, 18]))


@needs_pygame
def test_a_recording_of_a_game_is_refused_as_one(cli):
    result = cli("fit", str(played(game("py")).path), *BOTH)
    assert (result.status, "is a recording of the game" in result.err) == (2, True)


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
