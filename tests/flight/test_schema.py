"""Flights list their own columns and events, and every command goes by that list."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image, ImageChops
from pytest import approx

import lander_cli as lander
from lander_cli.model.schema import Event
from tests.bad_input.forging import forge, opened
from tests.support import ROOT, fly, hold, write

LOG = "t,altitude,vy,Battery (V),note\n0,3,-1,28.5,a\n1,2,-1,,b\n2,1,-1,{},c\n3,0,-1,27.9,d\n"


def logged(name="log", volts=28.1, keep="Battery"):
    lander.import_flight(write(f"{name}.csv", LOG.format(volts)), keep=keep).save(f"{name}.parquet")
    return f"{name}.parquet"


def test_a_format_1_flight_gets_its_kinds_columns_and_its_contact():
    old, new = (lander.load(ROOT / f"tests/promises/format-{n}/lander.parquet") for n in (1, 2))
    assert (old.columns, old.events, old.hash) == (new.columns, new.events, new.hash)
    (contact,) = old.events
    assert (contact.name, contact.frame) == ("contact", len(old) - 1)
    assert (contact.t, contact.details["vy"]) == approx(((2 / 1.62) ** 0.5, -1.8), rel=1e-3)


def test_a_kept_column_is_shown_and_exported(cli):
    shown = cli("show", logged(), "--json").json
    kept = {"name": "Battery (V)", "role": "signal", "type": "float64"}
    assert shown["columns"][-1] == kept | {"unit": "", "wraps": False, "labels": []}
    assert [(event["name"], event["t"]) for event in shown["events"]] == [("contact", 3.0)]
    assert "Battery (V)" in cli("show", "log.parquet").out
    assert cli("show", "log.parquet", "--frame", 1, "--json").json["Battery (V)"] is None
    lander.export("log.parquet", "out.csv")
    rows = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert [row["Battery (V)"] for row in rows] == ["28.5", "", "28.1", "27.9"]


def test_keep_all_takes_the_numeric_columns_that_the_flight_lacks():
    signals = [c.name for c in lander.load(logged(keep="all")).columns if c.role == "signal"]
    assert signals == ["Battery (V)"]


@pytest.mark.parametrize("name", ["pos.z", "a,b", "=1+1", "Höhe <b>", "$x$", "frame"])
def test_any_header_can_be_kept(cli, name):
    write("log.csv", f't,altitude,"{name}"\n0,2,7\n1,1,8\n2,0,9\n')
    assert cli("import", "log.csv", "-o", "f.parquet", "--keep", name).status == 0
    column = lander.load("f.parquet").columns[-1]
    assert column.name == ("log_frame" if name == "frame" else name)
    assert lander.load("f.parquet").arrays[column.name].tolist() == [7, 8, 9]
    lander.export("f.parquet", "out.csv")
    header = next(csv.reader(Path("out.csv").read_text("utf-8").splitlines()))
    assert header[-1] == ("'=1+1" if name == "=1+1" else column.name)


@pytest.mark.parametrize("volts", [28.2, ""])
def test_diff_names_the_signal_in_which_one_cell_differs(cli, volts):
    result = cli("diff", logged(), logged("other", volts), "--json")
    found = result.json["results"][0]["first_divergence"]
    assert (result.status, found["column"], found["frame"]) == (1, "Battery (V)", 2)
    assert (found["expected"], found["actual"]) == (28.1, volts or None)


def test_diff_fails_on_a_column_that_the_second_flight_lacks():
    kept, plain = logged(), logged("plain", keep=None)
    assert lander.diff(kept, plain).results[0].first_divergence.column == "Battery (V)"
    assert lander.diff(kept, plain, ignore=["Battery (V)"]).passed
    assert "Battery (V)" in lander.diff(plain, kept).results[0].not_compared


def test_plot_and_render_show_a_signal(cli):
    for name, volts in ("a", 28.1), ("b", 11.0):
        flight = logged(name, volts)
        lander.render(flight, f"{name}.png", at=2, size=(640, 360), readout="Battery (V)")
    with Image.open("a.png") as a, Image.open("b.png") as b:
        assert ImageChops.difference(a, b).getbbox()[3] > 300  # in the instruments
    assert cli("plot", "a.parquet", "-o", "a.svg", "--column", "Battery (V)").status == 0
    assert "Battery (V)" in Path("a.svg").read_text("utf-8")
    for line in (("plot", "--column"), ("render", "--readout")):
        result = cli(line[0], "a.parquet", "-o", "c.png", line[1], "Batery (V)")
        assert (result.status, "Did you mean Battery (V)?" in result.err) == (2, True)


def test_a_replay_carries_signals_and_verify_says_that_it_skips_them():
    flight = fly(start__y=3, sim__rate=10, script=hold(throttle=0.01))
    flight.table.append_column("volts", pa.array(np.arange(len(flight)) * 0.5)).to_pandas().to_csv(
        "log.csv", index=False
    )
    imported = lander.import_flight("log.csv", mission=flight.mission, keep="volts")
    assert lander.replay(imported).arrays["volts"].tolist() == imported.arrays["volts"].tolist()
    fork = lander.replay(imported, at=0.5, pilot="auto").arrays["volts"]
    assert fork[:6].tolist() == [0, 0.5, 1, 1.5, 2, 2.5] and np.isnan(fork[6:]).all()
    (result,) = lander.verify(imported, atol=1e-9).results
    assert result.passed and any("volts" in note for note in result.notes)


def test_the_touchdown_is_the_first_contact_and_not_the_last_row(cli):
    flight = fly(start__y=3)
    details = {**flight.events[0].details, "vy": -7.0}
    early = Event(float(flight.arrays["t"][5]), 5, "contact", details)
    replace(flight, events=(early, *flight.events)).save("f.parquet")
    (judged,) = cli("check", "f.parquet", "--json").json["results"]
    assert (judged["touchdown"]["t"], judged["touchdown"]["vy"]) == (5 / 60, -7.0)
    assert (judged["outcome"], judged["reasons"]) == ("CRASHED", ["max_vertical_speed"])
    (compared,) = lander.diff(flight, "f.parquet").results
    assert (compared.status, compared.notes) == ("drifted", ("events: 1 contact -> 2 contact",))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda d: d["columns"].pop(2), "lists no column x"),
        (lambda d: d["columns"].append(d["columns"][2]), "no valid column 'x'"),
        (lambda d: d["columns"][2].update(role="control"), "no valid column 'x'"),
        (lambda d: d["columns"].append(d["columns"][2] | {"name": "z"}), "no column z"),
        (lambda d: d["events"][0].update(frame=10**6), "outside the flight"),
        (lambda d: d["events"][0].pop("name"), "no valid events.0.name"),
    ],
)
def test_a_schema_that_does_not_fit_is_damage(change, fault):
    fly(start__y=3).save("f.parquet")
    table, document = opened("f.parquet")
    change(document)
    with pytest.raises(lander.LanderError, match=fault):
        lander.load(forge("g.parquet", table, document))
