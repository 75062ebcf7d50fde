"""Epoch stamps, dates, packed digits, and clocks that start again."""

import pytest

from lander_cli import LanderError
from lander_cli.tables.clock import Clock, sorted_by_time
from tests.tables.sheets import sheet


def clock(cells, header="time", **options):
    rows = "".join(f'"{cell}",{n}\n' for n, cell in enumerate(cells.split("|")))
    return Clock(sheet(f"{header},fuel\n{rows}", **options), None)


# Each is a time, one second later, and three seconds later.
FORMS = [
    "2025.05.04-10.42.59:500|2025.05.04-10.43.00:500|2025.05.04-10.43.02:500",
    "1767000000|1767000001|1767000003",
    "1767000000.25|1767000001.25|1767000003.25",
    "1767000000250|1767000001250|1767000003250",
    "1767000000250000|1767000001250000|1767000003250000",
    "1767000000250000123|1767000001250000123|1767000003250000123",
    "23:59:58|23:59:59|00:00:01",
    "12:59:58|12:59:59|1:00:01",
    "11:59:58 PM|11:59:59 PM|12:00:01 AM",
    "11:59:58 a.m.|11:59:59 a.m.|12:00:01 p.m.",
    "59:58.5|59:59.5|00:01.5",
    "86398|86399|1",
    "604798|604799|1",
    "101558|101559|101601",
    "95958.50|95959.50|100001.50",
    "235958|235959|1",
    "20251231235958|20251231235959|20260101000001",
    "20250314091058250|20250314091059250|20250314091101250",
    "20250314_091058|20250314_091059|20250314_091101",
    "2025-12-31_23-59-58|2025-12-31_23-59-59|2026-01-01_00-00-01",
    "2025-03-14 09.10.58.25|2025-03-14 09.10.59.25|2025-03-14 09.11.01.25",
    "2025:12:31 23:59:58|2025:12:31 23:59:59|2026:01:01 00:00:01",
    "23:59:58:050|23:59:59:050|00:00:01:050",
    "690720201758,16|690720201759,16|690720201801,16",
    "03/14/2025 09:10:01|03/14/2025 09:10:02|03/14/2025 09:10:04",
    "3/14/25 11:59:58 PM|3/14/25 11:59:59 PM|3/15/25 12:00:01 AM",
    "31/01/2025 23:59:58|31/01/2025 23:59:59|01/02/2025 00:00:01",
    "03/04/2025 09:10:01|03/04/2025 09:10:02|03/04/2025 09:10:04",
    "03.04.2025 23:59:58,5|03.04.2025 23:59:59,5|04.04.2025 00:00:01,5",
    "2025/03/04 23:59:58|2025/03/04 23:59:59|2025/03/05 0:00:01",
    "2025-03-04 23:59:58 UTC|2025-03-04 23:59:59 UTC|2025-03-05 00:00:01 UTC",
    "28-Feb-2025 23:59:58|28-Feb-2025 23:59:59|01-Mar-2025 00:00:01",
    "15-Mar-24 23:59:58|15-Mar-24 23:59:59|16-Mar-24 00:00:01",
    "28/2/23 23:59:58|28/2/23 23:59:59|1/3/23 00:00:01",
    "Tues 05 Mar 2024 23:59:58|Tues 05 Mar 2024 23:59:59|Weds 06 Mar 2024 00:00:01",
    "March 3rd, 2025 at 1:00:01 pm|March 3rd, 2025 at 1:00:02 pm|March 3rd, 2025 at 1:00:04 pm",
    "Fri Mar 14 09:10:01 2025|Fri Mar 14 09:10:02 2025|Fri Mar 14 09:10:04 2025",
    "Sun, 30 Mar 2025 01:59:58 +0100|Sun, 30 Mar 2025 01:59:59 +0100|30 Mar 2025 03:00:01 +0200",
]


@pytest.mark.parametrize("cells", FORMS)
def test_intervals_and_single_times(cells):
    found = clock(cells)
    assert (found.seconds - found.seconds[0]).tolist() == [0, 1, 3]
    assert [found.moment(cell, "--start") for cell in cells.split("|")] == found.seconds.tolist()


@pytest.mark.parametrize(
    "header", ["timestamp", "ts", "datetime", "Time (UTC)", "time_unix", "epoch"]
)
def test_an_epoch_stamp_shows_its_unit_under_any_header(header):
    assert clock("1767000000250|1767000000750", header).seconds.tolist() == [0, 0.5]


@pytest.mark.parametrize(
    "cells", ["369801|369803|369905", "10000|10050|10100", "0|59|100", "0:00:00|13:00:00|22:00:00"]
)
def test_plain_times_stay_as_they_are(cells):
    found = clock(cells)
    assert not found.reader.notes and found.seconds[2] > found.seconds[1] > found.seconds[0]


def test_a_header_can_say_that_digits_are_packed():
    assert clock("959|1001", "Time (hhmmss)").seconds.tolist() == [599, 601]


@pytest.mark.parametrize(
    ("cells", "header"),
    [
        ("1200000000|1200020000", "time"),
        ("0|20|40", "ts"),
        ("5|6", "timestamp"),
        ("800000000000|800000000500", "time"),
    ],
)
def test_a_unit_in_doubt_is_asked_for(cells, header):
    with pytest.raises(LanderError, match=r"<scale t=0\.001>"):
        clock(cells, header)


def test_a_spreadsheets_days_are_not_taken_for_seconds():
    cells = "|".join(repr(45300.5 + seconds / 86400) for seconds in (0, 1, 3))
    with pytest.raises(LanderError, match="<scale t=86400>"):
        clock(cells)
    seconds = clock(cells, scale={"t": 86400}).seconds
    assert seconds - seconds[0] == pytest.approx([0, 1, 3], abs=1e-5)
    assert clock("45300.5|45300.501|45300.502").seconds[0] == 45300.5


def test_few_digits_after_a_third_colon_are_not_guessed():
    with pytest.raises(LanderError, match="line 3: t is '12:00:01:5'"):
        clock("12:00:00:500|12:00:01:5")


def test_day_and_month_are_asked_for_where_it_matters():
    cells = "03/04/2025 23:59:59|04/04/2025 00:00:01"
    with pytest.raises(LanderError, match=r"line 3: .*<date_order dmy> or <date_order mdy>"):
        clock(cells)
    assert clock(cells, date_order="dmy").seconds[1] == 2
    assert clock(cells, date_order="mdy").seconds[1] == 30 * 86400 + 2


def test_sorting_across_midnight():
    table = sheet("t,fuel\n00:00:01,4\n23:59:58,1\n00:00:00,3\n23:59:59,2\n")
    ordered = sorted_by_time(table, None)
    assert ordered.numbers("fuel").tolist() == [1, 2, 3, 4] and ordered.where(0).endswith("line 3")


def test_rows_are_advised_only_if_others_can_be_read():
    with pytest.raises(LanderError) as caught:
        clock("early|on time|late")
    assert "<rows" not in caught.value.remedy


def test_epoch_seconds_that_lie_far_apart_are_offered_as_seconds_first():
    with pytest.raises(LanderError) as caught:
        clock("1767000000|1767000120|1767000240", "timestamp")
    assert caught.value.answers[0] == {"scale": {"t": 1}}
