"""A cause, a flip or "all of the drift" is claimed only where it has been shown."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.reports.causes import conclusion
from lander_cli.reports.overview import overview_of
from tests.analysis.causes.corpus import causes_of, plan
from tests.support import fly, hold, write

# It reads nothing of its mission, and lands at sqrt(5² + 2 × 5.47 × 18.5) = 15.1 m/s.
ENGINE = """
import math, sys
from lander_cli.engine import serve
g, v0, spin, limit, bonus, pixels, late, ground, wobble = 5.47, -5.0, 0, 99, 50, 0, 0, 0, 0
extra, speed = "delta", "m/s"
exec(";".join(sys.argv[1:]))
def start(mission):
    global row, n
    row, n = {"x": 60.0, "y": 20.0, "vx": 5.0, "vy": v0, "angle": 0.0, "score": 0}, 0
    return row | {"terrain": [[0, ground], [50, 0], [200, 0]]}
def step(controls):
    global n
    n += 1
    dt, was = (1 + wobble * math.sin(2.4 * n)) / 30, row["vy"]
    row["vy"] += (9 * controls["throttle"] - g) * dt
    row["x"] += row["vx"] * dt
    row["y"] += (was if late else row["vy"]) * dt
    row["y"] = math.floor(row["y"] * pixels) / pixels if pixels else row["y"]
    row["angle"] += spin * dt
    if row["y"] > 1.5:
        return row
    good = -row["vy"] < limit
    outcome = "LANDED" if good else "CRASHED"
    return row | {"score": bonus * good, "event": "contact", "outcome": outcome}
columns = {"vx": speed, "vy": speed, "angle": "°", "score": ""}
serve(start, step, columns=columns, controls={"throttle": [0, 1], extra: [0, 100]})
"""
MISSION = "engine_protocol = 2\nsim.rate = 30\nscript = []"


def engine(*edits):
    return " ".join(f'"{word}"' for word in (sys.executable, write("e.py", ENGINE), *edits))


def verified(edit, *stock):
    lander.accept(write("m.toml", MISSION), engine=engine(*stock))
    return lander.verify("m.parquet", engine=engine(*stock, edit))


def found(report):
    return {cause.name: (cause.before, cause.after) for cause in report.causes}


@pytest.mark.parametrize("stock", ["extra='dt'", "extra='gravity'", "extra='free'", "spin=5"])
def test_gravity_is_measured_whatever_else_the_engine_has(stock):
    assert found(verified("g=5.626", stock)) == {"gravity": (5.47, 5.626)}


def test_an_old_value_that_cannot_be_measured_is_not_taken_from_the_mission():
    (cause,) = verified("g=5.626", "wobble=0.3").causes
    assert (cause.term, cause.before, cause.exact) == ("gravity", None, False)
    assert cause.offset == pytest.approx(5.626 - 5.47, rel=0.1)


def test_values_are_in_the_engines_own_units():
    assert verified("g=6", "speed='px/s'").causes[0].unit == "px/s²"


def test_a_start_does_not_hide_a_term():
    assert found(verified("g=5.626;v0=-4")) == {"start": (None, None), "gravity": (5.47, 5.626)}


def test_a_whole_pixel_is_not_rounding():
    assert list(found(verified("late=1", "pixels=10"))) == ["unexplained"]


def test_a_changed_count_is_not_rounding():
    report = verified("g*=1+1e-15;bonus=51")
    assert [(cause.name, cause.atol) for cause in report.causes] == [("score", None)]


def test_a_score_that_follows_from_the_verdict_is_no_cause():
    (cause,) = (report := verified("limit=15")).causes
    assert (cause.term, cause.flips) == ("verdict", ("m.parquet",))
    assert conclusion(report) == "This explains all of the drift."


def test_other_terrain_is_not_a_verdict():
    assert list(found(verified("ground=1"))) == ["terrain"]


def test_a_term_is_not_said_to_flip_what_a_verdict_did():
    (cause,) = (report := verified("g=5.48;limit=15")).causes
    assert (cause.term, cause.flips, cause.untried) == ("gravity", (), 1)
    assert "A further change to the ending and score would not be seen" in conclusion(report)


def test_a_change_in_a_step_that_was_not_sampled_is_not_explained():
    flight = fly(sim__max_time=5, start__vx=1)
    heavy = lander.replay(flight, overrides={"physics.gravity": 1.7})
    claims = []
    for row in range(100, 110):  # each is too slight to be among the steps picked for their size
        y = heavy.arrays["y"].copy()
        y[row:] -= 1e-5
        kicked = replace(heavy, mission=flight.mission, arrays={**heavy.arrays, "y": y})
        claims.append(conclusion(lander.diff(flight, kicked)))
    assert not any(claim.startswith("This explains") for claim in claims)


def test_uneven_frames_that_keep_the_mean_rate_are_measured_exactly():
    (cause,) = causes_of({"gravity": 1.01}, {"uneven": 0.05}, [plan(1)]).values()
    assert (cause.before, cause.after, cause.exact) == (1.62, 1.6362, True)


IDLE = {"sim.max_time": 500, "limits.max_tilt": 11, "physics.turn_rate": 50, "name": "other"}


def test_a_setting_that_made_no_difference_is_no_cause():
    (flight := fly(start__y=9)).save("a.parquet")
    changes = {"physics.gravity": 1.7} | IDLE
    other = fly(start__y=9, **{key.replace(".", "__"): value for key, value in changes.items()})
    write("m.toml", "sim.max_time = 400\nstart.y = 20\nscript = []")
    lander.accept("m.toml")
    write(
        "m.toml",
        "start.y = 20\nscript = []\n" + "\n".join(f"{k} = {v!r}" for k, v in changes.items()),
    )
    reports = lander.verify("a.parquet", overrides=changes), lander.verify("m.parquet")
    for report in (*reports, lander.diff(flight, other)):
        assert found(report) == {"physics.gravity": (1.62, 1.7)}, report.results[0].error


def test_diff_does_not_blame_a_setting_for_an_edit_to_the_engine():
    old = lander.run(write("m.toml", MISSION), engine=engine())
    for edit, name in (("limit=15", "verdict"), ("bonus=7", "score"), ("g=6", "gravity")):
        new = lander.run("m.toml", engine=engine(edit), overrides=IDLE | {"physics.gravity": 2})
        assert list(found(lander.diff(old, new))) == [name]
    assert found(lander.diff(old, new)) == {"gravity": (5.47, 6)}


def test_diff_names_a_setting_that_the_frames_bear_out_and_else_only_suspects_it():
    keys = {
        "start__y": 4,
        "script": hold(throttle=0.05),
        "legs": {"friction": 0.5},
        "start__vx": 0.5,
    }
    flight = fly(**keys)
    for key, value in (("start.y", 5), ("sim.max_time", 1), ("script.0.throttle", 0.04)):
        changed = (
            {"script": hold(throttle=value)} if "script" in key else {key.replace(".", "__"): value}
        )
        assert list(found(lander.diff(flight, fly(**keys | changed)))) == [key]
    (cause,) = (report := lander.diff(flight, fly(**keys | {"legs": {"friction": 0.1}}))).causes
    assert (cause.term, cause.suspects) == ("contact", ("legs.friction",))
    assert "also differ in legs.friction, whose effect is not known" in conclusion(report)


def test_each_flights_row_has_its_own_old_value():
    for gravity in (1.62, 3.711):
        flight = fly(physics__gravity=gravity, sim__max_time=1)
        flight.save(f"a/{gravity}.parquet")
        heavy = lander.replay(flight, overrides={"physics.gravity": 2 * gravity})
        replace(heavy, mission=flight.mission).save(f"b/{gravity}.parquet")

    def rows(report):
        return {Path(f.path).stem: f.causes[0].change for f in overview_of(report).findings}

    assert rows(lander.verify("a", overrides={"physics.gravity": 1.7})) == {
        "1.62": "1.62 -> 1.7 m/s²",
        "3.711": "3.711 -> 1.7 m/s²",
    }
    assert rows(lander.diff("a", "b")) == {
        "1.62": "1.62 -> 3.24 m/s²",
        "3.711": "3.711 -> 7.422 m/s²",
    }


@pytest.mark.parametrize(
    ("stock", "words"), [("spin=5", "a law fits"), ("wobble=0.3", "frames differ in length")]
)
def test_engine_check_says_whether_a_law_fits(stock, words):
    findings = lander.check_engine(engine(stock), mission=write("m.toml", MISSION))
    assert words in next(finding.detail for finding in findings if finding.name == "law")


def test_a_header_that_is_a_controls_own_name_has_no_unit():
    for name in ("frame_ms", "time_ms"):
        inputs = write("in.csv", f"frame,{name}\n0,16\n")
        flight = lander.run(
            write("m.toml", MISSION), inputs=inputs, engine=engine(f"extra='{name}'")
        )
        assert flight.arrays[name][1] == 16
