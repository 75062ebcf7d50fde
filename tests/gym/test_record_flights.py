from pathlib import Path

import gymnasium
import numpy as np
import pytest

import lander_cli as lander
from lander_cli.gym import RecordFlights

OURS, THEIRS = "lander_cli.gym:LunarLander-v0", "LunarLander-v3"
pytest.importorskip("Box2D")
from gymnasium.envs.box2d.lunar_lander import heuristic  # noqa: E402

POLICIES = {
    "LANDED": heuristic,
    "CRASHED": lambda env, seen: 0,
    "OUT_OF_BOUNDS": lambda env, seen: 3 if seen[4] + 0.6 + seen[5] > 0.1 else 2,
    "TIMEOUT": lambda env, seen: heuristic(env, seen - [0, 1, 0, 0, 0, 0, 0, 0]),
}


@pytest.mark.parametrize("outcome", POLICIES)
@pytest.mark.parametrize("name", [THEIRS, OURS])
def test_a_flight_has_the_episodes_verdict_actions_rewards_and_path(name, outcome):
    env = RecordFlights(gymnasium.make(name, 400), "episodes")
    steps, actions = [env.reset(seed=1)], []
    while not any(steps[-1][2:4]):
        actions.append(POLICIES[outcome](env, steps[-1][0]))
        steps.append(env.step(actions[-1]))
    assert env.paths == [Path("episodes/episode-000001.parquet").absolute()]
    flight, seen = lander.load(env.paths[0]), np.array([step[0] for step in steps])
    rows = flight.arrays
    assert flight.outcome == outcome
    assert (steps[-1][1] == 100, steps[-1][3]) == (outcome == "LANDED", outcome == "TIMEOUT")
    assert rows["action"][:-1].tolist() == actions
    assert rows["reward"][:-1].tolist() == [step[1] for step in steps[1:]]
    assert rows["throttle"][:-1].tolist() == [action == 2 for action in actions]
    below = 0.0888 * np.cos(seen[:, 4])  # Gymnasium's y is that of a point under the centre
    assert rows["y"] - below == pytest.approx(seen[:, 1] * 20 / 3 + 10 / 3 + 0.6, abs=1e-5)
    assert (rows["touching"].astype(int) & 2 > 0).tolist() == seen[:, 6].tolist()
    if outcome == "LANDED":
        assert abs(rows["altitude"][-1]) < 0.01
        assert flight.touchdown["vy"] < -0.1
    if name == OURS:
        assert lander.verify(env.paths[0]).counts["identical"] == 1
    else:
        corners = [polygon[1] for polygon in env.unwrapped.sky_polys]
        assert list(flight.mission.terrain.points[1:]) == corners
        with pytest.raises(lander.LanderError, match="Gymnasium's own physics"):
            lander.replay(flight)


def test_episodes_that_are_broken_off_are_kept_and_no_file_is_replaced():
    for _ in range(2):
        env = RecordFlights(gymnasium.make(THEIRS, continuous=True), ".")
        for _ in range(2):
            env.reset()
            env.step(np.array([0.5, -0.75], np.float32))
        env.close()
        env.reset(), env.step(np.zeros(2)), env.reset()  # which it no longer records
    flights = [lander.load(path) for path in sorted(Path().glob("*.parquet"))]
    assert [(f.name[-1], f.outcome, len(f)) for f in flights] == [(k, "STOPPED", 2) for k in "1234"]
    row = flights[-1].row(0)
    assert [row[k] for k in ("action0", "action1", "throttle", "turn")] == [0.5, -0.75, 0.75, -0.75]


def test_what_it_cannot_record_is_refused():
    with pytest.raises(lander.LanderError, match="cannot record a CartPoleEnv"):
        RecordFlights(gymnasium.make("CartPole-v1"), ".")


@pytest.mark.parametrize("name", [THEIRS, OURS])
def test_wrappers_that_skip_frames_or_change_actions_and_rewards_change_no_flight(name):
    wrappers = gymnasium.wrappers
    inner = wrappers.RescaleAction(gymnasium.make(name, 12, continuous=True), 0, 1)
    env = RecordFlights(wrappers.ClipReward(wrappers.MaxAndSkipObservation(inner, 4), 0, 0), ".")
    plain = RecordFlights(gymnasium.make(name, 12, continuous=True), ".")
    for each, action, steps in ((env, [0.75, 0.0], 3), (plain, [0.5, -1.0], 12)):
        each.reset(seed=0)
        for _ in range(steps):
            each.step(np.array(action, np.float32))
    wrapped, expected = (lander.load(each.paths[0]) for each in (env, plain))
    assert (wrapped.outcome, len(wrapped), wrapped.hash) == ("TIMEOUT", 13, expected.hash)
    assert [each.name for each in plain.spec.additional_wrappers] == ["RecordFlights"]


def test_episodes_that_differ_only_in_their_signals_are_not_said_to_be_judged_otherwise():
    paths = []
    for action in (2, np.array([1, 0], np.float32)):
        env = RecordFlights(gymnasium.make(THEIRS, 5, continuous=np.ndim(action) > 0), ".")
        env.reset(seed=0)
        for _ in range(5):
            env.step(action)
        paths += env.paths
    (cause,) = lander.diff(*paths).causes
    assert "other signals" in cause.detail
