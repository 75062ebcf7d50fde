"""Every limit is refused by name under a memory cap. bench_refusals.py times that."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from lander_cli.physics.bodies import grid
from tests.bad_input import oversize
from tests.bad_input.forging import forge, opened
from tests.bad_input.oversize import CASES, capped, run_capped
from tests.support import write

needs_cap = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")


@needs_cap
def test_the_cap_is_in_force():
    assert "MemoryError" in capped("-c", "bytearray(2 * 10**9)").stderr


@needs_cap
def test_every_reader_refuses_every_limit_by_name():
    oversize.prepare()
    # These take a second each to make, and the benchmark asserts the same of them.
    costly = ("flight metadata", "table cells", "table prefixes")
    cases = [case for case in CASES if case.name not in costly]
    for case in cases:
        case.make(case.file)
    # The readers share one way in, so a file of many megabytes meets only the first.
    asked = [
        (case, line)
        for case in cases
        for line in case.lines
        if Path(case.file).stat().st_size < 10**6 or line == case.lines[0]
    ]
    before = set(Path().iterdir())
    answers = run_capped([line for _, line in asked])
    wrong = [
        (line, status, said)
        for (case, line), (status, said) in zip(asked, answers, strict=True)
        if status != 2 or case.words not in said
    ]
    assert wrong == []
    assert set(Path().iterdir()) == before


@needs_cap
def test_ordinary_commands_work_under_the_cap():
    lines = [
        "run hop -o f.parquet",
        "verify f.parquet",
        "export f.parquet -o f.csv",
        "import f.csv -o i.parquet",
        "plot f.parquet -o f.png",
        "render f.parquet -o f.mp4 --duration 0.1 --outro 0",
        "sweep hop -n 2 --vary start.fuel=uniform(50,99) -o s.parquet",
    ]
    assert run_capped(lines) == [(0, "")] * len(lines)


def test_a_flight_too_large_to_open_is_not_written(monkeypatch, cli):
    monkeypatch.setattr("lander_cli.tables.footer.MAX_FOOTER_MEGABYTES", 0.001)
    result = cli("run", "hop", "-o", "f.parquet")
    assert (result.status, "of metadata" in result.err, [*Path().iterdir()]) == (2, True, [])


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": {"note": "DELTA_BYTE_ARRAY"}}]
)
def test_much_text_within_the_limit_is_read(options):
    rows = range(20_000)
    table = pa.table({"t": rows, "y": rows[::-1], "note": [f"remark {row:09}" for row in rows]})
    pq.write_table(table, "log.parquet", **options)
    assert lander.import_flight("log.parquet").arrays["y"][0] == 19_999


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(["fuel"]), "it has no column fuel"),
        (lambda t: t.append_column("x", t["x"]), "it has more than one column x"),
        (lambda t: t.set_column(2, "x", t["state"]), "column x is not float64"),
        (lambda t: t[1:], "it does not start at 0"),
        (lambda t: t.take([0, 2, 3]), "its frames do not count up from 0"),
        (lambda t: t.set_column(10, "throttle", t["y"]), "column throttle holds 2"),
        (lambda t: t.set_column(12, "state", [["UP"] * len(t)]), "column state holds other than"),
    ],
)
def test_valid_digests_do_not_make_a_flight(cli, change, message):
    oversize.prepare()
    table, document = opened("lander.parquet")
    assert cli("verify", forge("f.parquet", table, document)).status == 0
    result = cli("show", forge("f.parquet", change(table), document))
    assert (result.status, f"f.parquet: is damaged ({message}" in result.err) == (2, True)


def test_an_import_that_could_not_be_opened_is_not_written(cli):
    write("log.csv", "t,x,y\n0,0,0\n1e-200,5,0\n2e-200,9,0\n"), write("r.toml", 'kind = "rover"')
    result = cli("import", "log.csv", "--mission", "r.toml", "-o", "f.parquet")
    assert (result.status, Path("f.parquet").exists()) == (2, False)


def test_a_pile_of_bodies_on_one_spot_is_not_searched_without_end(monkeypatch):
    monkeypatch.setattr(grid, "most_links", lambda bodies: 5 * bodies)
    with pytest.raises(lander.LanderError, match="over 250 pairs overlap"):
        grid.overlapping(np.zeros(50), np.zeros(50), np.ones(50))


@pytest.mark.parametrize("command", ["render", "plot"])
def test_a_flight_of_enormous_numbers_is_stored_but_not_drawn(cli, command):
    assert cli("run", write("m.toml", "start.vx = 1e300"), "-o", "f.parquet").status == 0
    assert "cannot be drawn, since its x" in cli(command, "f.parquet", "-o", "f.png").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep hop -n 2 --vary script.3.at=uniform(0,1)", "the mission gives no script"),
        ("sweep scripted -n 2 --vary script.9.at=uniform(0,1)", "has no entry 9"),
        ("run apollo11 --set terrain.points.2.1=4", "terrain.points.2.1: cannot take effect"),
        ("run explosion --set segment.0.x0=1", "the mission gives no segment"),
        ("run lrv --set waypoint=3", "Head each table [[waypoint]]"),
        ("run lrv --set waypoint.0.raduis=3", "Did you mean radius?"),
    ],
)
def test_a_change_to_an_array_that_cannot_be_made(cli, line, message):
    result = cli(*line.split())
    assert (result.status, message in result.err) == (2, True)
