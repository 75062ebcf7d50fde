"""Lists of objects in an engine's rows."""

import json
import shutil
import sys
from pathlib import Path

import duckdb
import polars
import pytest

import lander_cli as lander
from tests.support import ROOT, write

ENGINE = """
import json, sys
from lander_cli.engine import serve
n = 0
def row():
    rocks = [{"id": 7, "x": 30, "y": 88 + n / 3, "radius": 2}]
    rocks += [{"id": 9, "x": n, "y": 1.5, "tag": "a"}]
    rocks = rocks[: 1 if n > 280 else 2] if n >= 3 else []
    t = n / 60
    EDIT
    outcome = "LANDED" if n == 600 else None
    return {"t": t, "x": 160, "y": 120 - n / 9, "rocks": rocks, "outcome": outcome}
def start(mission):
    global n; n = 0
    return row()
def step(controls):
    global n; n += 1
    return row()
serve(start, step, columns={}, controls={"throttle": [0, 1]})
"""


def engine(edit="pass"):
    return f'"{sys.executable}" "{write("engine.py", ENGINE.replace("EDIT", edit))}"'


def stored(edit="pass"):
    flight = lander.run({"script": [{"at": 0, "throttle": 1}]}, engine=engine(edit))
    flight.save("f.parquet")
    return flight


def test_they_are_stored_queried_shown_and_exported(cli):
    flight = stored()
    query = (
        "SELECT count(*), max(r.y) FROM (SELECT unnest(rocks) AS r FROM 'f.parquet') WHERE r.id = 7"
    )
    assert duckdb.sql(query).fetchall() == [(598, 288.0)]
    assert polars.read_parquet("f.parquet")["rocks"].list.len().sum() == 598 + 278
    rocks = [
        {"id": 7, "x": 30, "y": 88 + 260 / 3, "radius": 2},
        {"id": 9, "x": 260, "y": 1.5, "tag": "a"},
    ]
    assert cli("show", "f.parquet", "--frame", 260, "--json").json["rocks"] == rocks
    assert lander.load("f.parquet").table == flight.table
    lander.export(flight, "f.jsonl"), lander.export(flight, "f.csv")
    assert json.loads(Path("f.jsonl").read_text().splitlines()[3])["rocks"][0]["y"] == 89
    assert json.loads(polars.read_csv("f.csv")["rocks"][3])[1]["tag"] == "a"


@pytest.mark.parametrize(
    ("edit", "first", "passes"),
    [
        ("if n > 400: rocks[0]['y'] += 0.005", (401, "rocks[7].y"), {"atol": {"rocks.y": 0.01}}),
        ("if n == 9: rocks[0]['radius'] = 3", (9, "rocks[7].radius"), {"ignore": ["rocks.radius"]}),
        ("if n == 9: rocks[1]['tag'] = 'b'", (9, "rocks[9].tag"), {"ignore": ["rocks"]}),
        ("if n == 9: rocks[1]['at'] = {'z': 1}", (9, "rocks[9].at.z"), {"ignore": ["rocks"]}),
        ("if n == 20: del rocks[0]", (20, "rocks[7]"), {"ignore": ["rocks"]}),
        ("if n == 500: rocks.append({'x': 1})", (500, "rocks[1]"), {"ignore": ["rocks"]}),
    ],
)
def test_a_difference_is_named_and_can_be_allowed(edit, first, passes):
    stored()
    (result,) = lander.verify("f.parquet", engine=engine(edit)).results
    assert (result.status, result.first_divergence.frame, result.first_divergence.column) == (
        "drifted",
        *first,
    )
    assert lander.verify("f.parquet", engine=engine(edit), **passes).passed
    assert not lander.verify("f.parquet", engine=engine(edit), ignore=["rocks.x"], atol=1e-3).passed


def test_they_are_followed_by_their_ids():
    stored()
    assert lander.verify("f.parquet", engine=engine("rocks.reverse()")).results[0].status == "close"


def test_a_large_flight_keeps_six_digits_and_still_shows_any_change(monkeypatch):
    monkeypatch.setattr("lander_cli.flight.entity_columns.MOST_EXACT_VALUES", 100)
    stored()
    y = lander.load("f.parquet").entities.at(4)["rocks"][0]["y"]
    assert 0 < abs(y - (88 + 4 / 3)) < 1e-4
    assert lander.verify("f.parquet", engine=engine()).results[0].status == "identical"
    nudged = engine("if n == 4: rocks[0]['y'] += 1e-12")
    assert not lander.verify("f.parquet", engine=nudged, ignore=["rocks.x"], atol=1e-13).passed
    assert lander.verify("f.parquet", engine=nudged, atol=0.01).passed


def test_they_are_drawn():
    flight = stored("rocks = [{'x': 165, 'y': 120 - n / 9, 'radius': 2}]")
    with_rocks = lander.render(flight, at=1).data
    assert with_rocks != lander.render(stored("rocks = []"), at=1).data


def test_uneven_frames_replay_without_a_warning_and_serve_as_inputs():
    uneven = engine("t = n / 40 + n % 2 / 100")
    flight = lander.run({"script": [{"when": "y < 100", "throttle": 1}]}, engine=uneven)
    flight.save("f.parquet")
    assert lander.verify("f.parquet", engine=uneven).results[0].notes == ()
    assert lander.run({}, inputs="f.parquet", engine=uneven).hash == flight.hash


def test_pygames_banner_does_not_stop_an_engine():
    pytest.importorskip("pygame")
    command = engine()
    write("engine.py", "import pygame\n" + Path("engine.py").read_text())
    assert lander.run({}, engine=command).outcome == "LANDED"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_helper_awaits():
    shutil.copy(ROOT / "examples/lander-engine.cjs", ".")
    script = """let y; const later = () => new Promise((done) => setTimeout(done, 1));
    require("./lander-engine.cjs").serve({ controls: { throttle: [0, 1] },
      async start() { await later(); return { x: 0, y: (y = 3) }; },
      async step() { await later(); return { x: 0, y: --y, outcome: y ? null : "LANDED" }; } });"""
    flight = lander.run({}, engine=f"node {write('e.cjs', script)}")
    assert flight.arrays["y"].tolist() == [3, 2, 1, 0]
