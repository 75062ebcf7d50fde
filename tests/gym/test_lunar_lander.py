"""`LunarLander-v0`, held against Gymnasium's own where Box2D is installed."""

from itertools import count
from math import degrees, pi
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv

import lander_cli as lander
from lander_cli.numerics.jit import force_mode
from lander_cli.physics.lander.lunarlander.flight import first_phases, scatter_at
from lander_cli.physics.lander.model import model_of, slot
from tests.support import python

NAME = "lander_cli.gym:LunarLander-v0"
STILL = {"start.vx": 0, "start.vy": 0}
# From observations to metres, seconds and radians, as Gymnasium's manual gives them.
UNITS = np.array([10, 20 / 3, 5, 7.5, 1, 2.5, 1, 1])
LOW = {"start.x": "uniform(1,19)", "start.y": "uniform(2,5)", "start.vy": "uniform(-5,0)"}


@pytest.fixture
def theirs():
    pytest.importorskip("Box2D")
    from gymnasium.envs.box2d import lunar_lander

    return lunar_lander


def fall(env, **options):
    env.reset(seed=0, options=STILL | {f"start.{key}": v for key, v in options.items()})
    steps = [env.step(0)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(0))
    return steps


@pytest.mark.parametrize("keywords", [{}, {"continuous": True, "enable_wind": True}])
def test_check_env_passes_without_a_warning(keywords, recwarn):
    check_env(gymnasium.make(NAME, render_mode="rgb_array", **keywords).unwrapped)
    assert not [str(w.message) for w in recwarn if "out of date" not in str(w.message)]


def test_gymnasium_does_not_call_it_out_of_date():
    code = f"import gymnasium; gymnasium.make({NAME!r})"
    assert python("-c", code).stderr == ""


@pytest.mark.parametrize("name", ["LunarLander", "LunarLanderContinuous"])
def test_the_spaces_and_the_spec_are_gymnasiums(theirs, name):
    ours, other = gymnasium.make(f"lander_cli.gym:{name}-v0"), gymnasium.make(f"{name}-v3")
    for value in ("observation_space", "action_space"):
        assert getattr(ours, value) == getattr(other, value)
    for value in ("max_episode_steps", "reward_threshold"):
        assert getattr(ours.spec, value) == getattr(other.spec, value)


def test_starts_are_spread_as_gymnasiums_are(theirs):
    ours, other = gymnasium.make_vec(NAME, 300).reset(seed=0)[0], gymnasium.make("LunarLander-v3")
    expected = np.array([other.reset(seed=seed)[0] for seed in range(300)])
    assert ours[:, :4].mean(axis=0) == pytest.approx(expected[:, :4].mean(axis=0), abs=0.07)
    assert ours[:, 2:4].std(axis=0) == pytest.approx(expected[:, 2:4].std(axis=0), rel=0.1)


def twins(seed, keywords, **start):
    """Put Gymnasium's craft in a state with its legs open, and copy that state into ours.

    Returns a function that steps both on the same draws, and gives each one's result.
    """
    other, ours = (gymnasium.make(name, **keywords).unwrapped for name in ("LunarLander-v3", NAME))
    other.reset(seed=seed)
    for _ in range(28):
        other.step(np.zeros(2) if other.continuous else 0)
    x, y, vx, vy, angle, spin = (start.get(k, 0.0) for k in ("x", "y", "vx", "vy", "angle", "spin"))
    bodies, turn = [other.lander, *other.legs], angle - other.lander.angle
    origin, centre, velocity = complex(*other.lander.position), 0j, 0j
    for body in bodies:
        place = complex(x, y) + (complex(*body.position) - origin) * np.exp(1j * turn)
        body.transform = (place.real, place.imag), body.angle + turn
        moving = complex(vx, vy) + 1j * spin * (complex(*body.worldCenter) - complex(x, y))
        body.linearVelocity, body.angularVelocity = (moving.real, moving.imag), spin
        share = body.mass / sum(each.mass for each in bodies)
        centre, velocity = centre + share * complex(*body.worldCenter), velocity + share * moving
    values = centre.real, centre.imag, velocity.real, velocity.imag, -degrees(angle), -degrees(spin)
    keys = (f"start.{key}" for key in ("x", "y", "vx", "vy", "angle", "spin"))
    ours.reset(seed=seed, options=dict(zip(keys, map(float, values), strict=True)))
    model, frames = model_of(ours.flight().mission), count()
    other.wind_idx, other.torque_idx = map(int, first_phases(model))

    def step(action):
        draws = iter(scatter_at(model, next(frames)))
        other.np_random = SimpleNamespace(uniform=lambda *_: next(draws))
        return ours.step(action), other.step(action)

    return step


@pytest.mark.parametrize("windy", [False, True])
@pytest.mark.parametrize("continuous", [False, True])
def test_from_gymnasiums_state_a_step_in_the_air_gives_gymnasiums(theirs, continuous, windy):
    draw = np.random.default_rng(0).uniform
    for seed in range(12):
        keywords = {"continuous": continuous, "enable_wind": windy, "gravity": draw(-11, -2)}
        place = {"x": draw(3, 17), "y": draw(10, 14), "angle": draw(-3.1, 3.1)}
        step = twins(seed, keywords, **place, vx=draw(-5, 5), vy=draw(-5, 5), spin=draw(-3, 3))
        for index in range(4):
            ours, other = step(draw(-1.2, 1.2, 2) if continuous else (seed + index) % 4)
            # An engine changes a speed by 0.05 to 0.5 m/s in a step, and the spin by 0.1 rad/s.
            assert ours[0] * UNITS == pytest.approx(other[0] * UNITS, abs=0.003)
            assert index == 0 or ours[1] == pytest.approx(other[1], abs=0.03)


def test_the_angle_counts_whole_turns(theirs):
    step = twins(0, {"gravity": -1.0}, x=10, y=12, angle=2.5, spin=2.0)
    ours, other = [step(0) for _ in range(45)][-1]
    assert ours[0][4] == pytest.approx(other[0][4], abs=0.01)
    assert ours[0][4] == pytest.approx(2.5 + 2.0 * 0.9)


@pytest.mark.parametrize("speed", [0.7, 1.0, 1.3, 1.6])
def test_after_a_drop_the_legs_fold_and_spring_open_as_gymnasiums_do(theirs, speed):
    step = twins(0, {}, x=10, y=3.922 + (speed + 0.2) / 50, vy=-speed)  # it touches after one step
    steps = [step(0)]
    while not (steps[-1][0][2] or steps[-1][1][2]):
        steps.append(step(0))
    ours, other = (np.array([each[side][0] * UNITS for each in steps]) for side in (0, 1))
    assert ours[:, 1] == pytest.approx(other[:, 1], abs=0.015)
    assert other[:, 1].min() < -0.03 and other[-1, 1] > -0.01
    last = [step(0) for _ in range(8)][-1]
    assert last[0][1:3] == last[1][1:3] == (100, True)


def test_a_foot_whose_flag_has_dropped_gets_it_back_and_is_judged_when_it_lands_anew():
    """The left foot slides over the joint at x = 8, and the craft then hops."""
    script = [{"at": 0}, {"at": 0.4, "throttle": 1}, {"at": 0.55, "throttle": 0}]
    keys = {"craft.width": 2, "lunarlander.scatter": 0, "script": script, "legs.friction": 0}
    keys |= {"start": {"x": 8.9, "y": 4.017, "vx": 0.5, "vy": 0}, "sim.max_time": 1.5}
    keys |= {"terrain.points": [[x, 3.3] for x in range(0, 21, 2)]}
    flight = lander.run("lunarlander", overrides=keys)
    touching = flight.arrays["touching"]
    assert (touching[5], touching[19], touching[-1]) == (3, 2, 3)
    assert max(event.details["speed"] for event in flight.events) > 1


def test_a_light_touch_on_one_leg_turns_the_craft_no_faster_than_gymnasiums(theirs):
    gaps = []
    for y in np.linspace(4.14, 4.16, 12).tolist():
        step = twins(0, {}, x=9.4, y=y, angle=0.26, vx=1.0, vy=-0.5)
        ours, other = [step(0) for _ in range(7)][-1]
        gaps.append((ours[0] - other[0])[5] * UNITS[5])
    assert abs(np.mean(gaps)) < 0.1  # of about 2 rad/s


def test_a_foot_that_slides_over_a_joint_of_the_ground_loses_its_flag_as_in_gymnasium(theirs):
    step = twins(0, {}, x=10.7, y=3.935, vx=0.9)
    ours, other = [step(0) for _ in range(45)][-1]
    assert ours[0][6:].tolist() == other[0][6:].tolist() == [1, 0]


@pytest.mark.parametrize(("period", "rests"), [(15, False), (32, True)])
def test_a_tap_of_a_side_engine_starts_the_wait_for_rest_anew_as_in_gymnasium(
    theirs, period, rests
):
    step = twins(0, {}, x=10.3, y=3.935)
    steps = [step(0 if k % period else 1 + 2 * (k // period % 2)) for k in range(300)]
    assert [any(each[side][2] for each in steps) for side in (0, 1)] == [rests, rests]


def test_observations_and_rewards_follow_from_the_flight_by_gymnasiums_formulas():
    env = gymnasium.make(NAME, continuous=True)
    start = {"start.y": 4.2, "start.vx": 0.5, "start.vy": -0.5, "start.angle": 4}
    actions = [[0.2, 0.0], [-1.0, 0.7], [0.0, -0.5]] * 2 + [[0.0, 0.0]] * 200
    seen, rewards = [env.reset(seed=0, options=start)[0]], []
    for action in actions:
        observation, reward, terminated, _, info = env.step(action)
        seen.append(observation)
        rewards.append(reward)
        if terminated:
            break
    rows, seen = env.unwrapped.flight().arrays, np.array(seen, float)
    feet = rows["touching"].astype(int)
    angle, spin = rows["angle"] * -pi / 180, rows["spin"] * -pi / 180
    up = 1j * np.exp(1j * angle)  # Gymnasium's place and velocity are those of points on this axis
    place = rows["x"] + 1j * rows["y"] - 0.0888 * up - complex(10, 10 / 3 + 0.6)
    velocity = rows["vx"] + 1j * rows["vy"] + 0.0125j * spin * up
    expected = [place.real, place.imag, velocity.real, velocity.imag, angle, spin]
    expected += [feet // 2 % 2, feet % 2]
    assert seen * UNITS == pytest.approx(np.transpose(expected), abs=1e-6)
    assert seen[seen[:, 6:].any(axis=1)][0, 6:].tolist() == [1, 0]  # it leans to the right

    away = np.hypot(*seen[:, :2].T) + np.hypot(*seen[:, 2:4].T) + abs(seen[:, 4])
    earned = np.diff(10 * seen[:, 6:].sum(axis=1) - 100 * away)
    earned[:6] -= [0.3 * 0.6, 0.03 * 0.7, 0] * 2
    assert rewards[:-1] == pytest.approx(earned[:-1], abs=1e-4)
    assert (rewards[-1], info) == (100, {"outcome": "LANDED"})


@pytest.mark.parametrize(
    ("start", "outcome"),
    [  # Gymnasium's craft survives a drop at 1.8 m/s, and not one at 2.4 m/s.
        ({"y": 4.02, "vy": -1.8}, "LANDED"),
        ({"y": 4.02, "vy": -2.4}, "CRASHED"),
        ({"y": 4.3, "angle": 90}, "CRASHED"),
        ({"x": 19.8, "vx": 4}, "OUT_OF_BOUNDS"),
    ],
)
def test_an_episode_ends_when_gymnasiums_would_and_its_flight_verifies(start, outcome):
    env = gymnasium.make(NAME)
    steps, flight = fall(env, **start), env.unwrapped.flight()
    _, reward, _, truncated, info = steps[-1]
    assert (info["outcome"], flight.outcome, truncated) == (outcome, outcome, False)
    assert reward == (100 if outcome == "LANDED" else -100)
    assert (len(steps) > 25) == (outcome == "LANDED")  # only a landing waits for the rest
    assert lander.verify(flight).counts["identical"] == 1


@pytest.mark.parametrize("keywords", [{}, {"enable_wind": True, "continuous": True}])
def test_the_batched_form_matches_single_environments_and_their_flights(keywords):
    keywords = keywords | {"vary": LOW | {"limits.max_slope": "choice(5,90)"}}
    ours = gymnasium.make_vec(NAME, 4, max_episode_steps=40, **keywords)
    singles = SyncVectorEnv([lambda: gymnasium.make(NAME, 40, **keywords)] * 4)
    np.testing.assert_equal(ours.reset(seed=2), singles.reset(seed=2))
    ours.action_space.seed(0)
    hills = set()
    for _ in range(70):
        result = ours.step(actions := ours.action_space.sample())
        np.testing.assert_equal(result, singles.step(actions))
        for lane in np.flatnonzero(result[2]):
            flight = ours.flight(lane)
            assert flight.outcome == result[4]["outcome"][lane]
            assert np.float32(flight.arrays["spin"][-1] * -pi / 450) == pytest.approx(
                result[0][lane, 5]
            )
            hills.add(flight.mission.terrain.points)
    assert len(hills) >= 4


def test_a_landing_beside_the_pad_is_judged_on_that_episodes_hills():
    keys = {"legs.friction": 2, "limits.max_slope": 12}
    env, outcomes = gymnasium.make(NAME, gravity=-2, overrides=keys), set()
    for seed in range(5):
        env.reset(seed=seed)
        ground = env.unwrapped.flight().mission.ground_height
        start = STILL | {"start.x": 15, "start.y": max(ground(14.1), ground(15.9)) + 0.73}
        env.reset(seed=seed, options=start)
        while not (step := env.step(0))[2]:
            pass
        slope = np.degrees(np.arctan(abs(ground(16) - ground(14)) / 2))
        assert step[4]["outcome"] == ("LANDED" if slope < 12 else "CRASHED")
        outcomes.add(step[4]["outcome"])
    assert len(outcomes) == 2


def test_wind_and_turbulence_are_as_strong_as_gymnasiums(theirs):
    def deviations(envs):
        envs.reset(seed=0)
        seen = [envs.step(np.zeros(envs.num_envs, int))[0] for _ in range(12)]
        return ((seen[-1] - seen[5]) * UNITS * 50 / 6).std(axis=0)[[2, 5]]

    keywords = {"enable_wind": True, "wind_power": 12.0, "turbulence_power": 1.8}
    expected = deviations(gymnasium.make_vec("LunarLander-v3", 200, **keywords))
    assert deviations(gymnasium.make_vec(NAME, 200, **keywords)) == pytest.approx(expected, rel=0.2)
    assert deviations(gymnasium.make_vec(NAME, 5, wind_power=12.0)).max() < 0.001


@pytest.mark.parametrize("continuous", [False, True])
def test_gymnasiums_heuristic_lands_as_often_as_it_does_there(theirs, continuous):
    """There 93% land with discrete actions, and 99.8% with continuous ones."""
    envs = gymnasium.make_vec(NAME, 200, continuous=continuous)
    outcomes, hashes = {}, {}
    with force_mode(compiled=True):
        seen, _ = envs.reset(seed=0)
        actions = np.zeros(envs.action_space.shape, envs.action_space.dtype)
        while flying := [lane for lane in range(200) if lane not in outcomes]:
            actions[flying] = [theirs.heuristic(envs, seen[lane]) for lane in flying]
            seen, rewards, terminated, truncated, _ = envs.step(actions)
            for lane in (lane for lane in flying if terminated[lane] or truncated[lane]):
                outcomes[lane] = rewards[lane] == 100
                if lane < 2:
                    with force_mode(compiled=False):
                        hashes[lane] = envs.flight(lane).hash
    assert sum(outcomes.values()) >= (196 if continuous else 175)

    env = gymnasium.make(NAME, continuous=continuous)  # interpreted, it makes the same flights
    for seed, expected in hashes.items():
        step = env.reset(seed=seed)
        while not any(step[2:4]):
            step = env.step(theirs.heuristic(env, step[0]))
        assert env.unwrapped.flight().hash == expected


@pytest.mark.parametrize("windy", [False, True])
def test_compiled_vector_lanes_give_the_bits_of_single_interpreted_flights(windy):
    envs = gymnasium.make_vec(NAME, 150, continuous=True, enable_wind=windy)
    envs.set_attr("gravity", np.linspace(-11, -8, 150).tolist())
    with force_mode(compiled=True):
        envs.reset(seed=0)
        for actions in np.random.default_rng(0).uniform(-1.5, 1, (170, 150, 2)):
            envs.step(actions)
    states = envs.get_state()["state"]
    for lane in (0, 63, 64, 149, *np.flatnonzero(states[:, slot.touched])[:6]):
        last = envs.flight(lane).row(-1)
        names = ("t", "x", "y", "vx", "vy", "angle", "spin", "stroke_left", "touching")
        assert [last[k] for k in names] == [states[lane, getattr(slot, k)] for k in names]
    assert states[:, slot.touched].any()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"gravity": 10}, "between -12 and 0"),
        ({"gravity": "-10"}, "between -12 and 0"),
        ({"wind_power": float("nan")}, "from 0 to 1,000"),
        ({"turbulence_power": -1}, "from 0 to 1,000"),
        ({"overrides": {"terrain.points": [[0, 0], [20, 0]]}}, "hills of its own"),
        ({"overrides": {"sim.rate": 10}}, "1/50 s"),
        ({"overrides": {"legs": None}}, r"needs legs\.stiffness"),
        ({"vary": {"craft.width": "uniform(1,2)"}}, "cannot vary"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(lander.LanderError, match=message):
        gymnasium.make(NAME, **keywords)
