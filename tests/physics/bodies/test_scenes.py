"""Fills, bursts, the paddle game, verdicts, and missions that cannot be built."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.physics.bodies.simulation import BodiesSimulation
from tests.physics.bodies.scenes import by_frame, play, scene
from tests.support import write

BRIEF = {"sim__max_time": 0.1}
BALL = {"x": 40, "y": 30}


def gaps(rows):
    x, y, radius = rows["x"], rows["y"], rows["radius"]
    return np.hypot(x - x[:, None], y - y[:, None]) - radius - radius[:, None] + 99 * np.eye(len(x))


def test_interpreted_and_compiled_code_give_the_same_bits(monkeypatch):
    mission = scene(
        physics={"gravity": 30, "damping": 0.1},
        sim={"max_time": 1, "integrator": "trapezoid"},
        world={"width": 12, "height": 12},
        terrain={"width": 12, "roughness": 2, "pad_width": 1},
        segment=[{"x0": 0, "y0": 6, "x1": 3, "y1": 5}],
        body=[{"x": 9, "y": 11, "spin": 500}] * 2,
        fill=[{"count": 12, "radius": [0.02, 1], "speed": [0, 40], "region": [0, 6, 12, 10]}],
        burst=[{"x": 6, "y": 3, "at": 0.2, "count": 9, "lifetime": 0.3}],
        force=[{"x": 6, "y": 3, "radius": 4, "fx": 3, "outward": 5}],
        paddle={"y": 4, "end_on_miss": False},
        pilot="auto",
    )
    compiled = lander.run(mission).hash
    monkeypatch.setenv("LANDER_JIT", "0")
    assert lander.run(mission).hash == compiled


def test_a_fill_keeps_within_its_region_and_ranges_and_follows_the_seed():
    fill = [{"count": 333, "radius": [0.1, 0.6], "speed": [2, 3], "region": [10, 20, 50, 35]}]
    rows = play(**BRIEF, fill=fill).rows_of(0)
    x, y, radius = rows["x"], rows["y"], rows["radius"]
    assert rows["body"].tolist() == list(range(333)) and gaps(rows).min() >= 0
    assert np.min([x - 10, 50 - x, y - 20, 35 - y] - radius) >= 0
    assert (radius.min(), radius.max()) == approx((0.1, 0.6), abs=0.02)
    assert np.hypot(rows["vx"], rows["vy"]) == approx(2.5, abs=0.5)
    assert not np.array_equal(play(**BRIEF, fill=fill, seed=1).rows_of(0)["x"], x)


def test_without_jitter_a_fill_is_a_square_grid():
    fill = [{"count": 8, "region": [0, 0, 5, 2.5], "jitter": 0}]
    rows = play(**BRIEF, fill=fill).rows_of(0)
    assert rows["x"].tolist() == [0.625, 1.875, 3.125, 4.375] * 2
    assert rows["y"].tolist() == [0.625] * 4 + [1.875] * 4


def test_the_explosion_starts_clear_of_itself_and_flies_outwards():
    rows = lander.run("explosion").rows_of(0)
    speed, away = np.hypot(rows["vx"], rows["vy"]), np.hypot(rows["x"] - 400, rows["y"] - 300)
    assert (len(speed), set(rows["radius"]), gaps(rows).min() > 0) == (100, {2}, True)
    assert 200 <= speed.min() < 220 and 480 < speed.max() <= 500
    assert rows["vx"] / speed == approx((rows["x"] - 400) / away)


def test_bursts_come_and_go_in_the_same_slots_under_new_numbers():
    bursts = [{**BALL, "at": 0.5 + k, "count": 20, "lifetime": 0.5} for k in range(3)]
    mission = scene(burst=bursts[::-1], sim__max_time=3)
    flight = lander.run(mission)
    for frame, first in ((30, 0), (59, 0), (90, 20), (179, 40)):
        assert flight.rows_of(frame)["body"].tolist() == list(range(first, first + 20))
    assert [flight.rows_of(frame)["body"].tolist() for frame in (0, 29, 60, 180)] == [[-1]] * 4
    assert len(BodiesSimulation(mission)._world._numbers) < 2 * 20


def test_a_burst_after_the_end_is_a_warning(cli):
    result = cli("run", "explosion", "--set", "burst.0.at=4")
    assert result.status == 0 and "burst 1 (at = 4) comes after sim.max_time" in result.err


def test_a_heap_does_not_notice_when_bodies_in_earlier_slots_expire():
    shelf = {"x0": 0, "y0": 50, "x1": 2.5, "y1": 50}
    heap = {"x": 1.2, "y": 20, "count": 12, "radius": 0.5, "speed": 0}
    keys = {"physics": {"gravity": 20, "restitution": 0}, "world__width": 2.5, "segment": [shelf]}
    above = {"x": 1, "y": 55, "count": 3, "speed": 0}
    kept, gone = (
        play(**keys, burst=[above | life, heap]).rows_of(482) for life in ({}, {"lifetime": 8})
    )
    assert gone["body"].tolist() == kept["body"][3:].tolist()
    assert gone["y"] == approx(kept["y"][3:], abs=1e-6)


def test_the_paddle_counts_hits_and_a_miss_ends_the_game():
    # The ball falls 20 m to the paddle in 2 s, and so comes back every 4 s.
    keys = {"physics__gravity": 10, "body": [{"x": 40, "y": 26.5}], "sim__max_time": 11}
    c = play(**keys, paddle={}).arrays
    assert c["t"][np.flatnonzero(np.diff(c["hits"])) + 1] == approx([2, 6, 10], abs=0.04)
    dodge = [{"when": "hits > 0 and y > 20", "move": -1}]
    missed = play(**keys, paddle={}, script=dodge)
    assert (missed.outcome, missed.passed, missed.checks[0].value) == ("MISSED", False, 1)
    assert missed.duration == approx(6.03, abs=0.04)
    on = play(**keys, paddle={"end_on_miss": False}, script=dodge, limits__min_hits=2)
    assert (on.outcome, on.reasons, on.arrays["misses"][-1] > 0) == ("FAILED", ("min_hits",), True)


def test_the_built_in_game_is_lost_untouched_and_won_by_a_pilot_that_follows_the_ball():
    def follower(mission):
        return lambda s: {"move": max(-1, min(1, (s.bodies.x[0] - s.paddle_x) / 10))}

    assert lander.run("paddle", overrides={"pilot": False}).outcome == "MISSED"
    assert lander.run("paddle", pilot=follower).outcome == "COMPLETED"


def test_the_paddle_takes_a_key_log():
    log = "t,type,code\n0.5,keydown,ArrowLeft\n1,keyup,ArrowLeft\n1.5,keydown,KeyD\n1.75,blur,\n"
    flight = lander.run(scene(paddle={"speed": 8}, sim__max_time=2), inputs=write("k.csv", log))
    assert flight.arrays["paddle_x"][[30, 60, 90, 120]] == approx([40, 36, 36, 38])


def test_limits_judge_the_last_frame_and_check_can_change_them():
    bodies = [{**BALL, "vx": 3, "vy": 4, "radius": 2}, {**BALL, "x": 42, "vx": 3, "vy": 4}]
    flight = play(physics__gravity=0, sim__max_time=1 / 60, body=bodies)
    overlap = 2.5 - np.ptp(by_frame(flight)["x"][-1])
    for speed, share, reasons in (
        (5.01, overlap + 1e-6, ()),
        (4.99, overlap + 1e-6, ("max_rest_speed",)),
        (5.01, overlap - 1e-6, ("max_overlap",)),
    ):
        limits = {"limits": {"max_rest_speed": speed, "max_overlap": share}}
        result = lander.check(flight, overrides=limits).results[0]
        assert (result.outcome, result.reasons) == ("FAILED" if reasons else "COMPLETED", reasons)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[fill]]\ncount = 1000001", "line 3: fill.0.count: makes 1,000,001 bodies"),
        ("[[fill]]\n[[burst]]\nx = 1\ny = 1\ncount = 999901", "burst.0.count: makes 1,000,001"),
        ("[[fill]]\ncount = 4801", "holds at most 4,800 bodies"),
        ("[[fill]]\ncont = 4", "fill.0.cont: unknown key Did you mean count?"),
        ("[fill]\ncount = 4", "Head each table [[fill]]"),
        ("[[fill]]\nradius = [2, 1]", "runs backwards"),
        ("[[fill]]\nradius = 0", "cannot be 0"),
        ("[[fill]]\nregion = [0, 0, 81, 5]", "is not a part of the box"),
        ("[terrain]\n[[fill]]\nregion = [0, 0, 80, 50]", "reaches into the ground"),
        ("[terrain]\npoints = [[0, 0], [80, 61]]", "through the top of the box"),
        ("[terrain]\npoints = [[0, 9], [80, 9]]\n[[body]]\nx = 1\ny = 8", "8 is in the ground"),
        ("[terrain]\npoints = [[0, 9], [80, 9]]\n[[body]]\nx = 1\ny = 9", "rest at about 9.5"),
        ("[[body]]\nx = 81\ny = 1", "body.0.x: 81 is outside the box"),
        ("[[body]]\nx = 1", "body.0.y: is missing"),
        ("[[body]]\nx = 1\ny = 1\nvx = nan", "cannot be nan"),
        ("[[body]]\nx = 40\ny = 30\nradius = 31", "does not fit"),
        ("[[segment]]\nx0 = 1\ny0 = 1\nx1 = 1\ny1 = 1", "has no length"),
        ("[[force]]\nx = 1\ny = 1\nradius = 1\nat = 2\nuntil = 1", "is not after"),
        ("[[burst]]\nx = 1\ny = 1\nlifetime = 0.001", "is under one frame"),
        ("[paddle]\nx = 1", "through a wall"),
        ("pilot = 'auto'", "has no paddle to move"),
        ("physics.restitution = 1.1", "of at most 1"),
        ("[[burst]]\nx = 0\ny = 0\ncount = 90000\nradius = 5", "pairs are about to touch"),
    ],
)
def test_a_scene_that_cannot_be_built_is_refused_by_name(cli, text, message):
    result = cli("run", write("m.toml", f'kind = "bodies"\n{text}\n'))
    assert result.status == 2 and message in " ".join(result.err.split())


def test_a_force_that_comes_too_late_is_pointed_out():
    with pytest.warns(lander.LanderWarning, match="force 1 .at = 2. comes after sim.max_time"):
        play(force=[{"x": 1, "y": 1, "radius": 1, "at": 2}], sim__max_time=1)
