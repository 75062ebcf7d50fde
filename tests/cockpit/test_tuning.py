"""Which sliders a mission gets, and what Save writes."""

import pytest

import lander_cli as lander
from lander_cli.cockpit.briefing import briefing
from lander_cli.cockpit.tuning import Tuning
from lander_cli.missions.overrides import Overrides
from tests.support import write


def keys_of(tuning):
    return {slider["key"] for slider in tuning.sliders()}


@pytest.mark.parametrize("name", ["apollo11", "apollo-lm", "racer", "ball-pit", "paddle"])
def test_every_slider_that_is_offered_can_be_moved(name):
    for slider in Tuning(name, Overrides()).sliders():
        key, usual, tuning = slider["key"], slider["usual"], Tuning(name, Overrides())
        value = not usual if slider["type"] == "boolean" else usual + 1 if not usual else usual / 2
        value = int(value) if slider["type"] == "integer" else value
        tuning.set(key, 1e7 if key == "physics.radius" else value)
        table, field = key.split(".")
        assert getattr(getattr(tuning.mission, table), field) != usual


def test_sliders_come_and_go_with_the_keys_that_they_need():
    tuning = Tuning("apollo11", Overrides(["legs.friction=0.5"]))
    assert not {"physics.wind", "legs.stroke"} & keys_of(tuning)
    for key in ("physics.drag", "physics.wind", "legs.crush_accel", "legs.stroke"):
        tuning.set(key, 0.25)
    tuning.set("physics.drag", False)
    tuning.set("legs.stroke", 0)
    assert "physics.wind" not in keys_of(tuning)
    assert tuning.config() == "legs.friction = 0.5\nlegs.crush_accel = 0.25\n"


@pytest.mark.parametrize(
    ("name", "config", "settings"),
    [
        ("apollo11", "start.x = 90\nstart.y = 70", ["start.y=300", "sim.rate=30", 'name=a "b" é']),
        ("apollo11", "terrain.points = [[0, 1], [400, 1]]", ["terrain.file=ground.csv"]),
        ("apollo11", "keys.KeyS = {}", ["keys.KeyJ.turn=-0.5", "limits.always.up=y > 0"]),
        ("paddle", "segment = []", ["body.0.vy=0", "paddle.end_on_miss=false"]),
    ],
)
def test_the_saved_config_gives_the_same_mission_without_the_options(name, config, settings):
    write("ground.csv", "x,y\n0,2\n500,2\n")
    seed = 7 if "start.x" in config else None
    tuning = Tuning(name, Overrides(settings, write("_c.toml", config), seed))
    tuning.set("physics.gravity", 3)
    again = Tuning(name, Overrides(config=write("else/_saved.toml", tuning.config())))
    assert again.mission == tuning.mission != Tuning(name, Overrides()).mission


def test_there_is_nothing_to_save_once_a_slider_is_moved_back():
    tuning = Tuning("apollo11", Overrides())
    tuning.set("physics.gravity", 3)
    tuning.set("physics.gravity", 1.62)
    with pytest.raises(lander.LanderError, match="nothing has been changed"):
        tuning.config()


def test_the_goal_says_where_the_one_pad_that_counts_is():
    ground = "terrain.points = [[0, 0], [40, 0], [60, 9], [100, 5], [120, 5], [200, 30]]\n"
    path = write("m.toml", ground + "limits.require_pad = true")
    goals = [
        briefing(lander.load_mission(path, overrides={"terrain.target": target}))["goal"]
        for target in (None, 1)
    ]
    assert goals == [
        "Land gently on any pad.",
        "Land gently on the pad 50 m to the left of the start.",
    ]


def test_a_rule_that_cannot_be_read_is_refused_before_anyone_flies(cli):
    result = cli("fly", "hop", "--no-open", "--set", "limits.always.low=altitud < 9")
    assert (result.status, result.out, "altitude" in result.err) == (2, "", True)
