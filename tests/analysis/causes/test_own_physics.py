"""Changes to lander's own physics: real edits to its source, and keys changed in secret."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import lander_cli as lander
from tests.analysis.causes.corpus import ROCKET, causes_between
from tests.support import ROOT, fly, python

SCRIPT = [
    {"at": 0.2, "throttle": 0.2, "turn": 0.3},
    {"at": 0.6, "throttle": 0.0, "turn": -0.5},
    {"at": 1.0, "throttle": 0.1, "turn": 0.0},
]
STRAFING = [step | {"strafe": strafe} for step, strafe in zip(SCRIPT, (0, 1, -0.5), strict=True)]
DRIVE = [
    {"at": 0, "throttle": 1},
    {"at": 0.5, "steer": 0.8},
    {"at": 1.5, "throttle": 0, "brake": 0.3, "steer": -1},
    {"at": 2, "handbrake": 1, "brake": 0},
]


def flights(**keys):
    keys = {"script": SCRIPT, "sim__max_time": 2, "sim__rate": 30} | keys
    return [fly(name=f"f{k}", start__vx=7 * k - 9, start__vy=-3 * k, **keys) for k in range(3)]


def drive():
    return lander.run("racer", overrides={"script": DRIVE, "sim.max_time": 2.5})


def in_secret(before, changes):
    """The causes of flying these changes under missions that do not mention them."""
    after = [replace(lander.replay(f, overrides=changes), mission=f.mission) for f in before]
    return {c.term: (c.before, c.after) for c in causes_between(before, after)}


def verify_edited(*edits):
    shutil.copytree(ROOT / "lander_cli", "lander_cli", ignore=shutil.ignore_patterns("__pycache__"))
    for file, old, new in edits:
        path = Path("lander_cli/physics", file)
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    report = json.loads(python("-m", "lander_cli", "verify", "r", "--json", LANDER_JIT="0").stdout)
    return {cause["term"]: cause for cause in report["causes"]}


def test_edits_to_the_source_of_the_lander_the_rover_and_the_bodies():
    for flight in flights():
        flight.save(f"r/{flight.name}.parquet")
    # It lands at sqrt(2 × 1.62 × 1.2) = 1.97 m/s, and would at 2.02 m/s under 5% more gravity.
    fly(start__y=2.7, script=[{"at": 0, "turn": 0.01}]).save("r/drop.parquet")
    drive().save("r/drive.parquet")
    scene = 'kind = "bodies"\nsim.max_time = 1\nbody = [{x = 5, y = 1, vy = -2}, {x = 9, y = 9}]'
    Path("scene.toml").write_text(scene)
    lander.run("scene.toml").save("r/scene.parquet")
    causes = verify_edited(
        ("lander/forces.py", "NONE, -model.gravity", "NONE, -1.05 * model.gravity"),
        (
            "lander/dynamics.py",
            "rate = turn * model.turn_rate",
            "rate = turn * model.turn_rate / 2",
        ),
        ("rover/dynamics.py", "model.drag + drag", "model.drag + 0.01 + drag"),
        ("bodies/impacts.py", "push = (1.0 + ", "push = (0.9 + "),
    )
    found = {t: (c["before"], c["after"], c["flights"], c["flips"]) for t, c in causes.items()}
    drag = drive().mission.physics.drag
    assert found == {
        "gravity": (1.62, 1.701, 4, [str(Path("r/drop.parquet"))]),
        "turn_rate": (60, 30, 4, []),
        "drag": (drag, pytest.approx(drag + 0.01), 1, []),
        "contact": (None, None, 1, []),
    }
    assert causes["gravity"]["untried"] == 0


def test_a_new_drag_is_tried_apart_from_gravity():
    # It lands at 1.97 m/s; at 2.07 under 10% more gravity; and drag alone only slows it.
    fly(start__y=2.7, start__vx=0.5).save("r/drop.parquet")
    fly(physics__turn_rate=20000, script=[{"at": 0, "turn": 1}], sim__max_time=1).save(
        "r/spin.parquet"
    )
    causes = verify_edited(
        ("lander/forces.py", "NONE, -model.gravity", "NONE, -1.1 * model.gravity"),
        (
            "lander/forces.py",
            "return total",
            "return _add(total, (-craft.vx / 500, -craft.vy / 500))",
        ),
    )
    found = {t: (c["after"], c["exact"], c["flips"], c["untried"]) for t, c in causes.items()}
    flips = [str(Path("r/drop.parquet"))]
    assert found == {"gravity": (1.782, True, flips, 0), "drag": (0.002, True, [], 0)}


def test_a_harmless_refactor_is_rounding_for_every_kind():
    flights()[2].save("r/flight.parquet")
    drive().save("r/drive.parquet")
    lander.run("ball-pit", overrides={"sim.max_time": 0.3, "fill.0.count": 20}).save("r/s.parquet")
    causes = verify_edited(
        ("lander/dynamics.py", "position + faster * h", "position + velocity * h + accel * h * h"),
        ("rover/dynamics.py", "* (grip / (1.0 + grip))", "* grip / (1.0 + grip)"),
        (
            "bodies/dynamics.py",
            "-model.gravity * model.h",
            "-model.gravity * model.h * 1.1 / 1.1 * (1 + 3e-16)",
        ),
    )
    assert [(term, cause["flights"]) for term, cause in causes.items()] == [("rounding", 3)]


AIR = {"density": 0.02, "drag_area": 3, "scale_height": 500}
OPTIONS = [
    {"rocket": ROCKET, "physics__throttle_rate": 0.5, "sim__substeps": 3},
    {"faults": {"control_delay": 0.1, "thrust_loss": 0.2, "thrust_loss_at": 1.2, "fuel_leak": 0.1}},
    {"physics__turn_accel": 40, "physics__spin_damping": 0.3, "sim__integrator": "trapezoid"},
    {"physics__side_accel": 1, "script": STRAFING, "rocket": ROCKET},
    {"physics__drag": 0.05, "physics__wind": 4, "physics__gusts": 2},
    {"air": AIR, "rocket": ROCKET},
    {"physics__radius": 2000, "physics__turn_accel": 40},
    {"physics__radius": 2000, "sim__integrator": "trapezoid", "sim__substeps": 2},
    {"legs": {"friction": 0.5}, "start__y": 7},
]


@pytest.mark.parametrize("keys", OPTIONS, ids=lambda keys: " ".join(keys))
def test_each_option_of_the_lander_is_measured_exactly(keys):
    before = flights(**keys)
    changes = {"physics.gravity": 1.621}
    after = [replace(lander.replay(f, overrides=changes), mission=f.mission) for f in before]
    (cause,) = causes_between(before, after)
    assert (cause.term, cause.before, cause.after, cause.exact) == ("gravity", 1.62, 1.621, True)


@pytest.mark.parametrize(
    ("option", "key", "term", "values"),
    [
        (0, "rocket.dry_mass", "dry_mass", (900, 910)),
        (2, "physics.turn_accel", "turn_accel", (40, 41)),
        (2, "physics.spin_damping", "spin_damping", (0.3, 0.2)),
        (3, "physics.side_accel", "side_accel", (1, 1.1)),
        (4, "physics.drag", "drag", (0.05, 0.06)),
        (6, "physics.radius", "radius", (2000, 2100)),
    ],
)
def test_the_options_have_terms_of_their_own(option, key, term, values):
    assert in_secret(flights(**OPTIONS[option]), {key: values[1]}) == {term: values}


def test_air_is_quadratic_drag_and_legs_are_contact():
    air = in_secret(flights(**OPTIONS[5]), {"air.drag_area": 6})
    assert air == {"quadratic_drag": pytest.approx((3e-5, 6e-5))}  # ½ × 0.02 × CdA / 1,000 kg
    assert list(in_secret(flights(**OPTIONS[8]), {"legs.friction": 0.2})) == ["contact"]


def test_a_key_that_the_library_lacks_is_unexplained():
    slow = in_secret(flights(**OPTIONS[0]), {"physics.throttle_rate": 0.4})
    assert list(slow) == ["unexplained"]


@pytest.mark.parametrize("name", ["max_accel", "braking", "friction", "turn_rate", "grip"])
def test_the_rovers_keys(name):
    old = getattr((flight := drive()).mission.physics, name)
    term = "thrust" if name == "max_accel" else name
    found = in_secret([flight], {f"physics.{name}": 0.5 * old})
    assert found == {term: pytest.approx((old, 0.5 * old))}
