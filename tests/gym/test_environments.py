import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import lander_cli as lander

NAMES = ["lander_cli.gym:Lander-v0", "lander_cli.gym:LanderContinuous-v0"]
# Low enough that random actions land, crash and time out within a second or so.
SHORT = {"mission": "scripted", "max_time": 0.6, "overrides": {"start.x": 200}}
SHORT["vary"] = {"start.y": "uniform(1.2,3)", "start.vy": "normal(-2.5,1)"}


def play(env, policy, seed=1):
    seen, done = [env.reset(seed=seed)[0]], False
    while not done:
        observation, reward, terminated, truncated, info = env.step(policy(seen[-1]))
        seen.append(observation)
        done = terminated or truncated
    return np.array(seen), reward, info["outcome"]


@pytest.mark.parametrize("name", NAMES)
def test_check_env_passes_without_a_warning(name, recwarn):
    check_env(gymnasium.make(name, render_mode="rgb_array").unwrapped)
    assert not [str(warning.message) for warning in recwarn]


def test_observations_stay_in_their_space_under_full_thrust_upward():
    env = gymnasium.make(NAMES[0], overrides={"start.fuel": 100, "sim.rate": 5, "start.vx": 0})
    seen, _, outcome = play(env, lambda _: 2)
    assert all(observation in env.observation_space for observation in seen)
    last = env.unwrapped.flight().row(-1)
    assert (seen[-1, 2], seen[-1, 4]) == pytest.approx((last["altitude"] / 100, last["vy"] / 10))
    assert (seen[-1, 4] > 10, outcome) == (True, "TIMEOUT")


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_episode_depends_on_its_seed_and_actions_alone(name):
    def episode(seed):
        env = gymnasium.make(name, overrides={"sim.rate": 10})
        env.action_space.seed(0)
        return play(env, lambda _: env.action_space.sample(), seed)[0].tobytes()

    assert episode(42) == episode(42) != episode(43)


@pytest.mark.parametrize("name", NAMES)
def test_the_batched_form_matches_a_sync_vector_env_through_autoresets(name):
    ours = gymnasium.make_vec(name, 6, "vector_entry_point", **SHORT)
    theirs = SyncVectorEnv([lambda: gymnasium.make(name, **SHORT)] * 6)
    assert ours.metadata["autoreset_mode"] == theirs.autoreset_mode == AutoresetMode.NEXT_STEP
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    np.testing.assert_equal(ours.reset(seed=7), theirs.reset(seed=7))
    ours.action_space.seed(0)
    outcomes = set()
    for step in range(150):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        np.testing.assert_equal(result, theirs.step(actions))
        for lane in np.flatnonzero(result[2] | result[3]):
            flight = ours.flight(lane)
            assert flight.outcome == result[4]["outcome"][lane]
            assert flight.hash == theirs.envs[lane].unwrapped.flight().hash
            outcomes.add(flight.outcome)
        if step == 70:
            some = [env.reset(options={"reset_mask": np.arange(6) < 2}) for env in (ours, theirs)]
            np.testing.assert_equal(*some)
    assert outcomes == {"LANDED", "CRASHED", "TIMEOUT"}


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, "Disabled"])
def test_the_other_autoreset_modes_match_a_sync_vector_env(mode):
    ours = gymnasium.make_vec(NAMES[0], 4, autoreset_mode=mode, max_episode_steps=20, **SHORT)
    theirs = SyncVectorEnv([lambda: gymnasium.make(NAMES[0], 20, **SHORT)] * 4, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] == theirs.autoreset_mode
    np.testing.assert_equal(ours.reset(seed=7), theirs.reset(seed=7))
    ours.action_space.seed(0)
    endings = 0
    for _ in range(60):
        actions = ours.action_space.sample()
        result, expected = ours.step(actions), theirs.step(actions)
        for info in (result[4], expected[4]):
            info["final_obs"] = list(info.get("final_obs", ()))
        np.testing.assert_equal(result, expected)
        endings += (over := result[2] | result[3]).sum()
        if mode == "Disabled" and over.any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            np.testing.assert_equal(
                *(e.reset(options={"reset_mask": over}) for e in (ours, theirs))
            )
    assert endings > 12
    with pytest.raises(lander.LanderError, match="Choose NextStep, SameStep, Disabled"):
        gymnasium.make_vec(NAMES[0], 2, autoreset_mode="never")


def test_the_options_of_a_reset_fix_the_start_of_that_episode_alone():
    env = gymnasium.make(NAMES[0])
    assert env.reset(seed=1, options={"start.vx": 20, "start.y": 50})[0][3] == 2
    assert env.unwrapped.flight().row(0)["y"] == 50
    assert env.reset()[0][3] < 1
    assert env.unwrapped.flight().row(0)["y"] == 120
    envs = gymnasium.make_vec(NAMES[0], 3)
    envs.reset(seed=1)
    seen, _ = envs.reset(options={"reset_mask": np.arange(3) == 1, "start.vx": 20})
    assert (seen[:, 3] == 2).tolist() == [False, True, False]
    for options, message in [
        ({"gravity": 3}, "has no option 'gravity'"),
        ({"start.y": -9}, "inside the ground"),
        ({"start.spin": 1}, "has no inertia"),
        ({"start.x": "far"}, "cannot be 'far'"),
    ]:
        with pytest.raises(lander.LanderError, match=message):
            env.reset(options=options)


def test_an_action_reaches_the_craft_after_the_control_delay():
    env = gymnasium.make(NAMES[0], overrides={"faults.control_delay": 0.05}, max_time=0.2)
    for _ in range(2):  # the second episode gets nothing from the first
        seen, _, _ = play(env, lambda _: 2)
        flight = env.unwrapped.flight()
        assert flight.arrays["accel"][:6].tolist() == [0, 0, 0, 0, 18, 18]
        assert seen[:, 4].tolist() == (flight.arrays["vy"] / 10).astype(np.float32).tolist()


def test_sensor_noise_reaches_the_observations_and_differs_between_episodes():
    env = gymnasium.make(NAMES[0], overrides={"faults.velocity_noise": 0.5}, max_time=5)

    def errors(seed):
        seen, _, _ = play(env, lambda _: 0, seed)
        return 10 * seen[:, 4] - env.unwrapped.flight().arrays["vy"]

    first, second = errors(1), errors(2)
    assert (first.mean(), first.std()) == pytest.approx((0, 0.5), abs=0.08)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.2
    assert first.tolist() == errors(1).tolist()


@pytest.mark.parametrize(("name", "strafe"), [(0, 5), (1, np.array([0, 0, 1], np.float32))])
def test_an_episode_with_legs_and_side_thrusters_goes_on_until_the_craft_rests(name, strafe):
    keys = {"legs": {}, "physics.turn_accel": 50, "physics.side_accel": 0.2, "start.x": 200}
    keys |= {"physics.drag": 0.1, "physics.gusts": 1, "start.y": 2, "start.vx": 0}
    keys |= {"terrain.points": [[0, 0], [400, 0]]}
    env = gymnasium.make(NAMES[name], overrides=keys, vary={})
    check_env(env.unwrapped, skip_render_check=True)
    seen, reward, outcome = play(env, lambda _: strafe)
    flight = env.unwrapped.flight()
    assert (outcome, flight.outcome, reward > 90) == ("LANDED", "LANDED", True)
    assert flight.duration > flight.rest["t"] >= flight.touchdown["t"]
    assert (seen[0, 8:].tolist(), seen[-1, 8:].tolist()) == ([0, 0, 0], [0, 1, 1])
    assert seen[:, 3].tolist() == (flight.arrays["vx"] / 10).astype(np.float32).tolist()
    assert set(flight.arrays["strafe"]) == {1}


@pytest.mark.parametrize("steps", [1, 7, -1])
def test_a_batch_is_cut_off_as_a_time_limit_would(steps):
    ours = gymnasium.make_vec(NAMES[0], 6, max_episode_steps=steps, **SHORT)
    theirs = SyncVectorEnv([lambda: gymnasium.make(NAMES[0], steps, **SHORT)] * 6)
    np.testing.assert_equal(ours.reset(seed=7), theirs.reset(seed=7))
    ours.action_space.seed(0)
    for _ in range(40):
        actions = ours.action_space.sample()
        np.testing.assert_equal(ours.step(actions), theirs.step(actions))
    with pytest.raises(lander.LanderError, match="max_episode_steps"):
        gymnasium.make_vec(NAMES[0], 6, max_episode_steps=0)


def test_an_episode_is_an_ordinary_flight_that_verifies(cli):
    env = gymnasium.make(NAMES[1], vary={}, overrides={"start": {"x": 213, "y": 15, "vx": 0}})
    seen, reward, outcome = play(env, lambda o: np.array([0.2 * (o[4] < -0.1), 0], np.float32))
    env.unwrapped.flight().save("landed.parquet")
    flight = lander.load("landed.parquet")
    assert (outcome, flight.outcome, reward > 90) == ("LANDED", "LANDED", True)
    assert seen[:, 4].tolist() == (flight.arrays["vy"] / 10).astype(np.float32).tolist()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(2, np.float32))

    env.reset()
    for _ in range(9):
        env.step(np.ones(2, np.float32))
        partial = env.unwrapped.flight()
    partial.save("broken-off.parquet")
    assert (partial.outcome, len(partial)) == ("STOPPED", 10)
    assert cli("verify", ".", "--json").json["counts"]["identical"] == 2


def test_the_picture_follows_the_episode():
    env = gymnasium.make(NAMES[0], render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(20):
        env.step(2)
    assert (first.shape, first.dtype, (first != env.render()).any()) == (
        (400, 600, 3),
        np.uint8,
        True,
    )


@pytest.mark.parametrize(
    ("name", "action"), [(0, 4), (0, -1), (0, 1.5), (1, [np.nan, 0]), (1, [0])]
)
def test_an_action_outside_the_space_is_an_error(name, action):
    env = gymnasium.make(NAMES[name]).unwrapped
    env.reset()
    with pytest.raises(lander.LanderError, match="action space"):
        env.step(action)


def test_starts_follow_the_mission_and_vary_from_episode_to_episode():
    env = gymnasium.make(NAMES[0], overrides={"start.vx": 20})
    assert 1.7 <= env.reset(seed=1)[0][3] <= 2.3
    assert lander.verify(env.unwrapped.flight()).counts["identical"] == 1
    env = gymnasium.make(NAMES[0], vary={"start.fuel": "grid(50,100,3)"})
    tanks = [(env.reset()[0][7], env.unwrapped.flight().row(0)["fuel"]) for _ in range(3)]
    assert sorted(tanks) == [(1, 50), (1, 75), (1, 100)]
