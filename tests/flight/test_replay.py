import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lander_cli as lander
from tests.support import fly, hold, write


@pytest.mark.parametrize("name", ["apollo11", "mars", "scripted"])
def test_flying_an_export_gives_the_same_hash(name):
    flight = lander.run(name)
    lander.export(flight, "f.csv")
    assert lander.run(name, inputs="f.csv").hash == flight.hash


def test_json_lines_hold_every_row():
    flight = fly(start__y=2)
    lander.export(flight, "f.jsonl")
    rows = list(map(json.loads, Path("f.jsonl").read_text().splitlines()))
    assert rows == [flight.row(index) for index in range(len(flight))]


def test_the_last_row_repeats_the_controls_before_it():
    flight = lander.run("apollo11", overrides={"sim.max_time": 2})
    assert flight.row(-1)["throttle"] == flight.row(-2)["throttle"] > 0


def test_recorded_controls_keep_their_timing_at_another_rate():
    flight = fly(script=[{"at": 1, "throttle": 0.1}, {"at": 1.5, "throttle": 0}], sim__max_time=3)
    finer = lander.replay(flight, overrides={"sim.rate": 180})
    assert np.flatnonzero(finer.arrays["throttle"]).tolist() == list(range(180, 270))
    assert finer.origin.source == "table"


@pytest.mark.parametrize("setting", ["terrain.roughness=3", "seed=5"])
def test_stored_terrain_cannot_be_generated_anew(setting):
    with pytest.raises(lander.LanderError, match="cannot take effect"):
        lander.replay(lander.run("apollo11"), overrides=[setting])


def test_new_points_drop_the_old_pads():
    moved = lander.replay(fly(start__y=2), overrides={"terrain.points": [[-5, 0], [7, 0]]})
    assert moved.mission.pads == ((-5, 7),)


def test_a_fork_keeps_the_flight_up_to_then_and_flies_the_rest_differently():
    crash = fly(start__y=60, script=hold(turn=0.05))
    saved = lander.replay(crash, at=4, pilot="auto")
    assert (crash.outcome, saved.outcome) == ("CRASHED", "LANDED")
    assert saved.table[:240].equals(crash.table[:240])
    assert saved.row(240)["y"] == crash.row(240)["y"]
    assert saved.row(240)["turn"] != 0.05
    assert lander.replay(saved).hash == saved.hash


def test_a_forks_table_counts_time_from_the_start_of_the_flight():
    write("late.csv", "t,throttle\n1,0.5\n3,0.25\n")
    flight = fly(sim__rate=1, sim__max_time=5)
    fork = lander.replay(flight, at=2, inputs="late.csv")
    assert fork.arrays["throttle"].tolist() == [0, 0, 0.5, 0.25, 0.25, 0.25]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"at": 1}, "Add --inputs or --pilot"), ({"at": 99, "pilot": "auto"}, "outside")],
)
def test_a_fork_needs_a_moment_and_controls(options, message):
    with pytest.raises(lander.LanderError, match=message):
        lander.replay(fly(), **options)


def test_a_recording_that_was_broken_off_replays_to_that_frame():
    whole = fly(script=hold(throttle=0.05))
    part = {name: values[:100] for name, values in whole.arrays.items()}
    stopped = replace(
        whole, arrays=part, verdict=whole.kind.judge(whole.mission, part, ()), events=()
    )
    again = lander.replay(stopped)
    assert (stopped.outcome, again.outcome, again.hash) == ("STOPPED", "STOPPED", stopped.hash)


def test_a_fork_warns_if_its_first_part_is_not_the_flights():
    with pytest.warns(lander.LanderWarning, match="already differs at frame 1"):
        lander.replay(fly(), at=2, pilot="auto", overrides={"physics.gravity": 1.7})
