"""What users stored with one release opens, whole, in every later one.

Each `format-N` folder holds files exactly as that format's first release wrote them. They are
never written again, nor held to today's physics: a new format adds a folder.
"""

import hashlib
import json
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from PIL import Image
from pytest import approx

import lander_cli as lander
from lander_cli.backends.games.tape import Tape
from lander_cli.flight.metadata import FORMAT_VERSION
from lander_cli.missions.layers import dotted
from lander_cli.physics import KINDS

HERE = Path(__file__).parent
FOLDERS = [HERE / f"format-{version}" for version in range(1, FORMAT_VERSION + 1)]
FLIGHTS = [p for folder in FOLDERS for p in sorted(folder.glob("*.parquet")) if p.stem != "sweep"]
MISSIONS = [path for folder in FOLDERS for path in sorted(folder.glob("*.toml"))]
OUTCOMES = defaultdict(lambda: "LANDED", rover="FINISHED", bodies="COMPLETED")
NOT_OUR_PHYSICS = ("import", "noisy", "engine", "game")


def named(path):
    return path.relative_to(HERE).as_posix()


@pytest.mark.parametrize("folder", FOLDERS, ids=named)
def test_each_format_has_a_flight_of_each_kind_as_it_was_written(folder):
    sums = dict(line.split()[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
    assert {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in sums} == sums
    assert {f"{kind}.parquet" for kind in KINDS} <= sums.keys() or folder != FOLDERS[-1]


@pytest.mark.parametrize("path", FLIGHTS, ids=named)
def test_a_flight_opens_whole(path):
    flight, plain = lander.load(path), pq.read_table(path)
    stored = json.loads(pq.read_metadata(path).metadata[b"lander"])
    assert f"format-{stored['format_version']}" == path.parent.name
    assert flight.table.select(plain.column_names).to_pydict() == plain.to_pydict()
    assert (flight.hash, flight.outcome) == (stored["digests"]["frames"], OUTCOMES[path.stem])
    mission = dict(dotted(json.loads(flight.mission.model_dump_json())))
    assert {key: mission[key] for key, _ in dotted(stored["mission"])} == dict(
        dotted(stored["mission"])
    )


@pytest.mark.parametrize("path", FLIGHTS, ids=named)
def test_a_flight_is_checked_shown_replayed_and_rendered(cli, path):
    (judged,) = cli("check", path, "--json").json["results"]
    assert judged["outcome"] == judged["stored_outcome"] == OUTCOMES[path.stem]
    assert cli("show", path, "--frame", -1).status == 0
    assert path.stem in NOT_OUR_PHYSICS or lander.replay(path).outcome == judged["outcome"]
    assert cli("render", path, "-o", "a.gif", "--size", "192x120", "--fps", 4).status == 0
    with Image.open("a.gif") as video:
        assert (video.size, video.n_frames > 4) == ((192, 120), True)


@pytest.mark.parametrize("path", MISSIONS, ids=named)
def test_a_mission_still_flies(path):
    assert lander.run(path).outcome == OUTCOMES[path.stem]


def test_the_first_landing_holds_the_closed_form_of_its_fall():
    touchdown = lander.load(FOLDERS[0] / "lander.parquet").touchdown
    assert (touchdown["t"], touchdown["vy"]) == approx(((2 / 1.62) ** 0.5, -1.8), rel=1e-3)


def test_format_2_keeps_what_a_flight_says_of_itself():
    legs, signals, engine, noisy = (
        lander.load(FOLDERS[1] / f"{name}.parquet")
        for name in ("legs", "signals", "engine", "noisy")
    )
    assert (legs.events[0].name, legs.events[-1].name) == ("contact", "rest")
    assert {"gentle", "quick", "stroke", "overturn"} < {check.name for check in legs.checks}
    assert legs.score == approx(legs.row(-1)["fuel"] - legs.touchdown["miss_distance"])
    assert signals.column("wanted_vy").role == noisy.column("volts").role == "signal"
    assert engine.table.column_names == ["frame", "t", "x", "y", "vy", "points", "fire"]
    assert (engine.reasons, engine.mission.params["level"]) == (("safe",), "cave")
    assert noisy.touchdown["vy"] == approx(-1.2, abs=noisy.origin.uncertainty["vy"])


def test_format_3_keeps_a_games_tape_and_its_entities():
    flight = lander.load(FOLDERS[2] / "game.parquet")
    tape = Tape.unpacked(flight.origin.tape, "")
    assert [events[0]["type"] for _, events in tape.frames if events] == ["keydown", "keyup"]
    first, later = (flight.entities.at(row)["rocks"][1] for row in (0, 60))
    assert (first["id"], later["x"] - first["x"]) == (8, approx(30, abs=0.1))


def test_format_3_keeps_undeclared_keys_what_a_pilot_read_and_a_hands_controls():
    engine, pilot, hand = (
        lander.load(FOLDERS[2] / f"{n}.parquet") for n in ("engine", "pilot", "hand")
    )
    assert [engine.row(5)[name] for name in ("crc", "hud.mode", "coin")] == [
        2**64 - 6,
        "hard",
        None,
    ]
    assert engine.mission.limits.enforced == ("max_vertical_speed",)
    assert [name for _, name, _ in pilot.origin.needs] == ["gain.txt", "law.py", "numpy"]
    assert hand.arrays["throttle"].max() == 0.02
    assert lander.replay(hand, overrides={"start.y": 9}).arrays["throttle"].max() == 0.05


@pytest.mark.parametrize("folder", FOLDERS, ids=named)
def test_a_sweeps_rows_still_name_their_cases(folder):
    for row in pq.read_table(folder / "sweep.parquet").to_pylist():
        case = lander.sweep_case(folder / "lander.toml", row["case"], vary=["start.y=grid(2,3,3)"])
        assert (case.mission.start.y, case.outcome) == (row["start.y"], row["outcome"])
