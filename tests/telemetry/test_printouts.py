"""A program's printout gives the flight that the same numbers give as a table."""

from pathlib import Path

import numpy as np
import pytest

from lander_cli.errors import LanderError
from lander_cli.tables.reader import read_table
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, table

T, HEIGHTS, SPEEDS = flown(18, (2, 0, -4), (4, -4, -1), (4, -1, -1), (1, 0, 0))
LINE = "t={t:.2f} alt={h:.3f} vy={v:.3f}"


def printed(line, top="", end="", rows=slice(None)):
    values = list(zip(T, HEIGHTS, SPEEDS, strict=True))[rows]
    lines = (line.format(t=t, h=h, v=v, ms=t * 1e3, ft=h / 0.3048) for t, h, v in values)
    return write("log.txt", top + "".join(f"{each}\n" for each in lines) + end)


def cells(text):
    found = read_table(write("log.txt", text))
    return {name: found.column(i).to_pylist() for i, name in enumerate(found.headers)}


@pytest.mark.parametrize(
    "line",
    [
        LINE,
        "t={t:.2f},alt={h:.3f},vy={v:.3f}",
        "Time: {t:6.2f} s | Altitude: {h:8.3f} m | Vertical speed: {v:7.3f} m/s",
        "Time (ms):{ms:.0f}\tAltitude [ft]:{ft:.3f}\tvy:{v:.3f}",
        "t={ms:.0f}ms alt={ft:.3f}ft vy={v:.3f}m/s state=FLIGHT fuel=80%",
        "{{ t: {t:.2f}, alt: {h:.3f}, vy: {v:.3f} }}",
        "INFO:root:t={t:.2f} alt={h:.3f} vy={v:.3f}",
        "14:31:{t:06.3f} -> Altitude: {h:.3f} m, Temp: 21.5 *C, Climb: {v:.3f}",
        "[2026-03-01 14:31:{t:06.3f}] [info] alt = {h:.3f}; vy = {v:.3f}",
        "[{ms:6.0f} ms] alt={h:.3f} vy={v:.3f}",
        "t={t:.2f} pos=(0.00, {h:.3f}, 0.00) vel=Vector3(0.00, {v:.3f}, 0.00)",
        "t={t:.2f} pos: x=0 y={h:.3f} z=0 vel: x=0 y={v:.3f} z=0",
        "t: {t:.2f} Accel X: 0.1 Y: 30 Z: 9.8 Alt: {h:.3f} vy: {v:.3f}",
        "Time = {t:.2f} s\nPressure = 1013.2 hPa\nAltitude = {h:.3f} meters\nvy = {v:.3f}\n",
        "Altitude: {h:.3f}\nvy: {v:.3f}\nState: FLIGHT\nTime: {t:.2f}",
    ],
)
def test_each_way_to_print_gives_the_same_landing(line):
    top = "pygame 2.5.2 (SDL 2.28.2, Python 3.11.4)\ngravity=1.62 rate=10\n"
    flight, _ = imported(printed(line, top, "You landed!\nFinal vy=-1.0 score=80\n"))
    assert (flight.outcome, flight.duration) == ("LANDED", pytest.approx(10))
    assert flight.touchdown["vy"] == pytest.approx(-1, abs=0.002)
    assert flight.arrays["altitude"] == pytest.approx(HEIGHTS[:101], abs=0.001)
    assert flight.arrays["vy"][:100] == pytest.approx(SPEEDS[:100], abs=0.001)


def test_decimal_commas():
    commas = write("commas.txt", Path(printed(LINE)).read_text().replace(".", ","))
    assert imported(commas)[0].arrays["altitude"] == pytest.approx(HEIGHTS[:101], abs=0.001)


@pytest.mark.parametrize(
    "end",
    [
        "You crashed!",
        "Result: failed",
        "[12.5] [ERROR] Mission failed: off the pad",
        "CRASH at t=10.0, vy=-1",
        "t=11.1 alt=0 vy=0 CRASHED",
        "t=11.1 alt=0 CRASHED vy=0",
        "t=11.1 alt=0 vy=0 crashed=1",
        "t=11.1 alt=0 vy=0 status=dead",
    ],
)
def test_a_word_on_a_crash_counts_wherever_it_is_printed(end):
    flight, _ = imported(printed(LINE, end=end + "\n"))
    assert (flight.outcome, flight.reasons) == ("CRASHED", ("reported",))


def test_a_banner_about_crashes_and_a_false_flag_are_no_crash():
    top, end = "Crash test 3. Press R if you crash.\n", "t=11.1 alt=0 vy=0 crashed=0\n"
    assert imported(printed(LINE, top, end))[0].outcome == "LANDED"


def test_a_capture_that_begins_amid_a_moments_lines():
    path = printed("t: {t:.2f}\nalt: {h:.3f}\nvy: {v:.3f}\n-----", top="vy: 0.2\n-----\n")
    flight, _ = imported(path)
    assert flight.arrays["vy"][:100] == pytest.approx(SPEEDS[:100], abs=0.001)


def test_a_message_amid_a_moments_lines_does_not_part_them():
    text = "t: 0\nalt: 9\nt: 1\nchute out\nalt: 8\nt: 2\nalt: 7\n"
    assert cells(text) == {
        "t": ["0", "1", "", "2"],
        "alt": ["9", "8", "", "7"],
        "event": ["", "", "chute out", ""],
    }


def test_a_bare_number_before_the_names_is_offered_and_not_taken_for_seconds():
    with pytest.raises(LanderError, match=r'\(1\) --map "t=line stamp" gives LANDED at 10 s'):
        imported(printed("[{t:.2f}] alt={h:.3f} vy={v:.3f}"))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("t=0 alt=9\nt=1 alt=8 t=2 alt=7\nt=3 alt=6\n", 2),
        ("t: 0\nalt: 9\nt: 1\nalt: 8\nalt: 7\nt: 3\nalt: 6\n", 5),
    ],
)
def test_a_torn_line_is_named(text, line):
    with pytest.raises(LanderError, match=f"line {line}: names '(t|alt)' twice"):
        cells(text)


def test_an_unknown_unit_is_not_dropped():
    with pytest.raises(LanderError, match="yd"):
        imported(printed("t={t:.2f} alt={h:.3f} yd"))


def test_a_table_with_names_in_its_cells_is_still_a_table():
    places = np.array([f"X=0 Y=0 Z={each * 100:.1f}" for each in HEIGHTS])
    flight, _ = imported(table(location=places, t=T), scale={"y": 0.01, "x": 0.01})
    assert "y from 'location.z'" in notes(flight)


def test_a_message_takes_no_time_at_a_steady_rate():
    text = "alt=9 vy=-1\nalt=8 vy=-1\nchute out\nalt=7 vy=-1\nalt=6 vy=-1\nThe end\n"
    assert imported(write("log.txt", text), rate=1)[0].arrays["t"].tolist() == [0, 1, 2, 3]


def test_a_legend_above_a_printout_is_no_header():
    path = printed(LINE, top="t\tPos(x,y,z, m)\tAltitude(z, m)\n")
    assert imported(path)[0].outcome == "LANDED"
