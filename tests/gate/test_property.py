"""The gate fails whenever an edit changes the record at all, and passes without an edit.

Each round stores a baseline, edits something behind it, and makes the record afresh, without the
gate. `LANDER_GATE_ROUNDS=5000` runs more rounds.
"""

import json
import os
import random
import sys
import warnings
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from lander_cli.missions.json_schema import mission_schema
from lander_cli.missions.toml_writer import toml_text
from lander_cli.physics.lander import dynamics
from tests.engines.games import game
from tests.support import write

ROUNDS, BATCHES = int(os.environ.get("LANDER_GATE_ROUNDS", "120")), 8
MISSIONS = {
    "lander": {"start": {"x": 20, "y": 3}, "terrain": {"file": "ground.csv"}},
    "rover": {"waypoint": [{"x": 0, "y": 2, "radius": 1}]},
    "bodies": {"body": [{"x": 1, "y": 1, "radius": 0.5}]},
}
SHARED = {"sim": {"rate": 10, "max_time": 3}, "params": {"gain": 1, "mode": "a", "list": [1, 2]}}
PILOT = """
from pathlib import Path
import near, far_{0}

def fly(mission):
    gain = float((Path(__file__).parent / ("gain" + ".txt")).read_text())
    push = 0.02 * gain * near.SHARE * far_{0}.SHARE * mission.params["gain"]
    return lambda state: {{"throttle": push, "log": {{"twice": 2 * state.t}}}}
"""
ENGINE_EDITS = [
    "GRAVITY = 2.001",
    "POINTS = 2",
    "HARDEST = 1",
    "columns['vy'] = 'ft/s'",
    "controls['strafe'] = [-2, 2]",
    "controls['fire'] = [0, 1]",
    "edit = lambda row: row | {'lives': 3}",
    "edit = lambda row: row | ({'mode': 'b'} if 0.15 < row['t'] < 0.25 else {})",
    "edit = lambda row: row | ({'score': 2**60 + 1} if 0.15 < row['t'] < 0.25 else {})",
    "edit = lambda row: row | ({'event': 'coin'} if 0.15 < row['t'] < 0.25 else {})",
    "edit = lambda row: row | ({'reason': 'other'} if 'outcome' in row else {})",
    "edit = lambda row: row | ({} if row['t'] else {'terrain': [[-9, 0], [9, 0]]})",
    "old = say; say = lambda row: old(row | ({'build': 2} if 'protocol' in row else {}))",
    "import atexit; atexit.register(os._exit, 3)",
]
TEXTS = ["CRASHED", "TIMEOUT", "auto", "b", "t", "2 * t", "t < 99", "t < 0.5"]


def value_for(schema, rng):
    """Draw a value that a JSON Schema allows, or nearly so."""
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return value_for(rng.choice(options), rng)
    if "enum" in schema or "const" in schema:
        return rng.choice(schema.get("enum") or [schema["const"]])
    kind = schema.get("type", "number")
    match rng.choice(kind) if isinstance(kind, list) else kind:
        case "object":
            known, other = schema.get("properties", {}), schema.get("additionalProperties")
            if not known:
                name = rng.choice(["gain", "mode", "list", "new"])
                return {name: value_for(other if isinstance(other, dict) else {}, rng)}
            names = {rng.choice(sorted(known)), *schema.get("required", ())}
            return {name: value_for(known[name], rng) for name in sorted(names)}
        case "array":
            items = schema.get("prefixItems") or [schema.get("items") or {}] * rng.randint(1, 2)
            return [value_for(item, rng) for item in items]
        case "string":
            return rng.choice(TEXTS)
        case "boolean":
            return rng.random() < 0.7
        case "integer":
            return rng.randint(1, 3)
    return rng.choice([1, 1.0, 2, 0.5, rng.uniform(0, 1), rng.uniform(1, 20)])


def merged(below, above):
    tables = isinstance(below, dict) and isinstance(above, dict)
    return below | {k: merged(below.get(k), v) for k, v in above.items()} if tables else above


class Baseline:
    def __init__(self, number, rng):
        self.kind = rng.choice(["lander"] * 6 + ["rover", "bodies"])
        self.sweep = self.kind != "bodies" and rng.random() < 0.35
        self.engine = game() if self.kind == "lander" and rng.random() < 0.35 else None
        sources = ["script", "table", "pilot"] + ["auto"] * (not self.engine)
        self.source = "script" if self.kind == "bodies" else rng.choice(sources)
        control = "move" if self.kind == "bodies" else "throttle"
        self.keys = {"base": "_base.toml", "kind": self.kind, **MISSIONS[self.kind]} | {
            "script": {"script": [{"when": "t > 0.2", control: 0.02}]},
            "table": {"inputs": "table.csv"},
            "pilot": {"pilot": "law.py:fly", "limits": {"always": {"logged": "twice < 99"}}},
            "auto": {"pilot": "auto"},
        }[self.source]
        if self.kind == "bodies":
            del self.keys["script"]
        self.files = {
            "r/_base.toml": toml_text(SHARED | {"kind": self.kind}),
            "r/ground.csv": "x,y\n0,0\n40,0.5\n",
            "r/table.csv": "t,throttle\n0,0.01\n0.3,0.02\n50,0.5\n",
            "r/law.py": PILOT.format(number),
            "r/near.py": "SHARE = 1.0\n",
            "r/gain.txt": "1.0\n",
            f"lib/far_{number}.py": "SHARE = 1.0\n",
        }
        # A sweep's mission may lie anywhere, and under another name.
        self.toml = "r/_m.toml" if self.sweep and rng.random() < 0.5 else "r/m.toml"
        for name, text in (self.files | {self.toml: toml_text(self.keys)}).items():
            write(name, text)

    def record(self, path):
        """Store the flight or the sweep, and return all that its file holds but for its theme."""
        if self.sweep:
            vary = {"start.vx": "uniform(0,0.5)"}
            lander.sweep(self.toml, 2, vary=vary, engine=self.engine, output=path)
        else:
            lander.run(self.toml, engine=self.engine).save(path)
        (text,) = pq.read_metadata(path).metadata.values()
        document = json.loads(text)
        document["mission"]["theme"] = document["digests"] = None
        return json.dumps(document, sort_keys=True), repr(pq.read_table(path).to_pydict())

    def edit(self, rng, patch):
        what = rng.choice(["key"] * 5 + ["file"] * 2 + ["simulator", "nothing"])
        if what == "key":
            change = value_for(mission_schema(self.kind), rng)
            write(self.toml, toml_text(merged(self.keys, change)))
            return change
        if what == "file":
            text = self.files[name := rng.choice(sorted(self.files))]
            at = rng.choice([at for at, each in enumerate(text) if each.isdigit()])
            write(name, f"{text[:at]}{(int(text[at]) + 1) % 10}{text[at + 1 :]}")
            return name, at
        if what == "simulator" and self.engine:
            self.engine = game(change := rng.choice(ENGINE_EDITS))
            return change
        if what == "simulator" and not (self.sweep and self.source == "pilot"):
            burn = dynamics._burn
            patch.setattr(dynamics, "_burn", lambda m, level, *rest: burn(m, level * 1.01, *rest))
            return "thrust"
        return None

    def gates(self):
        """Return whether `verify` passes, and whether the pytest plugin does."""
        try:
            verified = lander.verify("r", engine=self.engine).passed
        except lander.LanderError:
            verified = False
        options = ["-c", write("pytest.ini", "[pytest]\nlander_flights = r"), "--assert=plain"]
        options += ["-p", "lander_cli.pytest_plugin", "-p", "no:cacheprovider", "-qq", "--tb=no"]
        options += ["--lander-engine", self.engine] if self.engine else []
        return verified, pytest.main(list(map(str, options))) == 0


def play(number, patch):
    """Play one round, and return whether its edit changed the record."""
    rng = random.Random(number)
    baseline = Baseline(number, rng)
    patch.syspath_prepend(Path("lib").absolute())
    before = baseline.record("r/m.parquet")
    edit = baseline.edit(rng, patch)
    verdicts = baseline.gates()
    try:
        differs = baseline.record("r/.fresh.parquet") != before
    except lander.LanderError:
        differs = True
    about = number, baseline.kind, baseline.source, baseline.sweep, bool(baseline.engine), edit
    if differs:
        assert verdicts == (False, False), about
    elif edit is None:
        # Only its pilot could fly such a sweep on today's engine.
        provable = not (baseline.sweep and baseline.engine and baseline.source == "pilot")
        assert verdicts == (provable, provable), about
    return differs


@pytest.mark.parametrize("batch", range(BATCHES))
def test_the_gate_fails_whenever_a_fresh_record_differs(batch, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")  # so that the physics can be edited in place
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # edits come within one second
    changed = []
    for number in range(batch, ROUNDS, BATCHES):
        (folder := Path(str(number))).mkdir()
        with (
            chdir(folder),
            monkeypatch.context() as patch,
            warnings.catch_warnings(action="ignore"),
        ):
            changed.append(play(number, patch))
    assert 0.3 < sum(changed) / len(changed) < 1
