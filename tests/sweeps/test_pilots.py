"""Python pilots in sweeps: batched ones, rules, blindness, failures and the ranking."""

import csv
import sys
import threading
import time
from contextlib import suppress
from math import inf
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import LEVEL, python, write

LAW = """
import lander_cli as lander

@lander.batched
def pilot(mission):
    hover, total = mission.physics.gravity / mission.physics.max_accel, 0.0

    def step(state):
        nonlocal total
        error = -mission.params["sink"] - (state.y - mission.ground_height(state.x)) / 8 - state.vy
        total = total + error
        throttle = hover + 0.2 * error + 1e-4 * total + 0.01 * (state.state == "READY")
        return {"throttle": throttle, "attitude": -3 * state.vx, "log": {"error": error}}

    return step
"""
MISSION = {
    "terrain": {"points": LEVEL, "pads": [[-9, 9], [20, 30]]},
    "start": {"x": 0, "y": 8},
    "sim": {"rate": 10, "max_time": 12},
    "params.sink": 0.5,
    "score": "fuel - miss_distance / 100",
    "limits.always": {"g": "accel < 9", "slope": "altitude > miss_distance / 4 - 0.1 or t < 1"},
    "limits.at_end.quick": "t < 7 and state == LANDED",
}
VARY = {"start.vx": "uniform(-2,2)", "start.y": "uniform(1,12)", "physics.gravity": "uniform(1,3)"}


def assert_rows_are_their_cases(mission, count, **options):
    table = lander.sweep(mission, count, **options).table.to_pylist()
    assert {row["passed"] for row in table} == {True, False}
    for row in (row for row in table[:25] if row["outcome"] != "INVALID"):
        flight = lander.sweep_case(mission, row["case"], **options)
        assert (row["outcome"], row["passed"], row["score"]) == (
            flight.outcome,
            flight.passed,
            flight.score,
        )
        assert row["reasons"] == ", ".join(flight.reasons)
        assert all(row[f"margin_{check.name}"] == check.margin for check in flight.checks)


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")


@pytest.mark.filterwarnings("ignore:.*clamped")
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"sim.pilot_rate": 4},
        {"faults.control_delay": 0.2, "faults.velocity_noise": 0.1, "faults.angle_noise": 1},
    ],
    ids=str,
)
def test_a_batched_pilot_gives_each_case_the_bits_of_its_own_flight(compiled, more):
    options = {
        "vary": VARY | {"params.sink": "uniform(0.3,1)"},
        "pilot": f"{write('law.py', LAW)}:pilot",
    }
    assert_rows_are_their_cases(MISSION | more, 60, **options)


@pytest.mark.filterwarnings("ignore:.*clamped")
def test_a_batched_pilot_gets_many_cases_at_once_and_the_hash_does_not_depend_on_that(monkeypatch):
    sizes = set()

    @lander.batched
    def pilot(mission):
        return lambda state: sizes.add(len(state.vy)) or {"throttle": -0.1 * state.vy}

    def hashed(jit, **options):
        monkeypatch.setenv("LANDER_JIT", jit)
        return lander.sweep(MISSION, 20, vary=VARY, **options).hash

    assert hashed("0", pilot=pilot) == hashed("1", pilot=pilot) and sizes == {20}
    monkeypatch.setattr("lander_cli.sweeps.blocks._PILOTED_CASES", 7)
    spec = f"{write('law.py', LAW)}:pilot"
    assert hashed("1", pilot=spec, jobs=2) == hashed("0", pilot=spec)


def test_a_batched_pilot_that_needs_single_numbers_is_told_so(compiled):
    pilot = lander.batched(
        lambda mission: lambda state: {"throttle": 0.1 if state.vy < -1 else 0.0}
    )
    with pytest.raises(lander.LanderError, match=r"on many cases at once.*np\.where"):
        lander.sweep(MISSION, 5, vary=VARY, pilot=pilot)


@pytest.mark.parametrize(
    "more",
    [
        {"pilot": "auto", "terrain.target": 0},
        {
            "pilot": "auto",
            "terrain.target": 0,
            "limits.always.wet": "state != OUT_OF_FUEL",
            "start.fuel": 0.2,
        },
        {
            "script": [{"at": 0, "throttle": 0.07}],
            "limits.max_vertical_speed": 3,
            "limits.max_horizontal_speed": 3,
        },
    ],
    ids=["lanes", "state", "script"],
)
def test_rules_in_the_loop_give_each_case_the_margins_of_its_own_flight(monkeypatch, more):
    monkeypatch.setenv("LANDER_JIT", "0")
    mission = {key: value for key, value in MISSION.items() if key != "params.sink"}
    assert_rows_are_their_cases(mission | {"limits.always.g": "accel < 19"} | more, 64, vary=VARY)


def test_rules_in_a_sweep_of_rovers():
    mission = {"kind": "rover", "pilot": "auto", "waypoint": [{"x": 0, "y": 12}], "sim.rate": 10}
    mission |= {"score": "-t", "limits.always.slow": "vy < 9", "limits.at_end.quick": "t < 3"}
    assert_rows_are_their_cases(mission, 8, vary={"physics.max_accel": "grid(2,12,8)"})


def test_the_summary_has_the_best_cases_and_percentiles_of_fuel_time_and_score(cli):
    mission = write(
        "m.toml", 'score = "-t"\nsim.integrator = "trapezoid"\nterrain.points = [[0, 0], [400, 0]]'
    )
    line = "sweep", mission, "--vary", "start.y=each(2.5,2,9,1.75)", "--worst", 2
    found = cli(*line, "--json").json
    assert [(case["case"], case["score"]) for case in found["best"]] == [
        (3, approx(-0.5556, abs=1e-3)),
        (1, approx(-0.7857, abs=1e-3)),
    ]
    assert found["percentiles"]["touchdown_t"]["max"] == -found["percentiles"]["score"]["min"]
    assert found["percentiles"]["touchdown_fuel"]["p50"] == 100
    assert "The best cases:\n  case 3: LANDED, score -0.556" in cli(*line).out


def test_a_pilot_decides_at_its_own_rate_and_its_log_holds_in_between():
    def pilot(mission):
        return lambda state: {
            "throttle": min(state.frame, 50) / 100,
            "log": {"asked": state.frame} if state.frame else {},
        }

    flight = lander.run(MISSION | {"sim.pilot_rate": 4}, pilot=pilot)
    decided = [0, 0, 0, 3, 3, 5, 5, 5, 8, 8, 10]  # the frames nearest to each quarter of a second
    assert flight.arrays["throttle"][:11].tolist() == [frame / 100 for frame in decided]
    assert flight.arrays["asked"][3:11].tolist() == decided[3:] and np.isnan(
        flight.arrays["asked"][2]
    )
    assert flight.column("asked").role == "signal"
    with pytest.raises(lander.LanderError, match="no Python pilot is flying"):
        lander.run("hop", overrides={"sim.pilot_rate": 4})


@pytest.mark.parametrize(
    "log",
    [
        *({name: 1} for name in ("vy", "miss_distance", "touchdown_vy")),
        {"a": "text"},
        {"a": np.inf},
        [1],
        {str(n): 0 for n in range(51)},
    ],
)
def test_a_bad_log_is_refused(log):
    with pytest.raises(lander.PilotError, match=r"frame 0: (cannot log|logs)"):
        lander.run(MISSION, pilot=lambda mission: lambda state: {"log": log})


def test_params_hold_text_booleans_and_arrays():
    seen = []
    params = {"mode": "soft", "verbose": False, "gains": np.array([1.0, 2.0]), "sink": False}
    lander.run(
        MISSION,
        overrides={"params": params},
        pilot=lambda m: seen.append(dict(m.params)) or (lambda s: {}),
    )
    assert seen == [
        {"mode": "soft", "verbose": False, "gains": [1.0, 2.0]}
    ]  # false unsets a number
    with pytest.raises(lander.LanderError, match="cannot be '1,5'"):
        lander.run(MISSION, overrides=["params.sink=1,5"], pilot=lambda m: lambda s: {})


def test_a_text_among_params_stays_text():
    mission = {"params.code": "007", "pilot": "p.py:pilot"}
    with pytest.raises(lander.LanderError, match="is text in the mission"):
        lander.load_mission(mission, overrides=["params.code=008"])
    assert lander.load_mission(mission, overrides=['params.code="008"']).params == {"code": "008"}
    assert lander.load_mission(mission, overrides=["params.code=false"]).params == {}


@pytest.mark.parametrize("first_logs", [True, False])
def test_a_fork_keeps_the_signals_before_it_and_logs_those_after(first_logs):
    def logging(value):
        return lambda mission: lambda state: {"log": {"who": value} if value else {}}

    flight = lander.run(MISSION, pilot=logging(1 * first_logs))
    who = lander.replay(flight, at=0.5, pilot=logging(2)).arrays["who"]  # and gives no warning
    np.testing.assert_equal(who[:7], [1 if first_logs else np.nan] * 5 + [2, 2])


def test_a_key_of_params_that_no_pilot_reads_is_a_warning(cli):
    write("p.py", "pilot = lambda m: lambda s: {'throttle': m.params.get('tgo', 0)}")
    line = "hop", "--pilot", "p.py:pilot", "--set", "sim.max_time=0.1"
    assert (
        "params.tgoo is given, but pilot p.py:pilot never read it. Did you mean params.tgo?"
        in cli("run", *line, "--set", "params.tgoo=1").err
    )
    assert "params.tgoo is given" in cli("sweep", *line, "--vary", "params.tgoo=each(0,1)").err
    assert cli("sweep", *line, "--vary", "params.tgo=each(0,1)").err == ""


def test_a_key_of_params_that_no_ranked_pilot_reads_is_a_warning(cli):
    write("a.py", "pilot = lambda m: lambda s: {'throttle': m.params.get('tgo', 0)}")
    write("b.py", "pilot = lambda m: lambda s: {}")
    keys = "params.tgo=0", "params.tgoo=0", "sim.max_time=0.1"
    said = cli("rank", "hop", "a.py", "b.py", "-n", 1, *(f"--set={key}" for key in keys)).err
    assert "params.tgoo is given, but the pilots never read it. Did you mean params.tgo?" in said
    assert said.count("is given") == 1


@pytest.mark.parametrize("capacity", [None, 7.0])
def test_a_batched_pilot_sees_each_case_s_fuel_capacity(compiled, capacity):
    seen = []
    pilot = lander.batched(lambda m: seen.append(m.craft.fuel_capacity) or (lambda s: {}))
    mission = MISSION | ({"craft.fuel_capacity": capacity} if capacity else {})
    lander.sweep(mission, vary={"start.fuel": [1, 2, 3]}, pilot=pilot)
    assert np.array(seen[-1]).tolist() == (capacity or [1, 2, 3])


@pytest.mark.parametrize("batch", [False, True])
def test_what_a_pilot_does_to_its_mission_changes_nothing(compiled, batch):
    def falls(mission):
        return lambda state: {}

    def meddles(mission):
        for value in *mission.pads[0], mission.limits.max_vertical_speed, mission.physics.gravity:
            value *= 0.5  # which changes an array in place
        mission.limits.always.clear()
        return falls(mission)

    mission = {"start": {"x": 200, "y": 15}, "sim.rate": 10, "limits.always.slow": "vy > -1"}
    vary = {"seed": [1, 2, 3], "limits.max_vertical_speed": "uniform(5,9)"}
    vary["physics.gravity"] = "uniform(1,2)"
    ours, theirs = (
        lander.sweep(mission, 3, vary=vary, pilot=lander.batched(pilot) if batch else pilot)
        for pilot in (falls, meddles)
    )
    assert ours.table.equals(theirs.table) and theirs.reasons["slow"] == 3


@pytest.mark.parametrize("jit", "01")
def test_a_batched_pilot_fails_the_cases_in_which_its_log_is_bad(monkeypatch, jit):
    monkeypatch.setenv("LANDER_JIT", jit)
    pilot = lander.batched(lambda m: lambda s: {"log": {"e": np.where(s.y > 9, np.inf, np.nan)}})
    found = lander.sweep(MISSION, vary={"start.y": [2, 10, 3]}, pilot=pilot, pilot_errors="fail")
    assert [reasons == "pilot" for reasons in found.table["reasons"].to_pylist()] == [0, 1, 0]
    assert "case 1: logs e = " in found.pilot_error


def test_a_rule_on_a_signal_that_is_logged_late_or_never():
    def pilot(mission):
        first = {2: 0, 2.1: 2, 2.2: 999}[mission.start.y]
        return lambda state: {"log": {"e": 1}} if state.frame >= first else {}

    mission = {"terrain.points": LEVEL, "start.x": 0, "sim.rate": 10, "limits.always.r": "e > 0"}
    options = {"vary": {"start.y": [2, 2.1, 2.2]}, "pilot": pilot}
    found = lander.sweep(mission, **options, pilot_errors="fail")
    assert found.table["reasons"].to_pylist() == ["", "r not judged", "pilot"]
    assert found.pilot_error == "case 2: 'e' is unknown, and the pilot did not log it"
    assert lander.sweep_case(mission, 1, **options).passed is None


@pytest.mark.parametrize("batch", [False, True])
def test_a_blind_pilot_sees_neither_faults_nor_drawn_values(compiled, batch):
    seen = set()

    def pilot(m):
        seen.add((m.faults, m.physics.gravity, m.start.y, m.params["sink"], "gain" in m.params))
        assert m.start.fuel == m.craft.fuel_capacity == 100
        return lambda state: {}

    vary = VARY | {"params.sink": "uniform(1,2)", "params.gain": "uniform(1,2)"}
    mission = MISSION | {"faults.engine_out_at": 3}
    vary["start.fuel"] = "uniform(1,2)"
    with pytest.warns(lander.LanderWarning, match="is varied, but a blind pilot is not shown"):
        found = lander.sweep(
            mission, 6, vary=vary, blind=True, pilot=lander.batched(pilot) if batch else pilot
        )
    assert (
        seen == {(None, 1.62, 8, 0.5, False)}
        and len(set(found.table["touchdown_t"].to_pylist())) > 4
    )


FAULTY = """
import os, sys, time
def pilot(mission):
    def step(state):
        if state.y > 100 and state.frame == 2:
            {}
        return {{}}
    return step
"""
HANGS = "while True: pass"
DROPS = 'sim.rate = 10\nscore = "-t"\nterrain.points = [[0, 0], [400, 0]]'


@pytest.mark.parametrize("fault", ["1 / 0", "sys.exit(3)", HANGS, "time.sleep(99)", "return 7"])
def test_a_failing_pilot_names_its_case_or_only_fails_it(cli, fault):
    write("p.py", FAULTY.format(fault))
    line = [
        "sweep",
        write("m.toml", DROPS),
        "--vary",
        "start.y=each(2,200,2)",
        "--pilot",
        "p.py:pilot",
        "--pilot-timeout",
        "0.2",
    ]
    stopped = cli(*line)
    assert (stopped.status, "case 1: pilot p.py:pilot" in stopped.err) == (2, True)
    assert "--pilot p.py:pilot --pilot-timeout 0.2 --case 1" in stopped.err
    found = cli(*line, "--pilot-errors", "fail", "--keep-failures", "kept", "--json").json
    assert (found["success_rate"], found["reasons"], found["invalid"]) == (2 / 3, {"pilot": 1}, 0)
    assert found["pilot_error"].startswith("case 1: ")
    assert ("division by zero" in found["pilot_error"]) == (fault == "1 / 0")


@pytest.mark.parametrize("command", ["run", "accept", "replay"])
@pytest.mark.parametrize("where", ["on loading", "in flight"])
def test_every_command_that_runs_a_pilot_can_time_it_out(cli, command, where):
    write("p.py", HANGS if where == "on loading" else FAULTY.format(HANGS))
    lander.run(write("m.toml", DROPS)).save("f.parquet")
    write("m.toml", f'pilot = "p.py:pilot"\n{DROPS}')
    source = ("f.parquet", "--pilot", "p.py:pilot") if command == "replay" else ("m.toml",)
    result = cli(command, *source, "--pilot-timeout", 0.1)
    assert (result.status, "took over 0.1 s" in result.err) == (2, True)


def test_a_pilot_that_catches_its_timeout_is_stopped_when_it_returns():
    frames = []

    def step(state):
        frames.append(state.frame)
        with suppress(BaseException):
            time.sleep(30)
        return {}

    with pytest.raises(lander.PilotError, match=r"took over 0\.1 s"):
        lander.run(MISSION, pilot=lambda mission: step, pilot_timeout=0.1)
    assert frames == [0]


def test_rank_stops_a_pilot_that_never_lets_its_timer_stop_it(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    monkeypatch.setattr("lander_cli.sweeps.contestant._PATIENCE", inf)
    monkeypatch.setattr("lander_cli.sweeps.contestant._PATIENCE_TO_COMPILE", inf)
    write("p.py", FAULTY.format("sum(range(10**15))"))  # one call into compiled code
    vary = {"start.y": [2, 200, 2]}
    (found,) = lander.rank(write("m.toml", DROPS), "p.py", vary=vary, pilot_timeout=0.2).ranking
    assert (found.success_rate, found.errors) == (2 / 3, 1) and "case 1: hung" in found.error


def test_rank_does_not_blame_pilots_for_a_slip_of_its_caller(cli):
    write("p.py", "pilot = lambda m: lambda s: {}")
    slip = cli("rank", write("m.toml", DROPS), "p.py", "-n", 1, "--set", "score=fule")
    assert (slip.status, "'fule' is unknown" in slip.err) == (2, True)
    unguarded = python(write("grade.py", "import lander_cli; lander_cli.rank('hop', 'auto', 1)"))
    assert unguarded.returncode == 1 and "could not start a process" in unguarded.stderr


def test_a_ranked_pilot_that_raises_keyboard_interrupt_stops_no_other():
    write("p.py", FAULTY.format("raise KeyboardInterrupt"))
    found = lander.rank(write("m.toml", DROPS), ["p.py", "auto"], vary={"start.y": [2, 200]})
    assert {each.pilot: each.errors for each in found.ranking} == {"p.py": 1, "auto": 0}


def test_rank_does_not_blame_pilots_for_an_engine_that_cannot_start(cli):
    result = cli("rank", "hop", "auto", "-n", 1, "--engine", f'"{sys.executable}" -c pass')
    assert (result.status, result.out) == (2, "")


def test_rank_compares_scores_only_over_the_same_cases():
    write(
        "m.toml",
        f"sim = {{rate = 10, max_time = 30}}\nterrain.points = {LEVEL}\nscore = '-touchdown_t'",
    )
    law = "pilot = lambda m: lambda s: {{'throttle': {}}}"
    write("falls.py", law.format(0))
    write("hovers.py", law.format("0.2 if s.y > 30 else 0.01"))  # no score from high up
    write("raises.py", law.format("0 / (s.y <= 20)"))
    vary = {"start.y": [10, 20, 80, 90]}
    found = lander.rank("m.toml", ["raises.py", "hovers.py", "falls.py"], vary=vary).ranking
    assert [(each.pilot, each.scored) for each in found] == [
        ("falls.py", 4),
        ("hovers.py", 2),
        ("raises.py", 2),
    ]
    with pytest.raises(lander.LanderError, match="every case is invalid"):
        lander.rank("m.toml", "falls.py", vary={"start.y": [-9]})


def test_a_loop_is_stopped_outside_the_main_thread_too():
    errors = []

    def fly():
        with pytest.raises(lander.PilotError) as caught:
            lander.run(
                write("m.toml", DROPS),
                pilot=f"{write('p.py', FAULTY.format(HANGS))}:pilot",
                pilot_timeout=0.1,
            )
        errors.append(str(caught.value))

    (thread := threading.Thread(target=fly, daemon=True)).start()
    thread.join(60)
    assert "took over 0.1 s" in errors[0]


def test_a_ranking_is_not_disturbed_by_pilots_that_hang_raise_or_exit(cli, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    faults = {"hangs": HANGS, "=raises": "print('oops'); 1 / 0", "exits": "os._exit(7)"}
    for name, fault in faults.items():
        write(f"{name}.py", FAULTY.format(fault))
    write("broken.py", "def pilot(:")
    write(
        "brakes.py", "pilot = lambda m: lambda s: {'throttle': 0.3 * (s.vy < -1 - s.altitude / 6)}"
    )
    vary = "start.y=each(2,200,1,2,200,200,2,200)"  # 1 is inside the ground
    line = "rank", write("m.toml", DROPS), "*.py", "--vary", vary, "--pilot-timeout", 0.3
    found = cli(*line, "-o", "r.csv", "--json").json
    ranks = [(r["pilot"], round(7 * r["success_rate"]), r["errors"]) for r in found["ranking"]]
    # After its third hang or exit, a pilot's last two cases are not flown.
    assert ranks == [
        ("brakes.py", 7, 0),
        ("=raises.py", 3, 4),
        ("exits.py", 2, 5),
        ("hangs.py", 2, 5),
        ("broken.py", 0, 7),
    ]
    best, raises, exits, hangs, broken = found["ranking"]
    assert (found["invalid"], best["interval"]) == (1, approx([0.6457, 1], abs=1e-4))
    assert raises["score"] == approx(-0.74, abs=0.01) and "ZeroDivisionError" in raises["error"]
    assert "status 7" in exits["error"] and "2 cases were not flown" in hangs["error"]
    assert "SyntaxError" in broken["error"]
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert (rows[1]["pilot"], float(rows[1]["success_rate"])) == ("'=raises.py", 3 / 7)


def test_a_mission_that_cannot_be_swept_is_no_pilots_fault():
    with pytest.raises(lander.LanderError, match="cannot be swept"):
        lander.rank("paddle", ["auto"], n=2)
