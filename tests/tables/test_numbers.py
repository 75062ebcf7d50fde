"""Cells as numbers and times, and the units that headers name."""

from math import pi

import pytest

from lander_cli import LanderError
from lander_cli.tables.clock import Clock
from tests.tables.sheets import sheet, values


def heights(*cells, **options):
    content = "t;altitude\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    return values(sheet(content, **options).numbers("altitude"))


@pytest.mark.parametrize(
    ("header", "name", "expected"),
    [
        ("Altitude [ft]", "altitude", 124.968),
        ("ALTITUDE IN FEET", "altitude", 124.968),
        ("altitude（km）", "altitude", 410_000),  # noqa: RUF001
        ("altitudeMi", "altitude", 659_831.04),
        ("vy_ft_per_s", "vy", 124.968),
        ("vy_ms", "vy", 410),
        ("Vy (mph)", "vy", 183.2864),
        ("vy km/h", "vy", 410 / 3.6),
        ("angle_rad", "angle", 410 * 180 / pi),
        ("Angle (°)", "angle", 410),
        ("fuel_lb", "fuel", 185.9728717),
        ("t/min", "t", 24_600),
        ("minutes", "t", 24_600),
    ],
)
def test_units_in_headers(header, name, expected):
    found = sheet(f"n,{header}\n0,410\n").numbers(name)
    assert found[0] == pytest.approx(expected, rel=1e-15)


def test_scale_follows_the_unit_and_offset_follows_the_scale():
    table = sheet("t,altitude_km\n0,2\n", scale={"altitude": -3}, offset={"altitude": 10})
    assert values(table.numbers("altitude")) == [-5990]


@pytest.mark.parametrize("unit", ["ft.", "Feet", "foot", "FT. AGL"])
def test_a_unit_may_be_spelt_out_or_end_in_a_full_stop(unit):
    assert sheet(f"t,altitude ({unit})\n0,10\n").numbers("altitude")[0] == pytest.approx(3.048)


def test_a_scale_that_repeats_the_headers_unit_is_refused():
    with pytest.raises(LanderError, match="twice"):
        sheet("t,altitude (ft)\n0,2\n", scale={"altitude": 0.3048}).numbers("altitude")


@pytest.mark.parametrize("header", ["altitude (cubits)", "altitude (ft/s)", "altitude_s"])
def test_an_unknown_unit_needs_a_scale(header):
    content, chosen = f"t,{header}\n0,2\n", {"altitude": 2}
    with pytest.raises(LanderError, match=r"not a known unit.*<scale altitude=FACTOR>"):
        sheet(content, map=chosen).numbers("altitude")
    assert sheet(content, map=chosen, scale={"altitude": 0.5}).numbers("altitude")[0] == 1


def test_columns_add_up_each_in_its_own_unit():
    table = sheet("t,alt_miles,alt_feet\n0,1,10\n", map={"altitude": "alt_miles+alt_feet"})
    assert table.numbers("altitude")[0] == pytest.approx(5290 * 0.3048)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["+00410", "-.5", "5.", "1E3"], [410, -0.5, 5, 1000]),
        (["−2,5", "１２"], [-2.5, 12]),  # noqa: RUF001
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234,567", "1.234.567"], [1234567, 1234567]),
        (["1.234,5", "1\u202f234,5", "1'234,5"], [1234.5] * 3),
        (["1.200,5", "1.450"], [1200.5, 1450]),
        (["1.234", "950"], [1.234, 950]),
        (["10 ft", "2km", "3"], [3.048, 2000, 3]),
    ],
)
def test_spellings(cells, expected):
    assert heights(*cells) == expected


@pytest.mark.parametrize(
    "cell",
    ["(5)", "5-", "1_000", "0x10", "1,23,4", "12 34", "1.2.3", "ca. 5", "5 kg", "5%", "-", "1e"],
)
def test_what_is_no_number(cell):
    with pytest.raises(LanderError, match=r"line 3: altitude is .*not a number"):
        heights("1", cell)


@pytest.mark.parametrize("cell", ["nan", "-inf", "Infinity", "1e999"])
def test_what_is_not_finite(cell):
    with pytest.raises(LanderError, match=r"line 3: .*not a finite number"):
        heights("1", cell)


def test_a_comma_that_may_part_thousands_needs_the_option():
    with pytest.raises(LanderError, match=r"line 3: .*'1,234'.*<decimal \.>.*<decimal ,>"):
        heights("900", "1,234")
    assert heights("900", "1,234", decimal=",") == [900, 1.234]
    assert heights("900", "1,234", decimal=".") == [900, 1234]


def test_a_point_is_in_doubt_beside_decimal_commas():
    content = "t;altitude\n0,5;12.500\n1,5;950\n"
    with pytest.raises(LanderError, match="thousands or a decimal"):
        sheet(content).numbers("altitude")
    assert values(sheet(content, decimal=",").numbers("altitude")) == [12500, 950]


def test_a_cell_that_contradicts_the_named_mark_is_refused():
    with pytest.raises(LanderError, match="with the decimal mark ,"):
        heights("0.5", decimal=",")


def test_marks_for_no_data_are_gaps_only_where_gaps_are_allowed():
    table = sheet("t,altitude\n0,-\n1,N/A\n2,nan\n3,4\n")
    assert values(table.numbers("altitude", gaps=True)) == [None, None, None, 4]


@pytest.mark.parametrize(
    ("header", "cell", "seconds"),
    [
        ("t", "102:45:39.9", 369_939.9),
        ("t", "-0:01.5", -1.5),
        ("t", "75:00", 4500),
        ("Time (hh:mm)", "1:30", 5400),
        ("Time (min)", "1:30", 90),
    ],
)
def test_clock_times(header, cell, seconds):
    assert Clock(sheet(f"{header},fuel\n{cell},1\n"), None).seconds[0] == seconds


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ("0:59", "0:60", "not a time"),
        ("0:59", "1:2:3:4", "not a time"),
        ("2024-02-28T00:00:00", "2024-02-30T00:00:00", "not a time"),
        ("2024-02-28T00:00:00Z", "2024-02-28T00:00:01", "first time has a zone"),
    ],
)
def test_bad_times(one, other, message):
    with pytest.raises(LanderError, match=f"line 3: .*{message}"):
        Clock(sheet(f"t,fuel\n{one},1\n{other},1\n"), None)
