import re

import pytest

import lander_cli as lander
from tests.support import write


def load(text, *settings, **options):
    return lander.load_mission(write("m.toml", text), overrides=settings, **options)


def test_the_template_states_the_defaults():
    lander.new_mission("m.toml")
    assert lander.load_mission("m.toml") == load('pilot = "auto"')


def test_the_templates_script_lands(tmp_path):
    lander.new_mission("n.toml")
    text, _, script = (tmp_path / "n.toml").read_text("utf-8").partition("fires once.\n")
    made = load(text.replace('pilot = "auto"', "") + "\n" + re.sub(r"(?m)^# ?", "", script))
    assert lander.run(made).outcome == "LANDED"


def test_layers_merge_tables_replace_arrays_and_do_not_inherit_the_name():
    write(
        "sub/base.toml",
        'name = "b"\nbase = "hop"\n[physics]\ngravity = 2\nturn_rate = 30\nmax_accel = 9',
    )
    write("c.toml", "[physics]\nturn_rate = 40\nmax_accel = 10")
    text = 'base = "sub/base.toml"\nterrain.points = [[0, 0], [50, 0]]\nphysics.gravity = 3'
    made = load(text, "physics.max_accel=11", config="c.toml")
    physics = made.physics
    assert (made.name, physics.gravity, physics.turn_rate, physics.max_accel) == ("m", 3, 40, 11)
    assert (made.terrain.points, made.start.on_ground) == (((0, 0), (50, 0)), True)


def test_false_unsets_and_any_controls_replace_all_three():
    made = load('base = "apollo-lm"\nrocket = false\nlimits.max_slope = false\n[[script]]\nat = 0')
    assert (made.rocket, made.limits.max_slope, made.pilot, len(made.script)) == (
        None,
        None,
        None,
        1,
    )
    assert load('base = "scripted"', "pilot=auto").script is None
    assert load('base = "hop"', "pilot=false").pilot is None


def test_set_reads_each_value_as_its_keys_type():
    made = load(
        "",
        "name=123",
        "sim.integrator=trapezoid",
        "physics.gravity=.5",
        "limits.require_pad=True",
        "terrain.pads=[[1, 9]]",
        "rocket={dry_mass=1, max_thrust=2, exhaust_speed=3}",
        "rocket.dry_mass=7",
    )
    assert (made.name, made.sim.integrator, made.physics.gravity) == ("123", "trapezoid", 0.5)
    assert (made.limits.require_pad, made.pads, made.rocket.dry_mass) == (True, ((1, 9),), 7)


def test_a_mission_from_windows_reads_the_same():
    text = "# é\nseed = 4\n[start]\ny = 50\n"
    assert load(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()) == load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[physics]\n\ngravty = 1",
            "m.toml, line 3: physics.gravty: unknown key. Did you mean physics.gravity?",
        ),
        ("gravity = 1", "Did you mean physics.gravity?"),
        ('[start]\npilot = "auto"', "Put pilot above the first table"),
        ("[limit]\nmax_tilt = 1", "Did you mean limits?"),
        ('physics.gravity = "1.6"', "without quotes"),
        ("physics.gravity = -1.62", "at least 0"),
        ("physics.gravity = nan", "finite"),
        ("start.vx = inf", "finite"),
        ("limits.max_tilt = false", "cannot be false"),
        ('sim.integrator = "euler"', "'semi-implicit' or 'trapezoid'"),
        ('expect = "LAND"', "'LANDED'"),
        ('kind = "landr"', "Did you mean lander?"),
        ("rocket.dry_mass = 5", "rocket.max_thrust: is missing"),
        ('pilot = "auto"\ninputs = "a.csv"', "Keep one of inputs, pilot and script"),
        ("[[script]]\nat = 0\n[[script]]\nat = 1\nturn = 2", "line 5: script step 2 turn"),
        ("x = ", "not valid TOML"),
        ('base = "apolo11"', "Did you mean apollo11?"),
        ('base = "m.toml"', "loop"),
        ("sim.substeps = 1001", "at most 1,000"),
        ("sim.max_time = 1e6", "10,000,000 frames"),
        ("sim.max_time = 0.001", "shorter than one frame"),
        pytest.param("a = " + "[" * 40 + "]" * 40, "deeper than the limit of 32", id="deep"),
        pytest.param("a = " + "[" * 9000 + "]" * 9000, "deeper than the limit of 32", id="deeper"),
        pytest.param("#" * 17_000_000, "limit of 16 MB", id="large"),
    ],
)
def test_a_bad_mission_names_its_place_cause_and_remedy(text, message):
    with pytest.raises(lander.LanderError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize(
    ("base", "setting"),
    [
        ("apollo-lm", "physics.max_accel=3"),
        ("hop", "terrain.roughness=3"),
        ("hop", "seed=3"),
        ("hop", "start.y=3"),
        ("hop", "params.gain=3"),
    ],
)
def test_an_override_that_cannot_take_effect_is_an_error(base, setting):
    with pytest.raises(lander.LanderError, match=r"--set: .* cannot take effect"):
        lander.load_mission(base, overrides=[setting])


def test_such_a_key_in_the_file_itself_is_a_warning():
    with pytest.warns(lander.LanderWarning, match="line 2: physics.max_accel has no effect"):
        load('base = "apollo-lm"\nphysics.max_accel = 3')


def test_false_unsets_only_its_own_source_of_controls():
    assert load('base = "hop"\ninputs = false').pilot == "auto"


def test_an_index_changes_one_entry_of_an_array():
    made = load('base = "scripted"', "script.4.throttle=0.4", "terrain.points.0.1=3")
    assert (len(made.script), made.script[4]["throttle"], made.ground_height(100)) == (6, 0.4, 3)
    with pytest.raises(lander.LanderError, match="count from 0 to 5"):
        load('base = "scripted"', "script.6.at=1")


def test_an_empty_file_is_flown_with_a_warning(cli):
    result = cli("run", write("m.toml", "\n"))
    assert (result.status, "m.toml is empty" in result.err) == (0, True)


def test_a_forgotten_kind_is_suggested(cli):
    assert 'kind = "rover"' in cli("run", write("m.toml", "[[waypoint]]\nx = 1\ny = 9")).err
    assert 'kind = "bodies"' in cli("run", write("m.toml", "physics.restitution = 1")).err
