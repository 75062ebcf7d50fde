"""Which column is which, cut-off logs, and several tables in one import."""

import json
import random

import numpy as np
import openpyxl
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli import LanderError
from tests.support import write
from tests.telemetry.logs import imported, notes, table

T, DOWN, SEA = [0, 1, 2, 3], [9, 6, 3, 0], [609, 606, 603, 600]


@pytest.mark.parametrize(
    "columns",
    [
        {"ts": T, "z": DOWN},
        {"t": T, "pos_z (m)": DOWN, "vel_z": [-3] * 4, "x": [1] * 4},
        {"t": T, "x": T, "y": DOWN, "z": [5] * 4},
        {"t": T, "Altitude (m AGL)": DOWN, "climb rate": [-3] * 4},
        {"t": T, "filtered_altitude_AGL": DOWN},
        {"t": T, "altitude": SEA, "height": DOWN},
        {"t": T, "altitude": DOWN, "height": [3] * 4},
        {"t": T, "altitude": DOWN, "height": SEA},
        {"t": T, "alt_msl": SEA, "alt_agl": DOWN},
        {"t": T, "Altitude (m ASL)": SEA, "Altitude (m above ground)": DOWN},
        {"t": T, "Altitude": SEA, "Radar altitude [m]": DOWN},
        {"t": T, "alt": SEA, "relative_alt": DOWN},
        {"t": T, "altitude_above_seaLevel(m)": SEA, "height_above_takeoff(m)": DOWN},
        {"t": T, "gps_alt": SEA, "AGL": DOWN},
    ],
    ids=" ".join,
)
def test_the_height_above_the_ground_is_found(columns):
    flight = lander.import_flight(table(**columns))
    assert (flight.arrays["altitude"].tolist(), flight.touchdown["vy"]) == (DOWN, -3)


@pytest.mark.parametrize("header", ["Alt (ft AGL)", "Altitude (Ft-AGL)", "alt_agl_ft", "AGL (ft)"])
@pytest.mark.parametrize("scale", [{}, {"altitude": 0.3048}])
def test_a_unit_beside_its_datum(header, scale):
    if scale and header == "AGL (ft)":
        scale = {}
    flight = lander.import_flight(table(**{"t": T, header: DOWN}), scale=scale)
    assert flight.touchdown["vy"] == approx(-0.9144)


def test_an_altitude_above_the_sea_takes_the_ground_as_an_offset():
    path = table(t=T, altitude_msl=SEA)
    assert "--offset if the ground is elsewhere" in notes(lander.import_flight(path))
    assert lander.import_flight(path, offset={"altitude": -600}).touchdown["vy"] == -3


@pytest.mark.parametrize("options", [{}, {"map": {"y": "z"}}])
def test_the_speed_follows_the_axis_that_is_the_height(options):
    path = table(t=T, y=[4, 5, 6, 7], z=DOWN, vy=[1] * 4, vz=[-3] * 4)
    flight = lander.import_flight(path, **options)
    assert flight.touchdown["vy"] == -3 and "vy from 'vz'" in notes(flight)


def test_exact_duplicates_are_dropped_and_a_coarse_clock_is_named():
    flight = lander.import_flight(table(t=[0, 1, 1, 2], altitude=[6, 3, 3, 0]))
    assert len(flight) == 3 and "1 duplicate row left out" in notes(flight)
    with pytest.raises(LanderError, match=r"comes twice.*\n.*--map t=none --rate 3 gives"):
        lander.import_flight(table(t=[0, 0, 0, 1, 1, 1], altitude=[5, 4, 3, 2, 1, 0]))


ROWS = [(n / 2, 190.25 - 6.25 * n, -12.5) for n in range(8)]
CSV = "t,altitude,vy\n" + "".join(f"{t},{h},{v}\n" for t, h, v in ROWS)
RECORDS = [dict(zip(("t", "altitude", "vy"), row, strict=True)) for row in ROWS]
WHOLE = {
    "csv": CSV,
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.split()),
    "jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "array": json.dumps(RECORDS),
    "wrapped": json.dumps({"craft": {"size": [1, 2]}, "rows": RECORDS}, indent=1),
}


@pytest.mark.parametrize("form", WHOLE)
@pytest.mark.parametrize("tail", [b"", b"\0" * 50, b"\xff" * 50], ids=["kill", "nul", "flash"])
def test_a_log_that_is_cut_anywhere_is_read_up_to_the_cut(form, tail):
    text = WHOLE[form]
    for cut in range(text.rindex("3.5") + 1, text.rindex("-12.5") + 3, 2 if tail else 1):
        flight, warned = imported(write("log.txt", text[:cut].encode() + tail))
        rows = list(zip(*(flight.arrays[n].tolist() for n in ("t", "altitude", "vy")), strict=True))
        assert rows[:7] == ROWS[:7] and "cut off" in warned, text[:cut]
        assert rows[-1][1] == approx(ROWS[len(rows) - 1][1], abs=1), text[:cut]
        assert not rows[-1][2] > -12, text[:cut]


@pytest.mark.parametrize("last", ["4,0", "4,1", "4,0.5"])
def test_a_whole_last_line_needs_no_line_end(last):
    flight, warned = imported(write("log.csv", f"t,altitude\n0,8\n1,6\n2,4.5\n3,2.5\n{last}"))
    assert len(flight) == 5 and "cut off" not in warned


@pytest.mark.parametrize("seed", range(5))
def test_a_log_that_ends_in_what_the_disk_held_before(seed):
    flight, warned = imported(write("log.csv", CSV.encode() + random.Random(seed).randbytes(400)))
    assert flight.hash == lander.import_flight(write("log.csv", CSV)).hash and "cut off" in warned


@pytest.mark.parametrize("cut", [1, 2, 3])
def test_utf16_that_is_cut_inside_a_character(cut):
    flight, warned = imported(write("log.csv", f"{CSV}9.5".encode("utf-16")[:-cut]))
    assert len(flight) == len(ROWS) and "cut off" in warned


def test_a_height_that_is_cut_after_its_point_is_no_touchdown():
    flight, warned = imported(write("log.csv", "t,alt\n0,1.0\n1,0.95\n2,0.9\n3,0.85\n4,0."))
    assert (flight.outcome, len(flight)) == ("STOPPED", 4) and "cut off" in warned


def test_a_logger_that_starts_again_after_a_power_loss(cli):
    write("log.csv", CSV[:-7] + "\0" * 200 + CSV)
    result = cli("import", "log.csv", "-o", "f.parquet", "--split", "--json")
    assert [each["frames"] for each in result.json["flights"]] == [7, 8]
    assert "line 9: has NUL bytes" in result.err


def test_several_tables_are_joined_on_their_own_times(cli):
    table("height.csv", t=[100, 102, 104, 106, 108], altitude=[12, 8, 4, 0, 0])
    write("engine.txt", "99500;20\n101000;50\n104500;80\n")
    table("tank.csv", minutes=[1.5, 2], fuel=[60, 30])
    options = "--map 2:t=1 --scale engine:t=0.001 --map engine.txt:throttle=2 --scale throttle=0.01"
    result = cli(
        "import", "height.csv", "engine.txt", "tank.csv", "-o", "f.parquet", *options.split()
    )
    assert (result.status, result.err) == (0, "")
    arrays = {name: values.tolist() for name, values in lander.load("f.parquet").arrays.items()}
    assert arrays["t"] == [0, 1, 2, 4, 4.5, 6]
    assert (arrays["altitude"], arrays["vy"]) == ([12, 10, 8, 4, 3, 0], [-2] * 6)
    assert arrays["throttle"] == [0.2, 0.5, 0.5, 0.5, 0.8, 0.8]
    assert arrays["fuel"] == approx([50 - t for t in arrays["t"]])


def test_dated_tables_share_a_clock_and_a_speed_is_not_blended_with_its_rest():
    stamps = [f"2025-03-14T09:10:{second:04.1f}Z" for second in np.arange(0, 5, 0.5)]
    speed = table("vy.csv", time=stamps[::2], vy=[-8, -8, -8, 0, 0])
    height = table("h.csv", time=1741943400_000 + np.array([500, 1500, 2500]), altitude=[16, 8, 0])
    flight = lander.import_flight([speed, height])
    assert (flight.duration, flight.touchdown["vy"]) == (2, -8)


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ({"t": T, "height": DOWN}, {}, "has 'altitude', and so has.*--map 2:altitude=none"),
        ({"t": [50, 60], "fuel": [2, 1]}, {}, "shares no time.*--offset for 2:t"),
        ({"when": T, "fuel": T}, {}, "--map 2:t=when gives"),
        ({"t": T, "fuel": T}, {"map": {"c.csv:fuel": 2}}, "names no table"),
    ],
)
def test_tables_that_do_not_fit_together(other, options, message):
    with pytest.raises(LanderError, match=message):
        lander.import_flight([table(t=T, altitude=DOWN), table("b.csv", **other)], **options)


def workbook(header, cells, number_format):
    book = openpyxl.Workbook()
    book.active.append([header, "altitude", *(["t"] if header != "t" else [])])
    for row, cell in enumerate(cells):
        book.active.append([cell, DOWN[row], *([row] if header != "t" else [])])
        book.active.cell(row + 2, 1).number_format = number_format
    book.save("log.xlsx")
    return lander.import_flight("log.xlsx")


@pytest.mark.parametrize(
    ("number_format", "cell"),
    [('0%" on"', 0.4), ("0.0%_)", 0.4), ('0" % on"', 40), ("0_%", 40), ("0\\%", 40)],
)
def test_only_a_real_percent_sign_in_a_number_format_scales_the_cell(number_format, cell):
    assert workbook("throttle (%)", [cell] * 4, number_format).arrays["throttle"][0] == 0.4


def test_a_workbooks_times_run_past_midnight():
    flight = workbook("t", [(86_398.5 + second) / 86_400 for second in T], "hh:mm:ss.00")
    assert flight.arrays["t"] == approx(T)


def test_the_cells_of_a_printout_can_be_picked_by_number():
    path = write("log.txt", "".join(f"at: {t} up: {9 - t}\n" for t in range(10)))
    assert lander.import_flight(path, map={"t": 2, "altitude": 4}).touchdown["vy"] == -1
