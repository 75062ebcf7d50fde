import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.flight.origin import Imported
from tests.support import fly, hold, write

SOFT = "start.y = 2.5\nterrain.points = [[0, 0], [400, 0]]\n"  # lands at 1.8 m/s
GRAVITY = ("--set", "physics.gravity=1.63")


def statuses(result):
    return {Path(entry["path"]).stem: entry["status"] for entry in result.json["results"]}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def loose():
    """Flights with no mission file beside them."""
    fly(start__y=2.5).save("r/soft.parquet")
    fly(start__y=30).save("r/deep/hard.parquet")
    lander.run("hop").save("r/hop.parquet")


@pytest.fixture
def corpus():
    """Flights beside their missions."""
    write("r/soft.toml", SOFT)
    write("r/table.toml", f'inputs = "c.csv"\n{SOFT}')
    write("r/c.csv", "t,throttle\n0.5,0.05\n")
    write("r/law.toml", f'pilot = "law.py:guide"\n{SOFT}')
    write("r/law.py", "def guide(mission):\n    return lambda state: {'throttle': 0.01}\n")
    assert {result.action for result in lander.accept("r").results} == {"created"}


def test_untouched_flights_are_identical_and_nothing_is_written(cli, loose):
    before, result = snapshot(), cli("verify", "r", "--json")
    assert (result.status, result.json["passed"], snapshot()) == (0, True, before)
    others = dict.fromkeys(("error", "stale", "flipped", "close", "drifted", "unchecked"), 0)
    assert result.json["counts"] == {"identical": 3, **others}
    assert [entry["first_divergence"] for entry in result.json["results"]] == [None] * 3


def test_a_change_of_gravity_is_explained_worst_first(cli, loose):
    result = cli("verify", "r", *GRAVITY, "--json")
    assert list(statuses(result).items()) == [
        ("hop", "flipped"),
        ("hard", "drifted"),
        ("soft", "drifted"),
    ]
    hop, hard, _ = result.json["results"]
    assert (result.status, hop["outcome"], hop["refly_outcome"]) == (1, "CRASHED", "LANDED")
    assert hard["first_divergence"] == {
        "frame": 1,
        "t": 1 / 60,
        "column": "y",
        "expected": approx(30 - 1.62 / 3600, abs=1e-12),
        "actual": approx(30 - 1.63 / 3600, abs=1e-12),
    }
    errors = {error["column"]: error["error"] for error in hard["largest_errors"]}
    assert errors["vy"] == approx(0.01 * (2 * 28.5 / 1.63) ** 0.5, rel=0.01)
    margin = hard["margins"][0]
    assert (margin["expected"], margin["actual"]) == approx(
        (2 - (2 * 1.62 * 28.5) ** 0.5, 2 - (2 * 1.63 * 28.5) ** 0.5), abs=0.03
    )
    text = cli("verify", "r", *GRAVITY).out
    assert "frame 1 " in text
    assert "lander accept r --set physics.gravity=1.63" in text


def test_blind_controls_run_out_and_refly_counts_the_second_outcome(cli, loose):
    lighter = ("verify", "r", "--only", "hop", "--set", "physics.gravity=1.5", "--json")
    (blind,) = cli(*lighter).json["results"]
    assert (blind["status"], blind["controls_ran_out"]) == ("flipped", lander.run("hop").duration)
    reflown = cli(*lighter, "--refly")
    assert (reflown.status, statuses(reflown)) == (0, {"hop": "drifted"})
    heavy = cli("verify", "r", "--set", "physics.gravity=2.5", "--refly", "--json")
    assert (heavy.status, statuses(heavy)["soft"]) == (1, "flipped")


def test_changed_limits_flip_a_flight_though_no_frame_moved(cli, loose):
    result = cli("verify", "r", "--set", "limits.max_vertical_speed=1.5", "--json")
    assert statuses(result) == {"soft": "flipped", "hard": "drifted", "hop": "drifted"}
    assert result.json["results"][0]["first_divergence"]["column"] == "state"


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", "drifted"),
        ("--atol 1e-5", "close"),
        ("--atol 1e-7", "drifted"),
        ("--atol 1e-5 --atol vy=1e-7", "drifted"),
        ("--atol 1e-5 --atol vy=0 --rtol vy=1e-6", "close"),
        ("--atol 1e-5 --atol vy=0 --ignore vy", "close"),
        ("--atol yv=1", "error"),
    ],
)
def test_tolerances(cli, loose, options, status):
    nudge = ("--set", "physics.gravity=1.620001")  # 1.1 s of it: 1.1e-6 m/s, 6e-7 of the speed
    result = cli("verify", "r/soft.parquet", *nudge, *options.split(), "--json")
    assert statuses(result) == {"soft": status}
    assert result.status == {"close": 0, "drifted": 1, "error": 2}[status]


@pytest.mark.parametrize("bound", ["nan", "inf", "-1", "x"])
def test_a_tolerance_that_would_pass_anything_is_refused(cli, loose, bound):
    assert cli("verify", "r", "--atol", bound).status == 2


def test_nan_a_missing_column_or_a_shorter_run_never_passes_a_tolerance():
    flight = fly(sim__max_time=1)
    one_gap = np.where(flight.arrays["frame"] == 7, np.nan, flight.arrays["vy"])
    for actual, column in (
        (replace(flight, arrays={**flight.arrays, "vy": one_gap}), "vy"),
        (replace(flight, arrays={**flight.arrays, "fuel": one_gap * np.nan}), "fuel"),
        (fly(sim__max_time=0.98), "t"),
    ):
        (result,) = lander.diff(flight, actual, atol=1e300).results
        assert (result.status, result.first_divergence.column) == ("drifted", column)


def test_one_bad_path_fails_the_run_but_not_the_rest(cli, loose):
    write("r/junk.parquet", "junk")
    Path("empty").mkdir()
    for command in ("verify", "check", "accept"):
        result = cli(command, "r", "typo", "empty", "--json")
        found = statuses(result)
        assert (result.status, len(found)) == (2, 6)
        assert {name for name in found if found[name] == "error"} == {"junk", "typo", "empty"}
        assert "typo: no such file" in result.err
    assert cli("verify", "r", "--only", "nothing*").status == 2


@pytest.mark.parametrize(
    ("file", "old", "new", "flight", "key"),
    [
        ("soft.toml", "2.5", "2.4", "soft", "start.y"),
        ("soft.toml", "start.y", "limits.max_tilt = 9\nstart.y", "soft", "limits.max_tilt"),
        ("c.csv", "0.05", "0.06", "table", "inputs"),
        ("law.py", "0.01", "0.02", "law", "pilot"),
    ],
)
def test_an_edit_makes_a_flight_stale_until_it_is_accepted(
    cli, corpus, file, old, new, flight, key
):
    write(f"r/{file}", Path("r", file).read_text().replace(old, new))
    result = cli("verify", "r", "--json")
    worst = result.json["results"][0]
    assert (result.status, result.json["counts"]["identical"]) == (1, 2)
    assert (Path(worst["path"]).stem, worst["status"]) == (flight, "stale")
    assert [changed["name"] for changed in worst["changed_keys"]] == [key]
    assert (cli("accept", "r").status, cli("verify", "r").status) == (0, 0)


def test_verify_runs_no_pilot(cli, corpus):
    write("r/law.py", "open('ran', 'w')")
    assert (cli("verify", "r").status, Path("ran").exists()) == (1, False)


def test_overrides_do_not_make_a_flight_stale_and_accept_keeps_them_in_the_file(cli, corpus):
    assert set(statuses(cli("verify", "r", *GRAVITY, "--json")).values()) == {"drifted"}
    kept = cli("accept", "r", *GRAVITY)
    assert (kept.status, "soft.toml" in kept.out, cli("verify", "r").status) == (0, True, 0)


def test_a_missing_baseline_is_stale_and_is_never_written_by_a_check(cli, corpus):
    write("r/new.toml", 'base = "shared.toml"')
    write("r/shared.toml", SOFT), write("r/_draft.toml", SOFT), write("r/pyproject.toml", "[tool]")
    result = cli("verify", "r", "--json")
    assert (result.status, statuses(result)["new"], len(statuses(result))) == (1, "stale", 4)
    assert not Path("r/new.parquet").exists()


def test_accept_flies_again_and_then_verify_passes(cli, loose):
    before = snapshot()
    assert (cli("accept", "r", *GRAVITY, "--dry-run").status, snapshot()) == (0, before)
    assert cli("accept", "r", *GRAVITY).status == 0
    hop = lander.load("r/hop.parquet")
    assert (hop.outcome, hop.mission.physics.gravity, hop.origin.name) == ("LANDED", 1.63, "auto")
    assert cli("verify", "r").status == cli("verify", "r", *GRAVITY).status == 0
    assert {entry["action"] for entry in cli("accept", "r", "--json").json["results"]} == {
        "unchanged"
    }


def test_accept_leaves_a_landing_that_would_become_a_crash(cli, loose):
    heavy = ("accept", "r", "--set", "physics.gravity=2.5")
    result = cli(*heavy)
    assert (result.status, "--allow-flips" in result.out) == (1, True)
    gravities = [
        lander.load(f"r/{name}.parquet").mission.physics.gravity for name in ("soft", "hop")
    ]
    assert gravities == [1.62, 2.5]
    assert cli(*heavy, "--allow-flips").status == 0
    assert lander.load("r/soft.parquet").outcome == "CRASHED"


def test_accept_never_overwrites_telemetry(cli):
    flight = fly(start__y=2.5)
    replace(flight, origin=Imported(mission="test")).save("r/i.parquet")
    before = snapshot()
    assert (cli("accept", "r", *GRAVITY, "--allow-flips").status, snapshot()) == (1, before)


def test_jobs_and_shards_change_no_result(cli, loose):
    line = ("verify", "r", *GRAVITY, "--json")
    whole = cli(*line, "--jobs", 1).json
    assert cli(*line, "--jobs", 2).json == whole
    for index in range(1, 5):  # the fourth is empty
        write(f"s{index}.json", cli(*line, "--shard", f"{index}/4").out)
    assert cli("report", "s3.json", "s1.json", "s4.json", "s2.json", "--json").json == whole
    assert [cli(*line, "--shard", bad).status for bad in ("0/2", "3/2", "x")] == [2, 2, 2]


def test_report_notices_missing_repeated_foreign_and_broken_shards(cli, loose):
    for name, *options in (("a", "1/2"), ("b", "2/2"), ("c", "2/3"), ("d", "2/2", *GRAVITY)):
        write(f"{name}.json", cli("verify", "r", "--json", "--shard", *options).out)
    shutil.copy("a.json", "f.json")
    write("e.json", Path("b.json").read_text()[:-9])
    assert cli("report", "a.json", "b.json").status == 0
    for files, message in (
        ("a", "shard 2/2"),
        ("af", "again"),
        ("ac", "another run"),
        ("ad", "another run"),
        ("ae", "not a whole"),
    ):
        result = cli("report", *(f"{name}.json" for name in files))
        assert (result.status, message in result.err) == (2, True)


def test_check_judges_again_and_takes_only_limits(cli, loose):
    result = cli("check", "r/soft.parquet", "--set", "limits.max_vertical_speed=1.5", "--json")
    (entry,) = result.json["results"]
    assert (result.status, entry["stored_outcome"], entry["outcome"]) == (1, "LANDED", "CRASHED")
    assert cli("check", "r", "--set", "limits.max_vertical_speed=99").status == 0
    assert "never simulates" in cli("check", "r", *GRAVITY).err


def test_diff_names_missions_controls_and_touchdown():
    later = fly(start__y=2.5, start__fuel=50, script=[{"at": 0.5, "throttle": 0.05}])
    (result,) = lander.diff(fly(start__y=2.5), later).results
    assert {key.name for key in result.changed_keys} == {
        "script.0.at",
        "script.0.throttle",
        "start.fuel",
        "craft.fuel_capacity",
    }
    assert (result.first_divergence.frame, result.first_divergence.column) == (0, "fuel")
    assert (result.controls_divergence.frame, result.controls_divergence.actual) == (30, 0.05)
    assert {moved.name: moved.expected for moved in result.touchdown}["fuel"] == 100


def test_diff_pairs_folders_by_name(cli, loose):
    shutil.copytree("r", "s")
    assert cli("diff", "r", "s").status == 0
    fly(start__y=31).save("s/deep/hard.parquet")
    Path("s/hop.parquet").rename("s/extra.parquet")
    result = cli("diff", "r", "s", "--json")
    assert result.status == 1
    assert statuses(result) == {
        "extra": "stale",
        "hop": "stale",
        "hard": "drifted",
        "soft": "identical",
    }
    assert cli("diff", "r", "s/soft.parquet").status == 2


def test_diff_compares_different_rates_by_time_and_angles_the_short_way():
    keys = {"sim__integrator": "trapezoid", "sim__max_time": 4, "script": hold(turn=1)}
    slow, fast = fly(sim__rate=7, **keys), fly(sim__rate=60, **keys)
    # Between rows, a straight line misses the parabola by at most g h² / 8.
    assert lander.diff(slow, fast, atol=1.62 / 3600 / 8, ignore=["altitude"]).passed
    assert not lander.diff(slow, fast, atol=1.62 / 3600 / 16, ignore=["altitude"]).passed
    near, far = (fly(start__angle=angle, sim__max_time=1) for angle in (179.9, -179.9))
    assert lander.diff(near, far, atol=0.21).passed


def test_each_pilot_imports_its_own_neighbours():
    for folder, throttle in (("a", 0.05), ("b", 0.02)):
        write(f"r/{folder}/m.toml", f'pilot = "law.py:go"\n{SOFT}')
        write(f"r/{folder}/law.py", "import gains\ngo = lambda m: lambda s: {'throttle': gains.T}")
        write(f"r/{folder}/gains.py", f"T = {throttle}")
    assert lander.accept("r").passed
    assert [lander.load(f"r/{f}/m.parquet").row(0)["throttle"] for f in "ab"] == [0.05, 0.02]


def test_a_change_of_physics_does_not_hide_an_edited_table(cli, corpus):
    flight = lander.load("r/table.parquet")
    nudged = {**flight.arrays, "y": flight.arrays["y"] + 1e-12}  # as older physics stored it
    replace(flight, arrays=nudged).save("r/table.parquet")
    assert cli("verify", "r", "--atol", 1e-6).status == 0
    write("r/c.csv", "t,throttle\n0.5,0.05\n0.7,1\n")
    assert statuses(cli("verify", "r", "--atol", 1e-6, "--json"))["table"] == "stale"


def test_missions_that_read_other_files_in_their_folder(cli, corpus):
    write("r/a-copy.toml", f'inputs = "table.parquet"\n{SOFT}')
    write("r/plain.toml", f'inputs = "controls.parquet"\n{SOFT}')
    pq.write_table(pa.table({"t": [0.0], "throttle": [0.01]}), "r/controls.parquet")
    write("r/c.csv", "t,throttle\n0.5,0.06\n")
    assert (cli("accept", "r").status, cli("verify", "r").status) == (0, 0)
    assert "is also an input" in cli("verify", "r", "--junit", "r/c.csv").err
    write("r/soft.toml", f'inputs = "soft.parquet"\n{SOFT}')
    assert "is also an input" in cli("accept", "r/soft.toml").err


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege on Windows")
def test_a_misspelt_mission_and_a_linked_folder_are_not_skipped(cli, loose):
    write("r/typo.toml", "[phisics]")
    fly().save("elsewhere/far.parquet")
    Path("r/link").symlink_to("../elsewhere")
    Path("r/loop").symlink_to(".")
    found = cli("verify", "r", "--json").json
    assert (found["counts"]["error"], found["counts"]["identical"]) == (1, 4)


def test_another_rate_is_never_close_for_verify(cli, loose):
    result = cli("verify", "r/soft.parquet", "--set", "sim.rate=120", "--atol", 100, "--json")
    assert statuses(result) == {"soft": "drifted"}


def test_the_api_takes_flights_and_paths_alike(loose):
    assert lander.verify([fly(), Path("r/soft.parquet")]).counts["identical"] == 2
    assert lander.check(Path("r").glob("*.parquet")).request.paths != ()


def test_among_several_kinds_a_key_goes_to_those_that_have_it(cli):
    fly(start__y=2.5).save("r/soft.parquet")
    lander.run(write("a.toml", 'kind = "rover"\nsim.max_time = 1\nstart.vy = 5')).save(
        "r/a.parquet"
    )
    assert statuses(cli("verify", "r", *GRAVITY, "--json")) == {"a": "identical", "soft": "drifted"}
    assert statuses(cli("verify", "r", *GRAVITY, "--shard", "1/2", "--json")) == {"a": "identical"}
    write("both.toml", "[physics]\ngravity = 1.63\ndrag = 0.5")
    result = cli("verify", "r", "--config", "both.toml", "--json", "--html", "a.html")
    assert statuses(result) == {"a": "drifted", "soft": "drifted"}
    judged = cli("check", "r", "--set", "limits.max_vertical_speed=1", "--json").json["results"]
    assert [result["outcome"] for result in judged] == ["TIMEOUT", "CRASHED"]
    assert statuses(cli("verify", "r", "--only", "a", *GRAVITY, "--json")) == {"a": "error"}
    assert (
        cli("verify", "r", "--set", "physics.restitution=1", "--json").json["counts"]["error"] == 2
    )
    assert cli("accept", "r", *GRAVITY).status == 0
    assert lander.load("r/soft.parquet").mission.physics.gravity == 1.63
