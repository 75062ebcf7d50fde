"""A message that tells of the touchdown is evidence, beside the rows."""

from pathlib import Path

import pytest
from pytest import approx

from tests.support import write
from tests.telemetry.logs import flown, imported, notes

T, HEIGHTS, SPEEDS = flown(18, (2, 0, -4), (4, -4, -1), (4, -1, -1))  # down at 10 s, at 1 m/s
FORMS = {"printout": ("", "t={} alt={} vy={}"), "table": ("t,alt,vy\n", "{},{},{}")}


def logged(end, form="printout", lift=0.0, top=""):
    header, line = FORMS[form]
    rows = map(line.format, T, (HEIGHTS + lift).round(6), SPEEDS)
    return write("log.txt", top + header + "\n".join([*rows, end, ""]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("end", "sink"),
    [
        ("TOUCHDOWN t=10.0 vy=-8.00", 8),
        ("[12:00:01] Landed at 3.25 m/s", 3.25),
        ("# impact speed: 305 cm/s", 3.05),
        ("Hit the ground. Horizontal speed: 9.00 Vertical speed: 2.60", 2.6),
        ("Hit the ground at 4.00 m/s", 4),
        ("Landed on target nose up at 4.00 m/s", 4),
        ("Touchdown!\nImpact speed was 4.00", 4),
        ("Landing velocity (km/h) = 18.0", 5),
    ],
)
def test_a_harder_report_counts(form, end, sink):
    flight, warned = imported(logged(end, form))
    assert (flight.outcome, flight.touchdown["vy"]) == ("CRASHED", approx(-sink, abs=0.02))
    assert flight.origin.uncertainty["vy"] == approx(sink - 1, abs=0.02)
    assert "harder than its rows show" in warned
    assert imported("log.txt", map={"state": "none"})[0].outcome == "LANDED"


@pytest.mark.parametrize(
    "end",
    [
        "Landed at 1.0 m/s",
        "Landed with speed 0.0",
        "Landed after 10.0 s with 45 kg left",
        "# max landing speed: 5 m/s",
        "# safe touchdown speed = 4",
        "Time to impact: 3 s at 9 m/s",
        "Impact acceleration 25 m/s^2",
        "Touchdown: horizontal speed 7 m/s",
    ],
)
def test_other_numbers_are_no_such_report(end):
    flight, warned = imported(logged(end))
    assert (flight.outcome, flight.touchdown["vy"], warned) == ("LANDED", approx(-1), "")


def test_a_report_is_of_its_own_episode():
    run = [f"t={t} alt={h} vy={v}" for t, h, v in zip(T, HEIGHTS, SPEEDS, strict=True)]
    path = write("log.txt", "\n".join([*run, "Landed at 1.0 m/s", *run, "Landed at 6.0 m/s", ""]))
    first, second = (imported(path, rows=rows)[0] for rows in ("1-102", "103-"))
    assert (first.outcome, second.outcome) == ("LANDED", "CRASHED")
    assert "6.0 m/s" in notes(second)


def test_a_report_counts_after_a_stated_touchdown():
    assert imported(logged("Landed at 6.0 m/s"), touchdown_at=9.5)[0].outcome == "CRASHED"


@pytest.mark.parametrize("form", FORMS)
def test_a_message_of_a_landing_on_higher_ground_is_a_question(form, result):
    assert result(logged("The Eagle has landed", form, lift=7)) == ("asks", ("LANDED", -1))


@pytest.mark.parametrize(
    ("end", "outcome"),
    [
        ("Landings: 3  Crashes: 1", "LANDED"),
        ("So far 2 crashes", "LANDED"),
        ("Summary crashed = False", "LANDED"),
        ("The lander crashes!", "CRASHED"),
        ("You crashed: 0.5 m from the pad", "CRASHED"),
    ],
)
def test_a_tally_of_crashes_reports_none(end, outcome):
    assert imported(logged(end, "table"))[0].outcome == outcome


def test_unitys_stack_lines_are_passed_over():
    stack = "\nUnityEngine.Debug:Log (object)\nShip:{} () (at Assets/Ship.cs:58)\n\n"
    rows = map("t={} alt={} vy={}".format, T, HEIGHTS, SPEEDS)
    text = "".join(row + stack.format("Update") for row in rows)
    path = write("log.txt", f"{text}Landed at 3.0 m/s{stack.format('OnCollisionEnter')}")
    assert imported(path)[0].touchdown["vy"] == approx(-3, abs=0.06)


@pytest.mark.parametrize("form", FORMS)
def test_a_last_message_needs_no_line_end(form):
    text = Path(logged("You crashed!", form)).read_text().rstrip()
    flight, warned = imported(write("log.txt", text))
    assert (flight.outcome, warned) == ("CRASHED", "")


def test_a_report_just_over_the_limit_is_no_pass():
    t, heights, speeds = flown(19.8, (10, -1.98, -1.98))
    rows = "".join(map("{},{},{}\n".format, t, heights, speeds))
    flight, _ = imported(write("log.csv", f"t,alt,vy\n{rows}Landed at 2.020 m/s\n"))
    assert not flight.checks[0].passed


def test_a_report_in_another_table_counts():
    engine = write("engine.csv", "t,throttle\n0,0.5\n10,0.5\n# impact speed: 6.00 m/s\n")
    flight, _ = imported([logged("", "table"), engine])
    assert flight.touchdown["vy"] == approx(-6, abs=0.01)
