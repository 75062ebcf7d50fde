"""Seeded ways to damage missions and flights, and what must hold afterwards.

A longer search, through every command: `python -m tests.bad_input.damage FIRST_SEED COUNT`.
"""

import copy
import io
import json
import os
import random
import signal
import sys
import tempfile
import tomllib
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from math import inf, nan
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import lander_cli as lander
from lander_cli.cli import execute
from lander_cli.errors import suppress_warnings
from lander_cli.missions.loader import restore_mission
from tests.bad_input.forging import forge, hash_of, opened
from tests.support import write

MISSIONS = {
    "lander": """name = "a"
seed = 3
sim = { rate = 10, substeps = 2, max_time = 3, integrator = "trapezoid" }
physics = { gravity = 1.62, turn_rate = 60, throttle_rate = 2.0 }
rocket = { dry_mass = 100, max_thrust = 900, exhaust_speed = 3000, min_throttle = 0.1 }
craft = { width = 4, height = 3, fuel_capacity = 120 }
start = { x = 20, y = 3, vx = 0.2, vy = -1, angle = 2, fuel = 100 }
limits = { max_tilt = 10, require_pad = true, max_slope = 12, min_fuel = 1 }
faults = { thrust_loss = 0.1, thrust_loss_at = 0.3, fuel_leak = 0.1, control_delay = 0.1 }
params = { low = 1.0 }
[terrain]
points = [[0, 1], [10, 0], [30, 0], [40, 2]]
pads = [[10, 30]]
[[script]]
at = 0.1
throttle = 0.2
attitude = 0
[[script]]
when = "altitude < params.low and vy < 0"
turn = 0.1
""",
    "piloted": """pilot = "auto"
sim = { rate = 10, max_time = 2 }
physics = { gravity = 1.62, max_accel = 18, fuel_per_dv = 0.012, turn_rate = 60 }
craft = { width = 4, height = 3 }
start = { x = 20, y = 4, vx = 0.5, vy = -1, angle = 0, fuel = 50 }
terrain = { width = 40, roughness = 2, spacing = 4, pad_width = 12 }
limits = { max_vertical_speed = 2, max_horizontal_speed = 1 }
faults = { position_noise = 0.1, velocity_noise = 0.1, engine_out_at = 1, engine_out_for = 0.2 }
keys = { KeyX = { throttle = 0.5 } }
""",
    "bodies": """kind = "bodies"
sim = { rate = 10, substeps = 1, max_time = 0.4, record_every = 1 }
physics = { gravity = 1.62, restitution = 0.8, friction = 0.3, damping = 0.1 }
world = { width = 20, height = 10 }
terrain = { points = [[0, 0], [20, 1]] }
paddle = { x = 10, y = 2, width = 4, speed = 5, end_on_miss = false }
push = { radius = 3, force = 2 }
limits = { max_overlap = 0.5, max_rest_speed = 50 }
segment = [{ x0 = 1, y0 = 4, x1 = 3, y1 = 5 }]
body = [{ x = 5, y = 5, vx = 1, vy = -1, radius = 0.5, mass = 2, spin = 10 }]
fill = [{ count = 2, radius = [0.3, 0.5], region = [8, 4, 12, 8], speed = 1, jitter = 0.5 }]
burst = [{ at = 0.1, x = 15, y = 5, count = 2, speed = [1, 2], radius = 0.2, lifetime = 0.2 }]
force = [{ at = 0, until = 1, x = 5, y = 5, radius = 2, fx = 1, outward = 1 }]
script = [{ at = 0.1, move = 1, push = 1, push_x = 5, push_y = 4 }]
""",
    "rover": """kind = "rover"
pilot = "auto"
sim = { rate = 10, max_time = 2 }
physics = { max_accel = 6, braking = 9, turn_radius = 5, grip = 14, drag = 0.2, friction = 0.8 }
craft = { radius = 1, look = "racer" }
start = { x = 0, y = 0, vx = 0, vy = 3, heading = 5 }
weather = { wetness = 0.2 }
driver = { pace = 1, margin = 1.5 }
limits = { max_time = 5, max_slip = 1, max_speed = 30 }
waypoint = [{ x = 0, y = 3, radius = 1 }, { x = 1, y = 7, radius = 2 }]
obstacle = [{ x = 6, y = 4, radius = 1, look = "crater" }]
[[surface]]
points = [[0, 0], [0, 9]]
width = 3
grip = 0.9
[[surface]]
region = [2, 2, 4, 4]
[[surface]]
x = 1
y = 5
radius = 1
""",
}
FLOATS = [0.0, -0.0, -1.0, 0.5, 5e-324, 1e-300, 1e-9, 1e-4, 1e-3, 360.0, 1e4, 1e6, 1e9, -1e9, 1e15]
FLOATS += [1e100, 1e200, 1.7e308, -1.7e308, inf, -inf, nan]
INTEGERS = [0, 1, -1, 2, 1000, 1001, 2**31, 2**63 - 1, -(2**63)]
OTHERS = [2**64, 10**400, True, False, "", "x", "1", "auto", "import", "STOPPED", "rover", "\0\x1b"]
OTHERS += [
    "é" * 300,
    [],
    [1],
    [[]],
    [[1, 2]],
    [{}],
    {},
    {"0": 1},
    {"0": {"x": 1}},
    {"a": {"b": []}},
]
FLIGHT_COMMANDS = [
    "show f.parquet",
    "show f.parquet --json",
    "show f.parquet --at 0.1 --json",
    "check f.parquet --json",
    "diff f.parquet {kind}.parquet",
    "diff {kind}.parquet f.parquet --json",
    "export f.parquet -o out.jsonl",
    "run {kind}.toml --inputs f.parquet -o out.parquet",
]
FLYING_COMMANDS = ["verify f.parquet", "verify f.parquet --json", "replay f.parquet --json"]
DRAWING_COMMANDS = [
    "render f.parquet -o out.png --size 160x90",
    "render f.parquet -o out.gif --size 160x90 --duration 1 --fps 3 --debug",
    "render {kind}.parquet --ghost f.parquet -o out.png --size 160x90 --camera fixed --at 0.1",
    "plot f.parquet -o out.png",
]
_PATIENCE = 30  # seconds for one case, which takes a few thousandths
_MOST_STEPS = 400  # a damaged mission may ask for any honest amount of work


def prepare():
    """Writes each sound mission and its flight."""
    for kind, text in MISSIONS.items():
        lander.run(write(f"{kind}.toml", text)).save(f"{kind}.parquet")


def damaged_bytes(data, chance):
    data = bytearray(data)
    start = chance.randrange(len(data))
    size = min(chance.choice([1, 1, 2, 8, 64]), len(data) - start)
    part, other = slice(start, start + size), chance.randrange(len(data) - size + 1)
    match chance.randrange(6):
        case 0:
            data[start] ^= 1 << chance.randrange(8)
        case 1:
            del data[start:]
        case 2:
            del data[part]
        case 3:
            data[start:start] = chance.choice([chance.randbytes(size), data[other : other + size]])
        case 4:
            data[part] = bytes(size)
        case 5:
            data[part], data[other : other + size] = data[other : other + size], data[part]
    return bytes(data)


def damaged_values(document, chance, nulls=False):
    """A copy in which one to three values are removed, renamed, of another type, or extreme."""
    document = copy.deepcopy(document)
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        outer, key = chance.choice(list(_places(document)))
        match chance.randrange(12 if type(outer[key]) in (int, float) else 5):
            case 0:
                del outer[key]
            case 1 if isinstance(outer, dict):
                outer[key + chance.choice("s0.")] = outer.pop(key)
            case 2 | 3:
                outer[key] = copy.deepcopy(chance.choice(OTHERS + [None] * 4 * nulls))
            case _:
                outer[key] = chance.choice(FLOATS + INTEGERS)
    return document


def _places(outer):
    for key in list(outer) if isinstance(outer, dict) else range(len(outer)):
        yield outer, key
        if isinstance(outer[key], dict | list):
            yield from _places(outer[key])


def damaged_table(table, chance):
    place, row = chance.randrange(table.num_columns), chance.choice([0, 1, -2, -1])
    name, column = table.column_names[place], table.column(place)
    values = column.to_pylist()
    match chance.randrange(14):
        case 0:
            return table.remove_column(place)
        case 1:
            return table.append_column(name, column)
        case 2:
            return chance.choice([table[:0], table[:1], table[:2], table[1:], table[:-1]])
        case 3:
            return table.take([chance.randrange(len(table)) for _ in values])
        case 4:
            return pa.concat_tables([table, table[row:]])
        case 5:
            other = chance.choice([True, 1, 1.0, "READY", b"\xff", [1.0], {"a": 1}, None])
            return table.set_column(place, name, pa.array([other] * len(values)))
    choices = {"double": FLOATS, "int64": INTEGERS}.get(str(column.type), ["", "READY", "CRASHED"])
    value = chance.choice([*choices, None])
    for index in chance.choice([[row], [row], range(len(values))]):
        values[index] = value
    return table.set_column(place, name, pa.array(values, column.type))


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def mission_bytes(kind, chance):
    write("m.toml", damaged_bytes(MISSIONS[kind].encode(), chance))
    return _flown()


def mission_values(kind, chance):
    values = damaged_values(tomllib.loads(MISSIONS[kind]), chance)
    _write_toml(values)
    return _flown(values)


def mission_extremes(kind, chance):
    """Many numbers at once, each as extreme as its own key allows."""
    values = json.loads(lander.load(f"{kind}.parquet").mission.model_dump_json(exclude_none=True))
    numbers = [(outer, key) for outer, key in _places(values) if type(outer[key]) is float]
    for outer, key in chance.sample(numbers, 12):
        before, outer[key] = outer[key], chance.choice(FLOATS[:-3])
        try:
            kept = _is_short(restore_mission(values, "m"))
        except lander.LanderError:
            kept = False
        outer[key] = outer[key] if kept else before
    _write_toml(values)
    return _flown(values)


def _write_toml(values):
    write("m.toml", "".join(f"{json.dumps(k)} = {as_toml(v)}\n" for k, v in values.items()))


def _flown(written=None):
    """A mission that is taken means what it says, and gives a finite flight that can be stored."""
    mission = lander.load_mission("m.toml")
    _assert_holds(mission.model_dump(), written or {})
    if not _is_short(mission):
        return None
    flight = lander.run(mission)
    assert all(np.isfinite(values).all() for values in flight.arrays.values())
    return _stored(flight)


def _stored(flight):
    try:
        flight.save("f.parquet")
        stored = lander.load("f.parquet")
    except lander.LanderError as error:
        raise AssertionError("a flight cannot be stored and opened") from error
    assert (stored.hash, stored.verdict) == (flight.hash, flight.verdict)
    return stored


def flight_bytes(kind, chance):
    whole = Path(f"{kind}.parquet").read_bytes()
    flight = lander.load(write("f.parquet", data := damaged_bytes(whole, chance)))
    assert data == whole
    return flight


def flight_metadata(kind, chance):
    table, document = opened(f"{kind}.parquet")
    document = damaged_values(document, chance, nulls=True)
    flight = lander.load(forge("f.parquet", table, document))
    assert (flight.table, flight.outcome) == (table, document["outcome"])
    _assert_holds(flight.mission.model_dump(), document["mission"])
    return flight


def flight_columns(kind, chance):
    whole, document = opened(f"{kind}.parquet")
    if chance.random() < 0.3:
        document["origin"] = {"source": "import", "mission": "a"}  # which may have gaps
    table = damaged_table(whole, chance)
    flight = lander.load(forge("f.parquet", table, document, row_group_size=chance.choice([7, 99])))
    assert hash_of(flight.table) == hash_of(table)
    return flight


def table_bytes(kind, chance):
    """Parquet from elsewhere has no digest, so all that can be asked is an answer in words."""
    table = pa.table({"t": [0, 1, 2], "x": [0, 200, 400.0], "y": [9, 4, 0.0], "turn": list("010")})
    pq.write_table(table, "t.parquet", compression=chance.choice(["none", "zstd"]))
    write("t.parquet", damaged_bytes(Path("t.parquet").read_bytes(), chance))
    if chance.random() < 0.5:
        return _stored(lander.import_flight("t.parquet"))
    return _stored(lander.run("piloted.toml", inputs="t.parquet"))


def result_values(kind, chance):
    """What `lander report` reads."""
    check = chance.choice([lander.check, lander.verify])
    key = "physics.drag" if kind == "rover" else "physics.gravity"
    changes = {key: 1} if check is lander.verify else {}
    summary = json.loads(
        json.dumps(check(f"{kind}.parquet", overrides=changes, shard="1/2").summary())
    )
    write("r.json", json.dumps(damaged_values(summary, chance, nulls=True)))
    _assert_answers("report r.json --json --junit out.xml --markdown out.md")
    _assert_answers("report r.json --all")


def _assert_holds(resolved, written):
    """Every number that was written is there, unchanged."""
    if isinstance(written, dict | list):
        for key in written if isinstance(written, dict) else range(len(written)):
            if written[key] is not False and written[key] is not None:
                _assert_holds(resolved[key], written[key])
    elif type(written) in (int, float):
        assert resolved in (written, float(written), (float(written),) * 2)


def _is_short(mission):
    steps = mission.sim.last_frame * mission.sim.substeps
    return steps * max(getattr(mission, "total", 1), 1) <= _MOST_STEPS


WAYS = [mission_bytes, mission_values, flight_bytes, flight_metadata, flight_columns]
WAYS += [mission_extremes, table_bytes, result_values]


def attempt(way, seed, commands=1, drawing=0.0):
    """Whether the damaged file was taken. Then it goes through some commands, chosen by chance."""
    chance = random.Random(f"{way.__name__} {seed}")
    kind = chance.choice(list(MISSIONS))
    with _patiently(), suppress_warnings():
        try:
            flight = way(kind, chance)
        except lander.LanderError as error:
            assert error.where and error.cause and error.remedy, error
            return False
        if flight is not None:
            lines = FLIGHT_COMMANDS + FLYING_COMMANDS * _is_short(flight.mission)
            lines = chance.sample(lines, min(commands, len(lines)))
            for line in lines + [line for line in DRAWING_COMMANDS if chance.random() < drawing]:
                _assert_answers(line.format(kind=kind))
    return True


def _assert_answers(line):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = execute(line.split())
    assert status in (0, 1, 2), line
    assert ("error: " in err.getvalue()) == (status == 2), line
    assert "memory" not in err.getvalue(), line
    if "--json" in line:
        json.loads(out.getvalue())


@contextmanager
def _patiently():
    def give_up(*_):
        raise AssertionError("it hangs")

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_PATIENCE)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def search(first, count, drawing=0.1):
    """Prints each different fault once. Returns how many cases had one."""
    warnings.simplefilter("error", RuntimeWarning)
    prepare()
    tally, faults = Counter(), Counter()
    for seed in range(first, first + count):
        for way in WAYS:
            try:
                tally["taken" if attempt(way, seed, 4, drawing) else "refused"] += 1
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [f for f in frames if "site-packages" not in f.filename][-3:]
                trail = " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in ours)
                faults[trail] += 1
                if faults[trail] == 1:
                    print(
                        way.__name__, seed, trail, repr(error.__cause__ or error)[:200], flush=True
                    )
    print(dict(tally), f"{faults.total()} faults")
    return faults.total()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(bool(search(int(sys.argv[1]), int(sys.argv[2]), *map(float, sys.argv[3:]))))
