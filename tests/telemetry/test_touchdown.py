"""Finding the touchdown among pad noise, spikes, bounces and joined episodes."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli import LanderError
from lander_cli.telemetry.importer import import_episodes
from tests.support import write
from tests.telemetry.logs import imported, notes, rocket, table


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "instrument",
    [{}, {"noise": 2}, {"noise": 0.003, "rate": 5}, {"rate": 100, "noise": 0.1, "wander": 0.7}],
    ids=str,
)
def test_noise_on_the_pad_and_at_rest_moves_no_touchdown(instrument, seed):
    t, altitude = rocket(seed=seed, **instrument)
    flight, _ = imported(table(t=t, altitude=altitude))
    assert (flight.duration, flight.touchdown["vy"]) == (approx(65, abs=0.3), approx(-8, rel=0.2))
    assert (flight.outcome, flight.passed) == ("CRASHED", False)
    assert flight.row(flight.index_at(3))["state"] == "READY"


@pytest.mark.parametrize("ground", [-30, -3, 0.6, 3, 30])
def test_ground_that_does_not_read_0_gives_no_soft_landing(ground):
    t, altitude = rocket(ground=ground)
    flight, _ = imported(table(t=t, altitude=altitude))
    assert (flight.duration, flight.touchdown["vy"]) == (approx(65, abs=0.5), approx(-8, rel=0.1))


@pytest.mark.parametrize(
    ("heights", "duration"),
    [
        ([0.02, -0.01, 0.05, 0, 30, 60, 45, 30, 15, 0], 9),
        ([0, 1, 0, 0, 1, 0, 30, 60, 45, 30, 15, 0], 11),
        ([60, 45, 30, 15, 0.03, 0.01, 0.02, -0.01], 4),
        ([60, 45, 30, 15, 0.03, 0.01, 0.02], 4),
    ],
)
def test_jitter_on_the_ground_of_a_short_log(heights, duration):
    flight, _ = imported(table(t=range(len(heights)), altitude=heights))
    assert (flight.duration, flight.touchdown["vy"]) == (duration, approx(-15))


@pytest.mark.parametrize("wrong", [[0], [-40], [900], [0] * 15, [900, -300], [-32768]], ids=str)
@pytest.mark.parametrize(("step", "noise"), [(0.1, 0), (0.1, 0.2), (1, 0)])
def test_a_bad_reading_is_no_contact(wrong, step, noise):
    t = np.arange(101) * step
    altitude = 300 - 3 * np.arange(101.0) + np.random.default_rng(1).normal(0, noise, 101)
    altitude[40 : 40 + len(wrong)], altitude[-1] = wrong, 0
    flight, warned = imported(table(t=t, altitude=altitude))
    assert flight.duration == approx(t[-1], abs=0.02)
    assert flight.touchdown["vy"] == approx(-3 / step, rel=0.02)
    assert flight.arrays["altitude"][40] == approx(180, abs=1) and "line 42" in warned


@pytest.mark.parametrize("end", [[0], [5000, -700], [-700], [0] * 30])
def test_a_sensor_that_dies_in_the_air_gives_no_touchdown(end):
    altitude = [*(500 - 0.4 * np.arange(40)), *end]
    path = table(t=np.arange(len(altitude)) / 20, altitude=altitude)
    flight, warned = imported(path)
    assert (flight.outcome, len(flight)) == ("STOPPED", 40) and "line 42" in warned
    assert imported(path, raw=True)[0].touchdown is not None


def test_a_sensor_that_starts_at_zero_gives_no_launch():
    flight, warned = imported(table(t=np.arange(8) / 10, altitude=[0, 0, 50, 49, 48, 47, 46, 45]))
    assert flight.arrays["vy"] == approx([-10] * 6) and "spike" in warned


def hops(*peaks, rest=10):
    """Ballistic hops at 10 rows a second under a gravity of 2, each landing at 2 √peak m/s."""
    parts = []
    for peak in peaks:
        t = np.arange(0, 2 * peak**0.5 - 1e-9, 0.1)
        parts += [np.zeros(rest), peak - (t - peak**0.5) ** 2]
    heights = np.round(np.concatenate([*parts, np.zeros(3)]), 9)
    return table(t=np.arange(len(heights)) / 10, altitude=heights)


def test_each_hop_is_listed_with_an_option_that_picks_it():
    flight, warned = imported(path := hops(2.25, 100, 9))
    assert flight.touchdown["vy"] == approx(-20) and "3 times, and the hardest" in warned
    others = [imported(path, rows=rows)[0] for rows in re.findall(r"--rows ([\d-]+)", warned)]
    assert [other.touchdown["vy"] for other in others] == approx([-3, -6])
    assert [each.touchdown["vy"] for each in import_episodes(path)] == approx([-3, -20, -6])


def test_bounces_are_a_note_and_no_episodes():
    path = hops(25, 4, 1, rest=0)
    assert "3 times, and the hardest" in notes(lander.import_flight(path))
    assert [each.touchdown["vy"] for each in import_episodes(path)] == approx([-10])


def test_a_bounce_between_two_rows_is_the_touchdown():
    heights = [10.4, 8.4, 6.4, 4.4, 2.4, 0.4, 0.8, 1.7, 2.2, 2.2, 1.9, 1.4, 0.8, 0.3, 0]
    flight = lander.import_flight(table(t=np.arange(15) / 10, altitude=heights))
    assert (flight.duration, flight.touchdown["vy"]) == approx((0.52, -20))


FALLS = [np.arange(12, -1, -3), np.arange(14, 3, -2), np.arange(13, -1, -1)]
JOINED = np.concatenate(FALLS)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({}, "--rate 10"),
        ({"t": np.arange(len(JOINED)) / 10}, ""),
        ({"t": np.concatenate([np.arange(len(fall)) / 10 for fall in FALLS])}, ""),
        ({"episode": np.repeat([7, 8, 9], [5, 6, 14])}, "--rate 10 --raw"),
    ],
)
def test_split_writes_one_flight_for_each_episode(cli, columns, options):
    table(**columns, altitude=JOINED)
    result = cli("import", "log.csv", "-o", "f.parquet", "--split", "--json", *options.split())
    assert [each["path"] for each in result.json["flights"]] == [f"f-{n}.parquet" for n in "123"]
    flights = [lander.load(f"f-{n}.parquet") for n in "123"]
    assert [each.arrays["altitude"].tolist() for each in flights] == [list(f) for f in FALLS]
    assert [each.arrays["vy"][-1] for each in flights] == approx([-30, -20, -10])
    assert not Path("f.parquet").exists()


def test_without_split_the_first_episode_is_taken_and_the_others_are_named():
    path = table(altitude=np.concatenate(FALLS[1:]))
    flight, warned = imported(path, rate=10)
    assert (flight.outcome, len(flight)) == ("STOPPED", 6)
    assert re.search("line 8: .*another episode.*--rows 8-, .*--split", warned)


def test_two_runs_are_never_told_to_sort(cli):
    write("log.csv", "t,altitude\n0,9\n1,6\n2,3\n3,0\n0.5,50\n1.5,40\n2.5,30\n")
    advice = cli("import", "log.csv", "-o", "f.parquet").err
    assert "--sort would mix them" in advice and "--split" in advice
    for option in re.findall(r"--rows [\d-]+", advice):
        assert cli("import", "log.csv", "-o", "f.parquet", *shlex.split(option)).status == 0
    assert "may have mixed" in imported("log.csv", sort=True)[1]


def test_split_takes_no_window():
    with pytest.raises(LanderError, match="takes the whole log"):
        import_episodes(hops(4, 4), start=1)


@pytest.mark.parametrize("seed", range(4))
def test_a_logged_speed_is_read_before_the_impact_however_noisy_the_altitude(seed):
    t, altitude = rocket(noise=1, seed=seed)
    vy = np.where(t < 15, 20 * np.pi * np.sin(np.pi * np.clip((t - 5) / 10, 0, 1)), -8.0 * (t < 65))
    vy += np.random.default_rng(seed).normal(0, 0.1, len(t))
    flight = lander.import_flight(table(t=t, altitude=altitude, vy=vy))
    assert flight.touchdown["vy"] == approx(-8, abs=0.4)
    assert lander.import_flight(table(t=t, altitude=altitude, vy=-vy)).hash == flight.hash


@pytest.mark.parametrize("rows", [3, 21])
def test_a_speed_that_is_smoothed_across_the_impact_gives_no_soft_landing(rows):
    t, altitude = rocket()
    vy = np.convolve(np.gradient(rocket(noise=0)[1], t), np.full(rows, 1 / rows), "same")
    path, limit = table(t=t, altitude=altitude, vy=vy), {"limits.max_vertical_speed": 7.5}
    flight, warned = imported(path, overrides=limit)
    assert flight.touchdown["vy"] == approx(-8, abs=0.1) and not flight.checks[0].passed
    assert flight.checks[0].passed is False or "not judged" in warned
    assert lander.import_flight(path, map={"vy": "none"}).touchdown["vy"] == approx(-8, abs=0.1)


def test_a_state_that_comes_late_does_not_soften_the_impact():
    path = table(t=range(7), altitude=[20, 10, 0, 0, 0, 0, 0], state=["flying"] * 6 + ["landed"])
    flight = lander.import_flight(path)
    assert (flight.outcome, flight.duration, flight.touchdown["vy"]) == ("CRASHED", 2, -10)
