"""Episodes with the optional physics, and with missions that differ from one to the next."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv

import lander_cli as lander
from lander_cli.physics.lander.model import slot
from lander_cli.world import ground_table

NAME = "lander_cli.gym:LanderContinuous-v0"
LOW = {"sim.rate": 10, "start.x": 200, "start.y": 6, "start.vy": -2, "start.vx": 0}
LOW |= {"physics.max_accel": 3, "limits.require_pad": False}
SLOPE = {"terrain.points": [[0, -20], [400, 20]]}
HILLS = {"terrain.spacing": 4, "terrain.roughness": 4}
PARTS = {
    "inertia": {"physics.turn_accel": 40, "physics.spin_damping": 0.3, "start.spin": 5},
    "strafe": {"physics.side_accel": 2},
    "wind": {"physics.drag": 0.2, "physics.wind": 3, "physics.gusts": 4},
    "atmosphere": {"air": {"density": 1, "drag_area": 9, "scale_height": 50}, "craft.mass": 90},
    "round": {"physics.radius": 500, "sim.integrator": "trapezoid"},
    "legs": {"legs": {"restitution": 0.3, "stroke": 0.4, "crush_accel": 30}, "sim.substeps": 2},
}
PARTS["all"] = {key: value for part in PARTS.values() for key, value in part.items()}
VARIED = {
    "physics": {"physics.gravity": "uniform(1,9)", "physics.drag": "uniform(-0.2,0.5)"},
    "faults": {"faults.control_delay": "uniform(0,0.4)", "faults.thrust_loss": "uniform(0,0.5)"},
    "limits": {"limits.max_vertical_speed": "choice(0,50)", "limits.max_tilt": "choice(90)"},
    "terrain": {"seed": "uniform(0,1e9)", "terrain.pad_width": "uniform(-5,30)"},
    "width": {"terrain.width": "uniform(380,420)"},
    "craft": {"craft.height": "uniform(2,9)", "seed": "uniform(0,9)", "physics.gusts": "choice(3)"},
}


def state_of(envs, lane, names):
    """All 64 bits of a lane's own state. A recorded flight is flown again, so it cannot tell."""
    state = envs.unwrapped._episodes.cases.fleet.states[lane]
    return [state[getattr(slot, name)] for name in names]


def flown_as_run_would(keywords, steps=45):
    """Fly three lanes beside three single environments, and each ended episode with `run`."""
    ours = gymnasium.make_vec(NAME, 3, max_time=3, **keywords)
    singles = SyncVectorEnv([lambda: gymnasium.make(NAME, max_time=3, **keywords)] * 3)
    np.testing.assert_equal(ours.reset(seed=5), singles.reset(seed=5))
    ours.action_space.seed(0)
    flights, sent = [], [[], [], []]
    for _ in range(steps):
        result = ours.step(actions := ours.action_space.sample())
        np.testing.assert_equal(result, singles.step(actions))
        for lane, action in enumerate(actions.tolist()):
            sent[lane].append([max(action[0], 0), *action[1:]])
        for lane in np.flatnonzero(result[2] | result[3]):
            flight = ours.flight(lane)
            given = np.array(sent[lane][1 - len(flight) :])
            names = ["throttle", "turn", "strafe"][: given.shape[1]]
            script = [
                {"at": k / 10, **dict(zip(names, row, strict=True))}
                for k, row in enumerate(given.tolist())
            ]
            run = lander.run(flight.mission, overrides={"script": script})
            assert (run.hash, run.outcome) == (flight.hash, result[4]["outcome"][lane])
            names = [c.name for c in run.columns if c.role == "state" and c.name != "state"]
            assert state_of(ours, lane, names) == [run.arrays[name][-1] for name in names]
            flights.append(flight)
    assert len(flights) >= 3
    return flights


@pytest.mark.parametrize("part", PARTS)
def test_each_part_of_the_physics_gives_the_bits_of_run(part):
    flights = flown_as_run_would({"overrides": LOW | SLOPE | PARTS[part]})
    assert any(flight.touchdown for flight in flights)
    if "physics.gusts" in PARTS[part]:
        assert len({flight.row(0)["wind"] for flight in flights}) == len(flights)


@pytest.mark.parametrize("what", VARIED)
def test_each_episode_flies_the_mission_that_it_drew(what):
    keys = LOW | HILLS | {"limits.max_horizontal_speed": 50, "physics.drag": 0.1}
    flights = flown_as_run_would({"overrides": keys, "vary": VARIED[what]})
    table, _, field = next(iter(VARIED[what])).rpartition(".")
    values = {getattr(getattr(f.mission, table, f.mission), field) for f in flights}
    assert len(values) == (2 if what == "limits" else len(flights))
    if what == "limits":
        assert {"LANDED", "CRASHED"} <= {flight.outcome for flight in flights}
    if what in ("terrain", "width"):
        assert len({flight.mission.terrain.points for flight in flights}) == len(flights)


@pytest.mark.parametrize("more", [{}, {"craft.width": "uniform(3,5)"}])
def test_on_new_terrain_a_landing_is_judged_by_that_terrains_pad(more):
    keys = LOW | HILLS | {"limits.require_pad": True, "limits.max_vertical_speed": 9}
    envs = gymnasium.make_vec(NAME, 12, overrides=keys, vary={"seed": "uniform(0,1e9)"} | more)
    envs.reset(seed=0)
    outcomes = []
    for _ in range(25):
        _, _, terminated, _, info = envs.step(np.zeros((12, 2)))
        outcomes += [(info["outcome"][k], envs.flight(k).outcome) for k in terminated.nonzero()[0]]
    assert set(outcomes) == {("LANDED", "LANDED"), ("CRASHED", "CRASHED")}


@pytest.mark.parametrize("more", [{}, {"craft.width": "uniform(3,5)"}])
def test_on_new_terrain_the_observations_measure_from_that_terrains_pad(more):
    env = gymnasium.make(NAME, overrides=HILLS, vary={"seed": "uniform(0,1e9)"} | more)
    for seed in range(4):
        seen, mission = env.reset(seed=seed)[0], env.unwrapped.flight().mission
        middle = sum(mission.pads[0]) / 2
        expected = [120 - middle, 120 - mission.ground_height(middle) - 1.5]
        assert 100 * seen[:2] == pytest.approx(expected, abs=1e-4)


def test_the_options_of_a_reset_fix_a_varied_key():
    vary = {"seed": "uniform(0,1e9)", "physics.gravity": "uniform(1,2)"}
    env = gymnasium.make(NAME, overrides=HILLS, vary=vary)
    env.reset(options={"seed": 7, "physics.gravity": 6})
    assert env.step([0, 0])[0][4] == pytest.approx(-6 / 60 / 10)
    expected = lander.load_mission("apollo11", overrides=HILLS, seed=7)
    assert env.unwrapped.flight().mission.terrain.points == expected.terrain.points
    with pytest.raises(lander.LanderError, match="cannot be None"):
        env.reset(options={"physics.gravity": None})


def test_each_episode_has_the_noise_that_it_drew():
    envs = gymnasium.make_vec(NAME, 2, vary={"faults.angle_noise": "grid(0,3,2)"})
    envs.reset(seed=0)
    sines = np.array([envs.step(np.zeros((2, 2)))[0][:, 5] for _ in range(300)])
    drawn = [envs.flight(lane).mission.faults.angle_noise for lane in range(2)]
    assert sorted(drawn) == [0, 3]
    assert np.degrees(np.arcsin(sines)).std(axis=0) == pytest.approx(drawn, rel=0.15)


def test_a_recorded_flight_has_the_rules_and_the_score_of_run():
    keys = LOW | SLOPE | {"score": "fuel - t", "limits.always.slow": "vy > -2.5"}
    env = gymnasium.make(NAME, overrides=keys, vary={})
    env.reset()
    while not env.step([0, 0])[2]:
        pass
    flight = env.unwrapped.flight()
    run = lander.run("apollo11", overrides=keys | {"pilot": None})
    assert (flight.checks, flight.reasons, flight.score) == (run.checks, run.reasons, run.score)
    assert "slow" in flight.reasons
    assert flight.score == 0.8 - flight.duration


def test_a_crash_that_still_moves_is_recorded_to_its_end_and_verifies():
    env = gymnasium.make(NAME, overrides=LOW | SLOPE | {"legs": {}, "start.vy": -9}, vary={})
    env.reset()
    for _ in range(6):
        assert not env.step([0.1, 0])[2]
    flight = env.unwrapped.flight()
    assert (flight.outcome, flight.rest is None) == ("CRASHED", False)
    assert flight.arrays["throttle"][5:7].tolist() == [np.float32(0.1), 0]
    assert lander.verify(flight).counts["identical"] == 1
    env.step([0.5, 0])
    assert env.unwrapped.flight().arrays["throttle"][6] == 0.5


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", [NAME, "lander_cli.gym:LunarLanderContinuous-v0"])
def test_a_copy_goes_on_as_the_original_does(clone, name):
    env = gymnasium.make(name)
    env.reset(seed=1)
    env.step([1, 1])
    env.unwrapped.flight()
    other = clone(env)
    np.testing.assert_equal(other.step([1, -1]), env.step([1, -1]))
    assert other.unwrapped.flight().hash == env.unwrapped.flight().hash


def test_observations_are_never_clipped():
    env = gymnasium.make(NAME, overrides={"start.vx": 150}, vary={})
    assert env.reset()[0][3] == 15
    seen = [env.step([0, 0])[0] for _ in range(3)][-1]
    assert seen[3] == 15 and seen in env.observation_space


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"vary": {"sim.rate": "choice(10,20)"}}, "share their clock"),
        ({"vary": {"physics.gravty": "choice(1,2)"}}, "gravity"),
        ({"vary": {"seed": "choice(1,2)"}, "overrides": SLOPE}, "not generated"),
        ({"vary": {"seed": "choice(1,2)"}}, "over the limit of 3,000"),
        ({"overrides": {"score": "fule"}}, "fule"),
        ({"mission": "racer"}, "is a mission of rover"),
    ],
)
def test_what_episodes_cannot_be_is_refused(keywords, message, monkeypatch):
    monkeypatch.setattr(ground_table, "MOST_POINTS", 3000)
    with pytest.raises(lander.LanderError, match=message):
        gymnasium.make_vec(NAME, 2, **keywords)
