"""Flights with several rows a frame, through the same commands as any other."""

import csv
import json
import pickle
import tracemalloc
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from lander_cli.backends.drivers import driver_for
from tests.physics.bodies.scenes import play, scene
from tests.support import write

APART = [{"x": 10, "y": 30}, {"x": 40, "y": 30}, {"x": 70, "y": 30}]
SMALL = {"body": APART, "sim__max_time": 1}
# 1,000 rows a frame, so three blocks.
LARGE = {"fill": [{"count": 1000, "speed": [0, 5]}], "sim__max_time": 2.5}


def nudge(**keys):
    return [{"x": 40, "y": 30, "radius": 5, "fx": 1, "at": 0.5, **keys}]


def test_every_nth_frame_is_stored_and_the_last_and_each_change_of_control():
    keys = {**SMALL, "paddle": {}, "script": [{"at": 0.2, "move": 1}, {"at": 0.55, "move": 0}]}
    whole, thin = play(**keys), play(**keys, sim__record_every=25)
    assert thin.outline["frame"].tolist() == [0, 12, 25, 33, 50, 60]
    kept = np.isin(whole.arrays["frame"], thin.outline["frame"])
    assert all(np.array_equal(values[kept], thin.arrays[k]) for k, values in whole.arrays.items())
    assert lander.replay(thin, overrides={"sim.record_every": 1}).hash == whole.hash
    lander.export(thin, "thin.csv")
    assert lander.run(thin.mission, inputs="thin.csv").hash == thin.hash
    parted = lander.diff(whole, thin).results[0].first_divergence
    assert (parted.frame, parted.column, parted.actual) == (1, "frame", None)


def test_a_blip_of_the_controls_between_stored_frames_is_seen(cli):
    write("m.toml", 'kind = "bodies"\ninputs = "c.csv"\nsim.record_every = 600\n[paddle]')
    write("c.csv", "t,move\n0,0\n")
    lander.run("m.toml").save("m.parquet")
    write("c.csv", "t,move\n1,1\n1.1,0\n")
    result = lander.verify("m.parquet").results[0]
    assert (result.status, result.controls_divergence.frame) == ("stale", 60)
    assert result.changed_keys[0].expected == "move 0.0 at frame 60"


def test_a_divergence_names_the_body_in_words_in_json_and_in_a_merged_report(cli):
    play(**SMALL).save("a.parquet")
    play(**SMALL, force=nudge()).save("b.parquet")
    assert "frame 31 (0.517 s), body 1, x 40 ->" in cli("diff", "a.parquet", "b.parquet").out
    result = cli("diff", "a.parquet", "b.parquet", "--json")
    assert result.json["results"][0]["first_divergence"]["body"] == 1
    assert [c["suspects"] for c in result.json["causes"]] == [["force"]]
    assert "force" not in [key["name"] for key in result.json["results"][0]["changed_keys"]]
    assert "body 1, x" in cli("report", write("r.json", result.out)).out
    assert cli("diff", "a.parquet", "b.parquet", "--atol", 1).status == 0


def test_a_body_that_only_one_flight_has_is_beyond_any_tolerance():
    plain = play(**SMALL)
    more = play(**SMALL, burst=[{"x": 40, "y": 55, "at": 0.5, "count": 2, "speed": 0}])
    for pair, values in (((plain, more), (None, 3)), ((more, plain), (3, None))):
        result = lander.diff(*pair, atol=1e9).results[0]
        parted = result.first_divergence
        assert (result.status, parted.frame, parted.body) == ("drifted", 30, 3)
        assert (parted.expected, parted.actual) == values


def test_other_rates_and_lengths_are_compared_at_the_times_that_both_store():
    exact = {**SMALL, "sim__integrator": "trapezoid"}
    fine = play(**exact, sim__rate=120, sim__record_every=2)
    assert lander.diff(play(**exact), fine, atol=1e-9).results[0].status == "close"
    shorter = lander.diff(play(**exact), play(**exact | {"sim__max_time": 0.5})).results[0]
    assert (shorter.status, shorter.first_divergence.frame) == ("drifted", 31)


def test_show_prints_every_body_of_a_frame(cli):
    play(**SMALL, sim__record_every=20).save("f.parquet")
    assert "4 frames in 12 rows" in cli("show", "f.parquet").out
    state = cli("show", "f.parquet", "--at", 0.3, "--json").json
    assert (state["frame"], [row["x"] for row in state["rows"]]) == (20, [10, 40, 70])
    assert len(cli("show", "f.parquet", "--frame", -1).out.splitlines()) == 4
    assert "try 40" in cli("show", "f.parquet", "--frame", 21).err


def test_a_streamed_flight_is_the_same_as_one_held_in_memory():
    streamed = play(**LARGE)
    simulation = streamed.kind.start(streamed.mission)
    driver_for(streamed.kind, streamed.mission)[0].drive(simulation, 150)
    held = replace(streamed, arrays=simulation.frames())
    assert (held.hash, len(held)) == (streamed.hash, 151_000)
    held.save("held.parquet")
    streamed.save("f.parquet")
    assert Path("f.parquet").read_bytes() == Path("held.parquet").read_bytes()
    assert pq.read_metadata("f.parquet").num_row_groups == 3

    stored = lander.load("f.parquet")
    assert stored.table.equals(held.table) and stored.row(70_001) == held.row(70_001)
    assert pickle.loads(pickle.dumps(stored)).row(-1) == held.row(-1)
    assert np.array_equal(stored.rows_of(60, 10)["y"], held.arrays["y"][60_000:70_000])
    assert duckdb.sql("select count(*), max(body) from 'f.parquet'").fetchall() == [(151_000, 999)]
    # A copy whose row groups cut through frames is still the same flight.
    table = pq.read_table("f.parquet")
    table = table.replace_schema_metadata(pq.read_metadata("f.parquet").metadata)
    pq.write_table(table, "copy.parquet", row_group_size=40_123)
    assert np.array_equal(lander.load("copy.parquet").edges, np.arange(152) * 1000)


def test_a_divergence_and_damage_are_found_in_a_late_block():
    play(**LARGE | {"sim__max_time": 2.8}).save("f.parquet")
    pushed = lander.verify("f.parquet", overrides={"force": nudge(at=2.4)}).results[0]
    assert (pushed.status, pushed.first_divergence.frame) == ("drifted", 145)
    data = bytearray(Path("f.parquet").read_bytes())
    assert len(data) > 4_000_000  # so it is read in parts
    data[-100_000] ^= 1
    for damaged in (data, data[:-9]):
        with pytest.raises(lander.LanderError, match="is damaged"):
            lander.load(write("bad.parquet", bytes(damaged)))


def test_the_arrays_held_do_not_grow_with_the_length_of_a_flight():
    def peak(seconds):
        mission = scene(**LARGE | {"sim__max_time": seconds, "sim__substeps": 1})
        tracemalloc.start()
        lander.run(mission).save("f.parquet")
        assert lander.verify("f.parquet").passed
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(0.1)
    assert peak(12) < 1.2 * peak(4)


def test_export_plot_and_an_html_report_take_it(cli):
    flight = play(**SMALL, burst=[{"x": 40, "y": 55, "at": 0.5, "count": 2}], paddle={})
    flight.save("f.parquet")
    for name in ("f.csv", "f.jsonl"):
        assert cli("export", "f.parquet", "-o", name).status == 0
    rows = list(csv.DictReader(Path("f.csv").read_text().splitlines()))
    assert [float(row["y"]) for row in rows] == flight.arrays["y"].tolist()
    assert json.loads(Path("f.jsonl").read_text().splitlines()[-1]) == flight.row(-1)
    assert cli("plot", "f.parquet", "-o", "f.svg").status == 0
    assert "Kinetic energy" in Path("f.svg").read_text("utf-8")
    assert cli("verify", "f.parquet", "--set", "physics.gravity=2", "--html", "r.html").status == 1
    assert "<canvas" in Path("r.html").read_text("utf-8")


def test_a_scene_with_no_body_goes_through_every_command(cli):
    assert cli("run", write("m.toml", 'kind = "bodies"\nsim.max_time = 0.2')).status == 0
    for words in (
        ("verify",),
        ("check", "--set", "limits.max_overlap=1"),
        ("plot", "-o", "p.png"),
        ("render", "-o", "r.png", "--debug"),
    ):
        assert cli(words[0], "m.parquet", *words[1:]).status == 0


def test_another_program_cannot_fly_it(cli):
    assert "cannot fly a bodies mission" in cli("run", "paddle", "--engine", "true").err
