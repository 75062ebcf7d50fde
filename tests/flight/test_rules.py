"""Rules over the whole flight, and the score."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import lander_cli as lander
from tests.engines.games import game, level
from tests.support import fly, hold, write

DROP = {"start__y": 2.5, "sim__integrator": "trapezoid", "sim__rate": 10}  # 1 m, in 1.111 s


def checks(flight):
    return {check.name: check for check in flight.checks}


# Each term is its text, and the same sum on a flight's arrays.
TERMS = st.sampled_from(
    [
        ("vy", lambda a: a["vy"]),
        ("abs(angle) / 4", lambda a: np.abs(a["angle"]) / 4),
        ("altitude - 2 * t", lambda a: a["altitude"] - 2 * a["t"]),
        ("-vx * accel", lambda a: -a["vx"] * a["accel"]),
        ("miss_distance", lambda a: np.minimum(np.abs(a["x"] - 5), np.abs(a["x"] + 1))),
        ("throttle", lambda a: a["throttle"]),
        ("0.05", lambda a: 0.05 + 0 * a["t"]),
        ("1", lambda a: 1 + 0 * a["t"]),
    ]
)
SIGNS = {
    "<": (np.less, 1),
    "<=": (np.less_equal, 1),
    ">": (np.greater, -1),
    ">=": (np.greater_equal, -1),
}


def compared(left, sign, right):
    test, side = SIGNS[sign]
    return f"{left[0]} {sign} {right[0]}", lambda a: (
        test(left[1](a), right[1](a)),
        side * (right[1](a) - left[1](a)),
    )


def joined(left, word, right):
    both, room = (np.logical_and, np.minimum) if word == "and" else (np.logical_or, np.maximum)
    return f"({left[0]}) {word} ({right[0]})", lambda a: (
        both(left[1](a)[0], right[1](a)[0]),
        room(left[1](a)[1], right[1](a)[1]),
    )


def negated(inner):
    return f"not ({inner[0]})", lambda a: (~inner[1](a)[0], -inner[1](a)[1])


CONDITIONS = st.recursive(
    st.builds(compared, TERMS, st.sampled_from(list(SIGNS)), TERMS),
    lambda inner: (
        st.builds(joined, inner, st.sampled_from(["and", "or"]), inner) | st.builds(negated, inner)
    ),
    max_leaves=5,
)


@settings(max_examples=80)
@given(CONDITIONS)
def test_a_margin_is_the_least_room_that_numpy_finds(condition):
    text, evaluate = condition
    keys = {"start__y": 4, "start__vx": 2, "terrain__pads": [[4, 6], [-2, 0]], "sim__rate": 40}
    flight = fly(script=hold(throttle=0.05, turn=0.2), limits__always={"rule": text}, **keys)
    held, room = evaluate(flight.arrays)
    check = checks(flight)["rule"]
    assert len(flight) > 64 and (check.passed, check.margin) == (held.all(), room.min())
    assert room[flight.arrays["t"] == check.t] == room.min()


def test_a_broken_rule_fails_the_flight_and_leaves_its_outcome(cli):
    rules = {"limits__at_end": {"quick": "t < 1", "soft": "touchdown_vy > -2"}}
    fly(score="fuel - 2 * touchdown_t", **rules, **DROP).save("f.parquet")
    shown = cli("show", "f.parquet", "--json").json
    assert (shown["outcome"], shown["passed"], shown["reasons"]) == ("LANDED", False, ["quick"])
    quick, soft = shown["checks"][-2:]
    assert (quick["limit"], quick["margin"], quick["t"]) == (
        "t < 1",
        approx(-0.111, abs=1e-3),
        approx(1.111, abs=1e-3),
    )
    assert (soft["passed"], shown["score"]) == (True, approx(100 - 2.222, abs=2e-3))
    checked = cli("check", "f.parquet", "--junit", "j.xml", "--html", "r.html")
    assert (checked.status, "t < 1 is broken at 1.11" in checked.out) == (1, True)
    eased = cli(
        "check", "f.parquet", "--set", "limits.at_end.quick=false", "--set", "score=t", "--json"
    )
    assert (eased.status, eased.json["results"][0]["score"]) == (0, approx(1.111, abs=1e-3))
    assert "t < 1" in cli("show", "f.parquet").out
    lander.render("f.parquet", "f.png", size=(320, 180))


def test_without_a_touchdown_a_rule_about_it_is_broken_and_there_is_no_score():
    flight = fly(
        sim__max_time=1,
        expect="TIMEOUT",
        score="miss_distance",
        limits__at_end={"near": "miss_distance < 5"},
    )
    assert (flight.passed, checks(flight)["near"].margin, flight.score) == (False, None, None)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("not touchdown_vy < -5", False),
        ("touchdown_t != t", False),
        ("not (touchdown_vy < -5 or t > 5)", False),
        ("not -9 < touchdown_vy < -5", False),
        ("not not touchdown_vy < 5", False),
        ("not 1 / (t - t) > 0", False),
        ("not (touchdown_vy < -5 and t > 5)", True),
        ("touchdown_vy > -5 or t < 5", True),
    ],
)
def test_negation_does_not_save_a_comparison_with_no_value(text, holds):
    flight = fly(sim__max_time=1, expect="TIMEOUT", limits__at_end={"rule": text})
    assert flight.passed is holds
    assert lander.sweep(flight.mission, 1).success_rate == holds


@pytest.mark.parametrize("table", ["always", "at_end"])
@pytest.mark.parametrize("text", ["miss_distance < 500", "x < 900"])
@pytest.mark.parametrize(("known", "passed"), [("x", True), ("vx", True), ("fuel", None)])
def test_a_rule_on_the_place_of_an_import_needs_its_x_or_vx(table, text, known, passed):
    write("log.csv", f"t,{known},altitude,vy\n0,1,2,-1\n1,1,1,-1\n2,1,0,-1")
    level = {"terrain.points": [[-9, 0], [900, 0]], "terrain.pads": [[0, 9]], "start.x": 1}
    mission = write("m.toml", "".join(f"{key} = {value}\n" for key, value in level.items()))
    rule = {f"limits.{table}.near": text}
    flight = lander.import_flight("log.csv", mission=mission, overrides=rule)
    assert checks(flight)["near"].passed is passed


@pytest.mark.parametrize("table", ["always", "at_end"])
def test_the_miss_distance_of_an_engine_needs_no_vx_but_the_mission_s_ground(table):
    ground = "terrain = { points = [[-50, 0], [50, 0]], pads = [[4, 10]] }"
    mission = level(f'{ground}\nlimits.{table}.near = "miss_distance < 9"')
    flight = lander.run(mission, engine=game())
    assert (checks(flight)["near"].margin, flight.touchdown["miss_distance"]) == (2, 7)
    (row,) = lander.sweep(mission, 1, engine=game()).table.to_pylist()
    assert (row["margin_near"], row["touchdown_x"], row["touchdown_vx"]) == (2, 0, None)
    own = game("edit = lambda row: row if row['t'] else row | {'terrain': [[-9, 0], [9, 0]]}")
    assert checks(lander.run(mission, engine=own))["near"].passed is None


def test_a_rule_that_an_import_has_no_data_for_is_not_judged():
    write("log.csv", "t,x,altitude,vy,angle\n0,0,2,-1,0\n1,0,1,-1,0\n2,0,0,-1,0")
    flight = lander.import_flight("log.csv", overrides={"limits.always.g": "accel < 5"})
    assert (flight.passed, checks(flight)["g"].passed) == (None, None)


def test_a_rule_reads_a_column_kept_from_an_import():
    write("log.csv", "t,altitude,vy,heat\n0,2,-1,10\n1,1,-1,70\n2,0,-1,20")
    flight = lander.import_flight(
        "log.csv", keep="heat", overrides={"limits.always.h": "heat < 50"}
    )
    assert (checks(flight)["h"].margin, checks(flight)["h"].t) == (-20, 1)


@pytest.mark.parametrize(("before", "after"), [("vy > -1.81", 1.7), ("vy > -1.79", 1.5)])
def test_a_rule_that_starts_or_stops_passing_is_a_flip(cli, before, after):
    fly(limits__always={"gentle": before}, **DROP).save("f.parquet")
    nudge = "--set", f"physics.gravity={after}"
    (result,) = cli("verify", "f.parquet", *nudge, "--refly", "--json").json["results"]
    assert (result["status"], result["outcome"], result["stored_outcome"]) == (
        "flipped",
        "LANDED",
        "LANDED",
    )
    assert "the rule gentle" in cli("verify", "f.parquet", *nudge, "--html", "r.html").out
    assert cli("accept", "f.parquet", *nudge).status == 1
    assert cli("verify", "f.parquet").status == 0


@pytest.mark.parametrize("more", ["", 'score = "t"'])
def test_a_rule_that_an_edited_mission_turns_is_a_flip_too(cli, more):
    mission = 'start.y = 2.5\nterrain.points = [[0, 0], [400, 0]]\nlimits.at_end.quick = "t < {}"\n'
    write("r/m.toml", mission.format(9))
    assert cli("accept", "r").status == 0
    write("r/m.toml", mission.format(1) + more)
    printed = cli("verify", "r").out
    assert "alone it flips m" in printed and "--allow-flips" in printed


def test_verify_says_when_only_the_score_has_changed(cli):
    fly(score="7", **DROP).save("r/f.parquet")
    result = cli("verify", "r", "--set", "score=8")
    assert (result.status, "the score: 7 -> 8" in result.out) == (1, True)


def test_rules_hold_for_a_rover_for_bodies_and_for_an_engine():
    short = {"sim.max_time": 1, "limits.always.slow": "vx * vx + vy * vy < 1", "score": "t"}
    for name in "racer", "explosion":
        flight = lander.run(name, overrides=short)
        speeds = flight.arrays["vx"] ** 2 + flight.arrays["vy"] ** 2
        assert (checks(flight)["slow"].margin, flight.score) == (1 - speeds.max(), 1)
    with pytest.raises(lander.LanderError, match="differs from body to body"):
        lander.run("explosion", overrides=short | {"score": "x"})
    flight = lander.run(level('score = "score"\nlimits.always.low = "score < 30"'), engine=game())
    assert (flight.outcome, flight.passed, flight.score) == ("LANDED", False, len(flight) - 1)


def test_a_rule_reads_params_and_what_a_pilot_logs():
    overrides = {"limits.always.planned": "tgo > params.least", "params.least": -1, "start.y": 20}
    flight = lander.run(
        "apollo11", pilot=lambda m: lambda s: {"log": {"tgo": 1 - s.t}}, overrides=overrides
    )
    assert checks(flight)["planned"].margin == approx(2 - flight.arrays["t"][-2])
    assert lander.verify(flight).passed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '[limits.always]\ng = "acel < 5"',
            "line 3: limits.always.g: 'acel' is unknown. Did you mean accel",
        ),
        ('[limits.always]\ng = "accel"', "is not a comparison"),
        ('[limits.always]\ng = "touchdown_vy < 1"', "'touchdown_vy' is unknown"),
        ('[limits.at_end]\nmax_tilt = "t < 1"', "cannot be named 'max_tilt'"),
        ('limits.always.a = "t < 1"\nlimits.at_end.a = "t < 1"', "cannot be named 'a'"),
        ('score = "fuel < 1"', "is not allowed"),
        (
            "[limits.always]\n" + "".join(f'r{n} = "t < 1"\n' for n in range(33)),
            "limit of 32 rules",
        ),
    ],
)
def test_a_bad_rule_is_refused_where_it_is_written(text, words):
    with pytest.raises(lander.LanderError, match=words):
        lander.load_mission(write("m.toml", f'pilot = "auto"\n{text}'))


def test_plot_charts_each_always_rule():
    figure = lander.plot(fly(limits__always={"gentle": "vy > -3"}, **DROP))
    (line, _) = next(
        axes for axes in figure.axes if axes.get_title("left") == "gentle: vy > -3"
    ).lines
    assert line.get_ydata()[[0, -1]] == approx([3, 1.2], abs=1e-2)
