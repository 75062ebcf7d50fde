"""`accept --set` and `--config` write the change into the mission files."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.backends.resimulator import Resimulator
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import ByHand
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.accept import Acceptor
from lander_cli.gate.mission_edit import MissionEdit
from lander_cli.missions.overrides import Overrides
from tests.support import write

GROUND = "terrain.points = [[-100, 0], [100, 0]]\nstart.x = 0\n"
DROP = f"{GROUND}start.y = 2.5\n"  # it lands at 1.8 m/s, and crashes at a gravity of 2.5
GRAVITY = ("--set", "physics.gravity=1.7")
HEIGHTS = {"start.y": "uniform(2,3)"}


def corpus(**missions):
    files = [write(f"r/{name}.toml", text) for name, text in missions.items()]
    assert lander.accept(files).passed


def contents(folder="r"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def gravity(name):
    return lander.load(f"r/{name}.parquet").mission.physics.gravity


def test_the_advice_works_as_printed_on_every_sort_of_record(cli):
    rover = 'base = "lrv"\nsim.max_time = 1\n'
    corpus(drop=DROP, heir='base = "drop.toml"\nstart.vx = 0.1\n', rover=rover)
    lander.run("r/drop.toml").save("r/alone.parquet")
    lander.sweep(write("r/many.toml", DROP), vary=HEIGHTS, n=5, output="r/many.parquet")
    lander.sweep("r/drop.toml", vary=HEIGHTS, n=5, output="r/of-drop.parquet")
    varied = {"physics.gravity": "uniform(1,2)"}
    lander.sweep(write("r/varies.toml", DROP), vary=varied, n=5, output="r/varies.parquet")
    before = contents()
    advice = next(line for line in cli("verify", "r", *GRAVITY).out.split("\n") if "keep" in line)
    kept = cli(*shlex.split(advice.partition(": lander ")[2]))
    assert kept.status == 0
    assert kept.out.startswith(f"edited {Path('r/drop.toml')}\nedited {Path('r/many.toml')}\n")
    changed = {Path(path).name for path, data in contents().items() if data != before[path]}
    flights = {f"{name}.parquet" for name in ("drop", "heir", "alone", "many", "of-drop")}
    assert changed == flights | {"drop.toml", "many.toml"}
    assert Path("r/drop.toml").read_text() == f"{DROP}physics.gravity = 1.7\n"
    assert [gravity(name) for name in ("drop", "heir", "alone")] == [1.7] * 3
    assert lander.verify("r").counts["identical"] == 7
    after = contents()
    assert "edited" not in cli("accept", "r", *GRAVITY).out
    assert {p: data for p, data in contents().items() if p.endswith("toml")}.items() < after.items()
    write("r/many.toml", DROP)  # the file decides, and the sweep keeps no override that hides it
    assert lander.verify("r/many.parquet").counts["stale"] == 1


@pytest.mark.parametrize(
    ("before", "setting", "after"),
    [
        (
            "# Moon\n[physics]\ngravity = 1.62  # g\n",
            "physics.gravity=1.7",
            "# Moon\n[physics]\ngravity = 1.7  # g\n",
        ),
        ("[start]\ny = 9", "physics.gravity=2", "[start]\ny = 9\n\n[physics]\ngravity = 2\n"),
        ("[start]\ny = 9\n\n[sim]\n", "start.x=2", "[start]\ny = 9\nx = 2\n\n[sim]\n"),
        ("start = { y = 9 }\n", "start.y=2", "start = { y = 2 }\n"),
        ("start.y = 9\n", "start.x=2", "start.y = 9\nstart.x = 2\n"),
        (
            "start.y = 9\nseed = 1\nstart.x = 1\n",
            "start.x=2",
            "start.y = 9\nseed = 1\nstart.x = 2\n",
        ),
        ("[start]\ny = 9\n", "seed=2", "seed = 2\n\n[start]\ny = 9\n"),
        ("[[script]]\nat = 0  # go\n", "script.0.at=1", "[[script]]\nat = 1  # go\n"),
        ("[[script]]\nat = 0\n", "pilot=auto", 'pilot = "auto"\n'),
        ('pilot = "auto"\n', "inputs=keys/a.csv", 'inputs = "../keys/a.csv"\n'),
        ('inputs = "./a.csv"\n', "seed=2", 'inputs = "./a.csv"\nseed = 2\n'),
        ('base = "scripted"\n', "script.0.at=0.5", 'base = "scripted"\nscript.0.at = 0.5\n'),
        ("", 'name=a "b" # c', 'name = "a \\"b\\" # c"\n'),
    ],
)
def test_an_edit_keeps_the_rest_of_the_file(before, setting, after):
    edit = MissionEdit.of(write("r/m.toml", before), Overrides([setting]))
    assert edit.after.decode() == after


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_edit_keeps_the_encoding_and_the_line_ends(codec):
    text = "# café\r\n[physics]\r\ngravity = 1.62\r\n"
    edit = MissionEdit.of(write("m.toml", text.encode(codec)), Overrides(["physics.gravity=1.7"]))
    assert edit.after == text.replace("1.62", "1.7").encode(codec)


def test_a_config_is_written_too_and_a_missing_flight_is_made(cli):
    write("r/new.toml", DROP)
    write("c.toml", "[physics]\ngravity = 1.5\n[start]\nvx = 0.1\n")
    (result,) = cli("accept", "r", "--config", "c.toml", "--json").json["results"]
    assert (result["action"], result["edited"]) == ("created", str(Path("r/new.toml")))
    assert (gravity("new"), lander.load_mission("r/new.toml").start.vx) == (1.5, 0.1)
    assert lander.verify("r").passed


def test_a_dry_run_a_flip_and_a_bad_value_write_nothing(cli):
    corpus(drop=DROP)
    before = contents()
    assert "would edit" in cli("accept", "r", *GRAVITY, "--dry-run").out
    flip = cli("accept", "r", "--set", "physics.gravity=2.5")
    assert (flip.status, "edited" in flip.out) == (1, False)
    assert "--set: physics.gravity" in cli("accept", "r", "--set", "physics.gravity=-1").err
    assert contents() == before


def test_a_base_is_not_edited_if_that_leaves_another_flight_stale(cli):
    corpus(low=f"{GROUND}start.y = 1.6\n", high='base = "low.toml"\nstart.y = 2.5\n')
    before, heavy = contents(), ("--set", "physics.gravity=2.5")
    for selection in ["r/low.parquet"], ["r", "--only", "low"]:
        assert "high.parquet stale. Accept both" in cli("accept", *selection, *GRAVITY).err
    assert "needs --allow-flips" in cli("accept", "r", *heavy).err
    assert contents() == before
    assert cli("accept", "r/high.parquet", *GRAVITY).status == 0
    assert (gravity("low"), gravity("high")) == (1.62, 1.7)
    assert cli("accept", "r/low.parquet", *heavy).status == 0  # the heir now has its own
    assert lander.verify("r").passed


def advice(result):
    return [
        shlex.split(line.partition(": lander ")[2])
        for line in result.out.split("\n")
        if ": lander " in line
    ]


@pytest.mark.parametrize("selection", [["r/low.parquet"], ["r", "--only", "low"]])
def test_the_advice_for_a_base_alone_takes_in_its_heirs(cli, selection):
    corpus(low=f"{GROUND}start.y = 1.6\n", high='base = "low.toml"\nstart.y = 2.5\n', other=DROP)
    (wider,) = advice(cli("verify", *selection, "--set", "physics.gravity=2.5"))
    assert (seen := cli(*wider)).status == 1
    assert cli(*advice(seen)[0]).status == 0
    assert [gravity(name) for name in ("low", "high", "other")] == [2.5, 2.5, 1.62]
    assert lander.verify("r").passed


@pytest.mark.parametrize("beside", [True, False])
def test_new_controls_pass_over_a_flight_by_hand(cli, beside):
    corpus(drop=DROP)
    flight = lander.run(write("r/m.toml" if beside else "m.toml", DROP))
    replace(flight, origin=ByHand(())).save("r/m.parquet")
    before, piloted = Path("r/m.parquet").read_bytes(), ("--set", "pilot=auto")
    assert advice(cli("verify", "r/m.parquet", *piloted)) == []
    assert "cannot replace" in cli("accept", "r/m.parquet", *piloted).err
    kept = cli(*advice(cli("verify", "r", *piloted))[0])
    assert (kept.status, "passes over" in kept.out) == (0, True)
    assert Path("r/m.parquet").read_bytes() == before
    assert lander.load("r/drop.parquet").mission.pilot == "auto"
    assert lander.verify("r").passed


def test_a_sweep_elsewhere_protects_the_mission_that_it_came_from(cli):
    corpus(drop=DROP)
    lander.sweep("r/drop.toml", vary=HEIGHTS, n=3, output="r/sweeps/s.parquet")
    assert "s.parquet stale" in cli("accept", "r", "--only", "drop", *GRAVITY).err
    assert lander.verify("r").passed


def test_a_sweep_whose_mission_is_ignored_cannot_take_the_change(cli):
    lander.sweep(write("r/s.toml", DROP), vary=HEIGHTS, n=3, output="r/s.parquet")
    before = contents()
    assert "leave out --ignore mission" in cli("accept", "r", *GRAVITY, "--ignore", "mission").err
    assert contents() == before


def test_a_sweeps_own_override_does_not_hide_the_change():
    own = {"physics.gravity": 1.0}
    lander.sweep(write("r/s.toml", DROP), vary=HEIGHTS, n=3, overrides=own, output="r/s.parquet")
    changes = {"physics.gravity": 1.1}
    assert lander.accept("r", overrides=changes, allow_flips=True).results[0].action == "rewritten"
    assert lander.verify("r").passed and lander.verify("r", overrides=changes).passed


@pytest.mark.parametrize("tuned", [{}, {"physics.gravity": 1.0}])
def test_a_flight_by_hand_keeps_its_controls(cli, tuned):
    flight = lander.run(write("r/m.toml", DROP), overrides=tuned)
    replace(flight, origin=ByHand(tuple(tuned))).save("r/m.parquet")
    assert "cannot replace" in cli("accept", "r", "--set", "pilot=auto").err
    assert cli("accept", "r", *GRAVITY).status == 0
    assert isinstance(lander.load("r/m.parquet").origin, ByHand)
    assert gravity("m") == lander.load_mission("r/m.toml").physics.gravity == 1.7
    assert lander.verify("r").passed


def test_staging_takes_every_file():
    corpus(drop=DROP)
    lander.sweep(write("r/s.toml", DROP), vary=HEIGHTS, n=3, output="r/s.parquet")
    before, resimulator = contents(), Resimulator(Overrides([GRAVITY[1]]))
    rest = Tolerance(), True, False, {}, PilotPolicy(None), frozenset(), Path("staged")
    acceptor = Acceptor(resimulator, *rest)
    assert [acceptor(Path(f"r/{n}.parquet")).action for n in ("drop", "s")] == ["rewritten"] * 2
    assert contents() == before
    staged = {path: acceptor.place_for(Path(path)).read_bytes() for path in before}
    lander.accept("r", overrides=[GRAVITY[1]], allow_flips=True)
    assert contents() == staged != before


def test_the_mission_is_put_back_if_its_flight_cannot_be_written(cli, monkeypatch):
    def full(*_, **__):
        raise LanderError("cannot be written (No space left on device)")

    corpus(drop=DROP)
    before = contents()
    monkeypatch.setattr(Flight, "save", full)
    assert "No space" in cli("accept", "r", *GRAVITY).err
    assert contents() == before


def test_a_file_that_was_changed_meanwhile_is_kept():
    edit = MissionEdit.of(write("m.toml", DROP), Overrides([GRAVITY[1]]))
    with (
        pytest.raises(LanderError, match="changed while"),
        edit.written_to(write("m.toml", "seed = 3")),
    ):
        pass
    assert Path("m.toml").read_text() == "seed = 3"
