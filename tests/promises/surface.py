"""Every name that a user's program may rely on, a line each.

`python -m tests.promises.surface` adds the new ones to surface.txt. It never removes any.
"""

import dataclasses
import inspect
import io
import json
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import gymnasium
import pyarrow.parquet as pq
import typer

import lander_cli as lander
import lander_cli.gym
from lander_cli.cli import build_app, execute
from lander_cli.missions.schema import all_keys
from lander_cli.physics import KINDS, kind_named
from tests.engines.games import game

PINNED = Path(__file__).with_name("surface.txt")

# In order, since later ones read what earlier ones write.
LINES = """
missions
new m.toml
run hop -o a.parquet --video a.png
show a.parquet
show a.parquet --frame 3
check a.parquet
replay a.parquet --set physics.max_accel=5 -o b.parquet
verify a.parquet --set physics.max_accel=5
report result.json
verify a.parquet --set limits.max_tilt=20 --set physics.gravity=1.6200001
accept b.parquet --set limits.max_tilt=20 --dry-run
diff a.parquet b.parquet
render a.parquet -o b.png --size 64x64
plot a.parquet -o c.svg
export a.parquet -o a.csv
import a.csv -o c.parquet
sweep hop -n 4 --vary limits.max_vertical_speed=grid(0.1,3,4) --min-success 0.1 -o cases.parquet
sweep hop -n 2 --vary start.fuel=uniform(2,3) --against physics.gravity=1.7
run explosion --set sim.max_time=0.05 -o d.parquet
show d.parquet --frame 1
diff d.parquet d.parquet
run {stored}/legs.toml -o legs.parquet
coverage a.parquet
fit a.parquet --free physics.gravity -o fitted.toml
rank hop auto -n 2 --vary start.fuel=uniform(2,3) --set score=fuel
sweep {stored}/legs.toml -n 2 --vary start.vx=uniform(0,1) -o legs-cases.parquet
engine-check {engine}
run nowhere
"""


def commands():
    group = typer.main.get_command(build_app())
    for name, command in {"": group, **group.commands}.items():
        yield f"command {name}".strip()
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for place, argument in enumerate(arguments):
            yield f"command {name} argument {place}{' required' * argument.required}"
        for option in (each for each in command.params if each not in arguments):
            traits = " VALUE" * (not option.is_flag) + " required" * option.required
            yield from (f"command {name} {spelling}{traits}" for spelling in option.opts)


def python_api():
    for name in lander.__all__:
        yield f"python {name}"
        thing = getattr(lander, name)
        if inspect.isfunction(thing):
            yield from _parameters(name, thing)
        elif inspect.isclass(thing):
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            ours = [base for base in thing.__mro__ if base.__module__.startswith("lander_cli")]
            members = {field.name for field in fields}.union(*map(vars, ours))
            for member in (m for m in members if not m.startswith(("_", "model_"))):
                yield f"python {name}.{member}"
                if inspect.isfunction(method := getattr(thing, member, None)):
                    yield from _parameters(f"{name}.{member}", method)
    for spec in gymnasium.registry.values():
        if lander_cli.gym.__name__ in str(spec.entry_point):
            yield f"gymnasium {spec.id}"


def _parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
        yield f"python {name}({each.name}){where}{' required' * (each.default is each.empty)}"


def missions():
    yield from (f"mission {name}" for name in lander.builtin_missions())
    for name in KINDS:
        kind = kind_named(name)
        yield from (f"{name} key {key}" for key, _ in all_keys(kind.settings))
        yield from (f"{name} column {column.name} {column.dtype}" for column in kind.columns)
        yield from (f"{name} control {control.name}" for control in kind.controls)


def json_results():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        names = {"stored": PINNED.with_name("format-2"), "engine": game()}
        for line in LINES.strip().splitlines():
            with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
                status = execute([*(word.format(**names) for word in line.split()), "--json"])
            assert (status == 2) == (line == "run nowhere"), out.getvalue()
            Path("result.json").write_text(out.getvalue())
            yield from (f"json {line.split()[0]} {k}" for k in _keys(json.loads(out.getvalue())))
        for table in ("cases.parquet", "legs-cases.parquet"):
            yield from (f"sweep column {name}" for name in pq.read_schema(table).names)


def _keys(value, prefix=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            if key != "mission":  # whose keys are listed for each kind
                yield from _keys(inner, f"{prefix}{key}.")
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(inner, prefix)


def surface():
    return {*commands(), *python_api(), *missions(), *json_results()}


def pinned():
    return set(PINNED.read_text("utf-8").splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())), "utf-8")
