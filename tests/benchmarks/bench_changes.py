"""What `verify --since` takes to name one guilty hunk among 32, in passing verifies."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import lander_cli as lander
from lander_cli.errors import suppress_warnings
from tests.benchmarks.bench_engines import SCRIPT
from tests.benchmarks.figures import Figure, best_seconds
from tests.game_edits.edits import COMMENTS
from tests.game_edits.games import GAMES
from tests.game_edits.repository import commit
from tests.support import ROOT, write

HUNKS, ROUNDS = 32, 3


def edited(source, suffix, old, new):
    """Make one edit, and put comments where they touch neither it nor each other."""
    assert source.count(old) == 1, old
    lines, guilty = source.replace(old, new).splitlines(True), source.split(old)[0].count("\n")
    places = [at for at in range(1, len(lines), 2) if at not in (guilty, guilty + 1)]
    for at in sorted(Random(0).sample(places, HUNKS - 1), reverse=True):
        lines.insert(at, f"{COMMENTS[suffix]} Note {at}.\n")
    return "".join(lines)


def cost(name, before, script, options, old, new):
    """One flight is the worst case, since only the shortest is bisected."""
    commit(before)
    after = shutil.copytree(before, before.with_name(f"{name}-edited"))
    write(
        after / script, edited((before / script).read_text("utf-8"), Path(script).suffix, old, new)
    )

    def verify(folder, status, *words):
        line = sys.executable, "-m", "lander_cli", "verify", "flights/landing.parquet", "--json"
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(
            [*line, *options, *words], cwd=folder, env=environment, capture_output=True
        )
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def blame():
        changes = verify(after, 1, "--since", "HEAD")["changes"]
        (named,) = (each for each in changes if each["effect"] in ("flips", "drifts"))
        assert (len(changes), new in named["text"]) == (HUNKS, True)

    passing, blaming = best_seconds(lambda: verify(before, 0), blame, rounds=ROUNDS)
    detail = f"{blaming:.2f} s against {passing:.2f}"
    return Figure(f"{name}: --since over a passing verify", blaming / passing, detail, at_most=15)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        for name, edit in ("browser", ("= 92", "= 93")), ("pygame", ("44, 115", "44, 116")):
            game = GAMES[name]
            folder = shutil.copytree(game.folder, Path(scratch, name))
            yield cost(name, folder, game.script, ("--game", game.main), *edit)
        folder = Path(scratch, "engine")
        shutil.copytree(SCRIPT.parent, folder, ignore=shutil.ignore_patterns("games", "gymnasium"))
        controls = folder / "controls.csv"
        lander.export(lander.run("apollo11"), controls)
        with suppress_warnings():  # of the columns that are no controls
            flight = lander.run(
                {"base": "apollo11", "inputs": str(controls)}, engine=f'node "{SCRIPT}"'
            )
        flight.save(folder / "flights/landing.parquet")
        edit = "- physics.gravity", "- 1.01 * physics.gravity"
        yield cost("engine", folder, "physics.js", ("--engine", f"node {SCRIPT.name}"), *edit)
