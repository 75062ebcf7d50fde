"""`sweep --cases`."""

import re
import shlex
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.errors import LanderError
from lander_cli.sweeps import case_table
from lander_cli.sweeps.blocks import Variant
from tests.support import write

# The feet are 1.5 m below the centre, so these rows fall 1, 0.5 and 2 m.
DROP = "terrain.points = [[-100, 0], [100, 0]]\nstart.x = 0\nsim.max_time = 3\nsim.rate = 20\n"
DROP += 'sim.integrator = "trapezoid"\n'
ROWS = {"start.y": [2.5, 2.0, 3.5], "physics.gravity": [1.62, 1.0, 2.0]}
CSV = "start.y,physics.gravity\n2.5,1.62\n2,1\n3.5,2\n"
VARY = {"start.vy": "uniform(-0.5,0)"}


@pytest.fixture(autouse=True)
def files():
    write("drop.toml", DROP), write("cases.csv", CSV)


def test_every_row_flies_the_same_draws_at_the_speed_of_a_free_fall():
    found = lander.sweep("drop.toml", 4, cases="cases.csv", vary=VARY)
    table = {name: np.reshape(cells, (4, 3)) for name, cells in found.table.to_pydict().items()}
    draws = np.array(lander.sweep("drop.toml", 4, vary=VARY).table["start.vy"])[:, None]
    assert (table["start.vy"] == draws).all()
    assert (table["row"] == [0, 1, 2]).all() and (table["draw"].T == [0, 1, 2, 3]).all()
    assert table["touchdown_vy"] == approx(-np.sqrt(draws**2 + [2 * 1.62, 1.0, 8.0]), abs=1e-3)
    assert (found.worst[0].row, found.worst[0].draw) == (2, draws.argmin())
    alone = lander.sweep_case("drop.toml", 7, cases=ROWS, vary=VARY)
    assert alone.touchdown["vy"] == table["touchdown_vy"][2, 1]


def test_any_table_gives_the_same_sweep():
    pd.DataFrame(ROWS).to_csv("indexed.csv")
    feet = write("feet.csv", "Gains\n\nStart Y (cm);physics.gravity\n250;1,62\n200;1\n350;2\n")
    arrays = {key: np.array(values) for key, values in ROWS.items()}
    tables = "cases.csv", "indexed.csv", feet, arrays, pd.DataFrame(ROWS), pa.table(ROWS)
    assert len({lander.sweep("drop.toml", cases=table).hash for table in tables}) == 1


def test_workers_and_vector_lanes_give_the_same_rows(monkeypatch):
    heights, piloted = np.linspace(2, 3, 40), {"pilot": "auto"}
    slow = {"start.y": heights, "sim.substeps": np.arange(40) % 3 + 1}  # each is built anew
    assert len({lander.sweep("drop.toml", cases=slow, jobs=jobs).hash for jobs in (1, 2)}) == 1
    each = lander.sweep("drop.toml", vary={"start.y": heights}, overrides=piloted).table
    monkeypatch.delattr(Variant, "singly")
    table = lander.sweep("drop.toml", cases={"start.y": heights}, overrides=piloted).table
    assert table.drop_columns(["row", "draw"]).equals(each)


def test_rows_on_one_draw_are_one_trial(cli):
    rows = {"start.y": [2.0] * 20}
    found = lander.sweep("drop.toml", 5, cases=rows, vary=VARY, min_success=0.9, output="s.parquet")
    assert found.interval == approx((5 / (5 + 1.96**2), 1), abs=1e-4)
    assert (found.success_rate, found.passed, cli("check", "s.parquet").status) == (1, False, 1)


def test_a_blind_pilot_is_shown_its_gains_but_not_the_rest():
    seen = []

    def pilot(mission):
        seen.append((mission.params["Kp"], mission.physics.gravity))
        return lambda state: {"throttle": 0}

    rows = {"params.Kp": [3, 4], "physics.gravity": [1, 2]}
    lander.sweep("drop.toml", cases=rows, pilot=pilot, blind=True)
    assert set(seen) == {(3, 1.62), (4, 1.62)}


def test_the_command_its_case_its_chart_and_its_film(cli):
    options = "--cases", "cases.csv", "--vary", "start.vy=uniform(-0.5,0)", "-n", 2
    found = cli("sweep", "drop.toml", *options, "--plot", "p.png", "--video", "v.mp4", "--json")
    worst = found.json["worst"][0]
    assert (found.json["cases"], found.json["rows"], worst["row"]) == (6, 3, 2)
    assert cli(*shlex.split(worst["command"])[1:]).status == 0
    assert lander.load(f"case-{worst['case']}.parquet").mission.start.y == 3.5
    with av.open("v.mp4") as video:
        assert video.streams.video[0].frames > 10
    assert cli("sweep", "drop.toml", "--cases", 2, "--json").json["cases"] == 2


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("start.y,physics.gravty\n2,1\n", (), "line 1: column 2, .* Did you mean physics.gravity"),
        ("start.y,start.x\n2,1\n3,\n", (), "t.csv, line 3: start.x is empty"),
        ("start.y\n2\nhigh\n3\n", (), "t.csv, line 3: start.y is .high.*plain numbers"),
        ("start.y,Start_Y\n2,1\n", (), "columns 1 and 2 are both start.y"),
        ("physics.gravity (ft/s2)\n2\n", (), "not a known unit.*units of the mission"),
        ("2,1\n3,1\n", (), "has no header"),
        ("pilot\n1\n", (), "t.csv: pilot: cannot be"),
        ("params.unread\n1\n", (), "t.csv: params.*cannot take effect"),
        ("start.y\n2\n3\n4\n5\n", (), "over the limit of 3 cases"),
        (CSV, ("-n", 3), "no --vary draws anything"),
        (CSV, ("--case", 3), "are cases 0 to 2"),
        (CSV, ("--set", "start.y=3"), "--cases sets it"),
        (CSV, ("--vary", "start.y=each(1,2)"), "also a column of t.csv"),
        (CSV, ("--vary", "start.x=normal(0,1)"), "number of draws for each row"),
    ],
)
def test_a_bad_table_is_refused(cli, monkeypatch, text, options, said):
    monkeypatch.setattr(case_table, "MAX_ROWS", 3)
    result = cli("sweep", "drop.toml", "--cases", write("t.csv", text), *options)
    assert result.status == 2 and re.search(said, " ".join(result.err.split()))


def test_a_row_that_cannot_fly_is_named_and_the_table_is_never_replaced():
    found = lander.sweep("drop.toml", cases=write("t.csv", "physics.gravity\n1\n\n-1\n"))
    assert found.invalid_cases[0].error.startswith("t.csv, line 4: physics.gravity: cannot be -1")
    pd.DataFrame(ROWS).to_parquet("t.parquet")
    with pytest.raises(LanderError, match="input"):
        lander.sweep("drop.toml", cases="t.parquet", output="t.parquet")


def test_a_stored_sweep_follows_its_table(cli):
    def status(**options):
        return lander.verify("r", **options).results[0].status

    lander.sweep("drop.toml", 2, cases="cases.csv", vary=VARY, output="r/s.parquet")
    lander.sweep("drop.toml", cases=ROWS, output="frame.parquet")
    write("cases.csv", "physics.gravity;start.y\r\n1,62;2,5\r\n1;2\r\n2;3,5\r\n")
    assert (status(), lander.verify("frame.parquet").passed) == ("identical", True)
    assert status(overrides={"start.y": 3}) == "unchecked"
    write("cases.csv", "start.y\n2\n2.1\n")
    assert status() == "stale" and "cases.csv now has other cases" in cli("verify", "r").out
    # The first row, which is no longer in the table, lands at 1.8 m/s or more.
    assert not lander.accept("r", overrides={"limits.max_vertical_speed": 1.7}).passed
    assert lander.accept("r").results[0].action == "rewritten"
    assert pd.read_parquet("r/s.parquet")["start.y"].tolist() == [2, 2.1, 2, 2.1]
    assert status() == "identical"
    Path("cases.csv").unlink()
    assert (status(), status(ignore=["cases"])) == ("unchecked", "identical")
