import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

import lander_cli as lander
from tests.support import ROOT, write

MISSIONS = [*(ROOT / "lander_cli").rglob("*.toml"), *(ROOT / "replays").glob("*.toml")]


def test_it_is_a_valid_schema_that_takes_every_mission_of_ours(cli):
    assert cli("schema", "-o", "s.json").status == 0
    schema = json.loads(Path("s.json").read_text())
    Draft7Validator.check_schema(schema)
    valid = Draft7Validator(schema).is_valid
    assert len(MISSIONS) > 50
    assert [
        path.name for path in MISSIONS if not valid(tomllib.loads(path.read_text("utf-8")))
    ] == []


@pytest.mark.parametrize(
    ("kind", "text", "good"),
    [
        ("lander", "physics.gravity = 3.7", True),
        ("lander", "physics.gravty = 3.7", False),
        ("lander", "physics.gravity = -1", False),
        ("lander", 'physics.gravity = "1"', False),
        ("lander", 'base = "apollo-lm"\nrocket.dry_mass = 7000\nlimits.min_fuel = false', True),
        ("lander", 'sim.integrator = "rk4"', False),
        ("lander", "script = [{at = 0, throttle = 2}]", False),
        ("lander", "script = [{at = 0, steer = 1}]", False),
        ("lander", "terrain.points = [[0, 0, 0], [400, 0, 0]]", False),
        ("rover", "script = [{at = 0, steer = 1}]", True),
        ("rover", "waypoint = [{x = 1}]", False),
        ("bodies", "fill = [{radius = 1}, {count = 2, radius = [1, 2]}]", True),
        ("bodies", "fill = [{radius = 0}]", False),
    ],
)
def test_it_agrees_with_the_loader(cli, kind, text, good):
    text = f'kind = "{kind}"\n{text}'
    for schema in (cli("schema").json, cli("schema", "--kind", kind).json):
        assert Draft7Validator(schema).is_valid(tomllib.loads(text)) == good
    if good:
        lander.load_mission(write("m.toml", text))
    else:
        with pytest.raises(lander.LanderError):
            lander.load_mission(write("m.toml", text))


@pytest.mark.parametrize("head", ["", 'kind = "rover"', 'base = "racer"', 'base = "hop"'])
def test_one_typo_is_one_error_at_its_key(cli, head):
    document = tomllib.loads(f"{head}\nphysics.max_acel = 3")
    errors = Draft7Validator(cli("schema").json).iter_errors(document)
    assert [(list(error.path), error.context) for error in errors] == [(["physics"], [])]


def test_toml_1_1_is_read_on_every_python():
    mission = write("m.toml", 'name = "\\x41"\nstart = {\n  y = 90,\n}')
    assert (lander.load_mission(mission).name, lander.load_mission(mission).start.y) == ("A", 90)
