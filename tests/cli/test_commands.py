import os
import subprocess
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.cli import COMMANDS
from tests.support import python, write

LOADED = """
import sys
from lander_cli.cli import execute
execute(sys.argv[1:])
print(*{name.partition(".")[0] for name in sys.modules})
"""


def test_demo_does_the_whole_job(cli):
    result = cli("demo", "a földer")
    assert (result.status, result.err) == (0, "")
    assert {path.suffix for path in Path("a földer").iterdir()} == {".parquet", ".gif", ".mp4"}
    assert "replay: identical" in result.out
    assert "lander verify " in result.out


def test_the_main_job(cli):
    write("m.toml", "start.y = 12\nterrain.points = [[0, 0], [400, 0]]")
    write("c.csv", "t,throttle\n0,0\n0.8,0.09\n")
    result = cli("run", "m.toml", "--inputs", "c.csv", "--video", "m.gif", "--json")
    assert result.json.keys() >= {"name", "kind", "reasons", "frames", "duration", "hash"}
    assert (result.json["outcome"], result.json["passed"]) == ("LANDED", True)
    assert list(result.json["touchdown"]) == [
        "t",
        "x",
        "vx",
        "vy",
        "angle",
        "fuel",
        "miss_distance",
    ]
    check = result.json["checks"][0]
    assert (check["name"], check["limit"], check["passed"]) == ("max_vertical_speed", 2, True)
    assert (check["value"], check["margin"]) == pytest.approx((0.8 * 1.62, 2 - 0.8 * 1.62))
    assert Path("m.gif").read_bytes().startswith(b"GIF89a")
    shown = cli("show", "m.parquet", "--json").json
    assert (shown["hash"], shown["mission"]["start"]["y"]) == (result.json["hash"], 12)


def test_a_crash_exits_0_for_run_and_1_for_check(cli):
    assert cli("run", "apollo11", "--set", "pilot=false", "-o", "f.parquet").status == 0
    assert cli("replay", "f.parquet").status == 0
    assert cli("check", "f.parquet").status == 1
    assert cli("check", "f.parquet", "--set", "expect=CRASHED").status == 0
    assert [path.name for path in Path().iterdir()] == ["f.parquet"]


def test_run_never_writes_over_a_file_unless_told_to(cli):
    write("hop.parquet", "mine")
    assert cli("run", "hop", "--json").json["path"] == "hop-2.parquet"
    assert Path("hop.parquet").read_text() == "mine"
    assert cli("run", "hop", "--set", "name=../../x", "--json").json["path"] == "_.._x.parquet"


@pytest.mark.parametrize(
    "line",
    [
        "run m.toml -o m.toml",
        "run m.toml -o base.toml",
        "run m.toml --config c.toml -o c.toml",
        "run hop --inputs f.parquet -o ./f.parquet",
        "replay f.parquet -o f.parquet",
        "verify f.parquet --junit f.parquet",
    ],
)
def test_an_output_never_replaces_an_input(cli, line):
    write("m.toml", 'base = "base.toml"'), write("base.toml", 'base = "hop"'), write("c.toml", "")
    lander.run("hop").save("f.parquet")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*line.split())
    assert (result.status, "is also an input" in result.err) == (2, True)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("name", ["mine", "mine.toml", "mine.parquet"])
def test_a_flight_that_is_not_yet_flown_says_how_to_fly_it(cli, name):
    write("mine.toml", "[start]\ny = 20")
    result = cli("show", name)
    hint = result.err.partition("Fly it first: lander ")[2].split()
    assert (result.status, hint) == (2, ["run", "mine.toml", "-o", "mine.parquet"])
    assert cli(*hint).status == 0
    assert cli("show", "mine.parquet").status == 0
    assert "Did you mean mine.parquet?" in cli("show", name.removesuffix(".parquet")).err


def test_a_built_in_is_no_flight_until_it_is_flown(cli):
    assert "Fly it first: lander run hop" in cli("render", "hop", "-o", "hop.gif").err
    assert "Check the path." in cli("render", "other", "-o", "hop.gif").err


def test_verify_names_the_mission_to_edit_and_the_report_that_it_wrote(cli):
    write("mine.toml", "[start]\ny = 20")
    cli("run", "mine.toml")
    line = ("verify", "mine.parquet", "--set", "physics.gravity=1.7", "--junit", "j.xml")
    out = cli(*line).out
    assert "mission files: lander accept mine.parquet --set physics.gravity=1.7" in out
    assert out.endswith("wrote j.xml\n")
    assert cli(*line, "--json").json["passed"] is False


def test_show_prints_one_state(cli):
    flight = lander.run("hop")
    flight.save("f.parquet")
    assert cli("show", "f.parquet", "--at", 0.58, "--json").json == flight.row(35)
    assert cli("show", "f.parquet", "--frame", -1, "--json").json["state"] == "LANDED"
    assert repr(flight.row(35)["y"]) in cli("show", "f.parquet", "--frame", 35).out
    assert "gravity = 1.62" in cli("show", "f.parquet").out
    assert [cli("show", "f.parquet", *o).status for o in (("--at", 99), ("--frame", 9999))] == [
        2,
        2,
    ]


def test_missions_names_each_ones_kind(cli):
    rows = [line.split() for line in cli("missions").out.partition("\n\n")[0].splitlines()]
    assert {row[1] for row in rows} == {"lander", "bodies", "rover"}
    assert [row[1] for row in rows] == [lander.load_mission(row[0]).kind for row in rows]


def test_missions_lists_what_new_can_copy(cli):
    for entry in cli("missions", "--json").json["missions"]:
        name = entry["name"]
        assert cli("new", f"{name}.toml", "--from", name).status == 0
        assert lander.load_mission(f"{name}.toml") == lander.load_mission(name)
    assert "already exists" in cli("new", "hop.toml").err
    assert cli("new", "elsewhere/hop.toml", "--from", "hop.toml").status == 0
    assert lander.load_mission("elsewhere/hop.toml") == lander.load_mission("hop")


def test_an_error_under_json_is_still_one_document(cli):
    result = cli("run", "hop", "--set", "physics.gravty=1", "--json")
    assert (result.status, result.json["passed"]) == (2, False)
    assert "Did you mean physics.gravity?" in result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(cli, command):
    result = cli(command, "--help")
    assert (result.status, f"Example: lander {command}" in result.out) == (0, True)


def test_help_and_a_single_flight_stay_light():
    assert not {"numpy", "pyarrow", "numba"} & set(python("-c", LOADED, "--help").stdout.split())
    loaded = set(python("-c", LOADED, "run", "apollo11", LANDER_JIT="").stdout.split())
    assert "pyarrow" in loaded
    assert not {"numba", "pandas", "rich", "PIL", "matplotlib"} & loaded


def test_every_public_name_loads():
    assert all(getattr(lander, name) for name in lander.__all__)
    assert callable(lander.render)


def test_a_closed_pipe_keeps_the_exit_status():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "lander_cli", "run", "hop"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_bad_usage_and_a_noisy_pilot_leave_one_json_document(cli):
    assert "MISSION" in cli("run", "--json").json["error"].upper()
    write("law.py", "import os\nos.system('echo hi')\ngo = lambda m: lambda s: {}")
    done = python("-m", "lander_cli", "run", "scripted", "--pilot", "law.py:go", "--json")
    assert (done.stdout[0], done.stderr.strip()) == ("{", "hi")


def test_a_flight_is_not_written_under_another_formats_name(cli):
    assert "would hold Parquet" in cli("run", "hop", "-o", "hop.gif").err
