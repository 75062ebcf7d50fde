"""Code written for Gymnasium's LunarLander or for Stable-Baselines3, and snapshots."""

import pickle
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import ClipReward

import lander_cli as lander
from lander_cli.gym import LunarLanderVectorEnv, sb3_vec_env

NAME = "lander_cli.gym:LunarLander-v0"
FALLING = {"overrides": {"start.y": 8, "start.vy": -14}}  # episodes of about 12 steps
KINDS = {
    "plain": (NAME, FALLING | {"enable_wind": True}),
    "varied": (NAME, FALLING | {"vary": {"faults.control_delay": "uniform(0,0.1)"}}),
    "any mission": (
        "lander_cli.gym:Lander-v0",
        {
            "max_time": 0.2,
            "overrides": {"terrain.spacing": 4, "faults.control_delay": 0.05},
            "vary": {"seed": "uniform(0,1e9)"},
        },
    ),
}


def fly(envs, steps, same=False):
    draw = np.random.default_rng(steps).integers
    actions = draw(4, size=(steps, 1 if same else envs.num_envs))
    return [envs.step(np.resize(each, envs.num_envs)) for each in actions]


def test_episodes_that_restart_in_the_compiled_step_are_those_of_single_environments():
    ours = gymnasium.make_vec(NAME, 3, max_episode_steps=14, **FALLING)
    singles = SyncVectorEnv([lambda: gymnasium.make(NAME, 14, **FALLING)] * 3)
    np.testing.assert_equal(ours.reset(seed=3), singles.reset(seed=3))
    np.testing.assert_equal(steps := fly(ours, 70), fly(singles, 70))
    assert min(sum(step[flag].sum() for step in steps) for flag in (2, 3)) >= 3
    assert ours.flight(2).hash == singles.envs[2].unwrapped.flight().hash


def test_gymnasiums_keywords_are_attributes_that_set_the_next_episode():
    env = gymnasium.make(NAME, gravity=-3.0, wind_power=7.0).unwrapped
    assert (env.gravity, env.enable_wind, env.wind_power, env.turbulence_power) == (
        -3,
        False,
        7,
        1.5,
    )
    env.reset(seed=0)
    env.gravity, env.enable_wind = -5.0, True
    missions = [env.flight().mission, env.reset() and env.flight().mission]
    assert [(m.physics.gravity, m.lunarlander.wind_power) for m in missions] == [(3, 0), (5, 7)]
    with pytest.raises(lander.LanderError, match="between -12 and 0"):
        env.gravity = 5


def test_the_attributes_follow_overrides_and_draws():
    calm = {"lunarlander.wind_power": 0, "lunarlander.turbulence_power": 0}
    env = gymnasium.make(NAME, enable_wind=True, overrides=calm).unwrapped
    env.gravity = -5.0
    assert (env.reset() and env.flight().mission.lunarlander.wind_power, env.wind_power) == (0, 0)
    env = gymnasium.make(NAME, vary={"physics.gravity": "uniform(3,4)"}).unwrapped
    assert (env.reset() and env.gravity) == -env.flight().mission.physics.gravity > -4
    with pytest.raises(lander.LanderError, match="vary draws"):
        env.gravity = -5.0


def test_each_lane_has_its_own_attributes():
    envs = gymnasium.make_vec(NAME, 3)
    envs.set_attr("gravity", [-1.0, -2.0, -4.0])
    envs.set_attr("note", "mine")
    assert (envs.get_attr("gravity"), envs.call("note")) == ((-1, -2, -4), ("mine",) * 3)
    before, after = envs.reset(seed=0)[0], envs.step([0, 0, 0])[0]
    assert (after - before)[:, 3] * 7.5 * 50 == pytest.approx([-1, -2, -4], abs=0.01)
    assert [len(flight) for flight in envs.call("flight")] == [2, 2, 2]
    with pytest.raises(lander.LanderError, match="on the batch"):
        envs.call("reset")


def test_make_vec_takes_wrappers_as_it_does_for_gymnasiums():
    envs = gymnasium.make_vec(NAME, 2, wrappers=[lambda env: ClipReward(env, 0.0, 0.0)])
    envs.reset(seed=0)
    assert envs.step([2, 2])[1].tolist() == [0, 0]
    envs = gymnasium.make_vec(NAME, 2, vector_kwargs={"autoreset_mode": "SameStep"})
    assert envs.autoreset_mode.value == "SameStep"
    assert type(gymnasium.make_vec(NAME, 2)) is LunarLanderVectorEnv


def test_a_step_after_the_end_gives_the_end_again():
    env = gymnasium.make(NAME, **FALLING)
    env.reset(seed=0)
    while not (last := env.step(0))[2]:
        pass
    np.testing.assert_equal(env.step(2), last)
    assert env.unwrapped.game_over


@pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 2)])
def test_assigning_np_random_decides_the_episodes_to_come(make):
    env, starts = make(NAME), []
    for seed in (5, 6, 5):
        env.np_random = np.random.default_rng(seed)
        starts.append([env.reset()[0].tolist() for _ in range(2)])
    assert starts[0] == starts[2] != starts[1]
    assert starts[0][0] != starts[0][1]


@pytest.mark.parametrize(
    ("continuous", "action"),
    [(False, 4), (False, -1), (False, 1.0), (True, [0, np.nan]), (True, [0])],
)
def test_a_bad_action_is_refused_and_changes_nothing(continuous, action):
    env, envs = (
        gymnasium.make(NAME, continuous=continuous),
        gymnasium.make_vec(NAME, 2, continuous=continuous),
    )
    for each, given in ((env.unwrapped, action), (envs, [np.zeros_like(action), action])):
        each.reset(seed=0)
        with pytest.raises(lander.LanderError, match="action space"):
            each.step(given)
    assert len(env.unwrapped.flight()) == len(envs.flight(0)) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_snapshot_goes_on_as_the_original_did_in_another_batch_too(kind):
    name, keywords = KINDS[kind]
    envs, other = (gymnasium.make_vec(name, 3, **keywords) for _ in range(2))
    envs.reset(seed=0)
    fly(envs, 15)
    envs.reset(options={"start.vx": 1.5, "reset_mask": np.arange(3) == 1})
    seen = fly(envs, 5)[-1][0]
    state, flights = pickle.dumps(envs.get_state()), [envs.flight(k).hash for k in range(3)]
    expected = fly(envs, 25)
    for each in (envs, other):
        np.testing.assert_equal(each.set_state(pickle.loads(state)), seen)
        assert [each.flight(k).hash for k in range(3)] == flights
        np.testing.assert_equal(fly(each, 25), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_one_state_is_copied_into_many_lanes_and_the_others_are_left(kind):
    name, keywords = KINDS[kind]
    env, envs = gymnasium.make(name, **keywords).unwrapped, gymnasium.make_vec(name, 4, **keywords)
    env.reset(seed=9)
    seen, before = [env.step(1) for _ in range(4)][-1][0], envs.reset(seed=0)[0]
    after = envs.set_state(env.get_state(), lanes=[0, 2, 3])
    np.testing.assert_equal(after, [seen, before[1], seen, seen])
    np.testing.assert_equal(envs.set_state(envs.get_state()[1], lanes=[]), after)
    for _ in range(5):
        np.testing.assert_equal(envs.step([2, 2, 2, 3])[0][[0, 2]], [env.step(2)[0]] * 2)
    assert envs.flight(2).hash == env.flight().hash != envs.flight(3).hash
    assert len(np.unique(envs.set_state(envs.get_state()[1]), axis=0)) == 1


def test_an_episode_that_outgrows_the_kept_controls_is_still_whole_in_a_flight_and_a_snapshot():
    envs, other = (gymnasium.make_vec(NAME, 2, gravity=-0.1) for _ in range(2))
    actions = np.random.default_rng(0).choice([0, 1, 3], (700, 2), p=[0.96, 0.02, 0.02])
    for steps in (actions[:100], actions[100:]):
        envs.reset(seed=0, options={"start.vx": 0, "start.vy": 0.5})
        for each in steps:
            envs.step(each)
    other.set_state(envs.get_state()[1])
    for flight in (envs.flight(1), other.flight(0)):
        assert flight.arrays["turn"][:-1].tolist() == [(a > 0) * (a - 2) for a in actions[100:, 1]]


def test_what_is_no_snapshot_of_these_lanes_is_refused():
    envs, other = gymnasium.make_vec(NAME, 3), gymnasium.make_vec(NAME, 3, **FALLING)
    envs.reset(seed=0), other.reset(seed=0)
    for state, lanes, message in [
        (other.get_state(), None, "same keywords"),
        (np.zeros((3, 8)), None, "no snapshot"),
        (envs.get_state()[:2], None, "2 states into 3 lanes"),
        (envs.get_state()[0], [3], "from 0 to 2"),
    ]:
        with pytest.raises(lander.LanderError, match=message):
            envs.set_state(state, lanes)


class VecEnv:
    """Stands in for the part of Stable-Baselines3's base class that is used, without PyTorch."""

    def __init__(self, num_envs, observation_space, action_space):
        self.num_envs, self.metadata = num_envs, {}
        self._reset_seeds(), self._reset_options()

    def _reset_seeds(self):
        self._seeds = [None] * self.num_envs

    def _reset_options(self):
        self._options = [{}] * self.num_envs

    def seed(self, seed):
        self._seeds = [seed + lane for lane in range(self.num_envs)]


def test_the_sb3_form_resets_at_once_and_reports_each_episode(monkeypatch):
    stand_in = SimpleNamespace(VecEnv=VecEnv, Monitor=object)
    for name in ("vec_env", "monitor"):
        monkeypatch.setitem(sys.modules, f"stable_baselines3.common.{name}", stand_in)
    monkeypatch.delitem(sys.modules, "lander_cli.gym.sb3_env", raising=False)
    envs = sb3_vec_env("LunarLander-v0", 3, seed=4, max_episode_steps=14, **FALLING)
    env, total, endings = gymnasium.make(NAME, 14, **FALLING), 0.0, set()
    np.testing.assert_equal(envs.reset()[2], env.reset(seed=6)[0])
    for _ in range(120):
        envs.step_async([0, 1, 2])
        seen, rewards, over, infos = envs.step_wait()
        last, reward, terminated, truncated, _ = env.step(2)
        total += reward
        assert (rewards[2], over[2]) == (np.float32(reward), terminated or truncated)
        assert infos[2]["TimeLimit.truncated"] == (truncated and not terminated)
        if over[2]:
            np.testing.assert_equal(infos[2]["terminal_observation"], last)
            assert infos[2]["episode"]["r"] == pytest.approx(total)
            last, total, endings = env.reset()[0], 0.0, endings | {terminated}
        np.testing.assert_equal(seen[2], last)
    assert endings == {False, True}
    with pytest.raises(lander.LanderError, match="LunarLander-v0"):
        sb3_vec_env("LunarLander-v3")
