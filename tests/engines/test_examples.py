"""The manual's game, and Gymnasium's own LunarLander."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import NODE, needs_node
from tests.support import ROOT, write


@needs_node
def test_the_manuals_game_from_an_empty_folder(cli):
    shutil.copy(ROOT / "examples" / "lander-engine.cjs", ".")
    write("package.json", '{"type": "module"}')
    page, printed = (ROOT / "docs" / "engines.md").read_text("utf-8"), ""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language != "sh":
            write(block.partition("\n")[0].split()[-1], block)
        for line in block.splitlines() if language == "sh" else ():
            small = ["--size", "192x120", "--fps", "2"] * ("render" in line)
            result = cli(*shlex.split(line, comments=True)[1:], *small)
            assert (result.status, result.err) == (int(line.endswith("# exits 1")), "")
            printed += result.out
    assert "LANDED (safe)" in printed and "warning" not in printed
    write("game.js", Path("game.js").read_text().replace("-= 2", "-= 3"))
    (result,) = lander.verify("flights", engine="node engine.js").results
    assert [error.column for error in result.largest_errors] == ["score"]


CHANGES = {
    "leg spring": (
        "def start(",
        "import gymnasium.envs.box2d.lunar_lander as game\ngame.LEG_SPRING_TORQUE = 20\ndef start(",
    ),
    "reward": ("score + reward", "score + reward - 0.01"),
    "crash rule": (
        "over and reward > 0",
        "over and reward > 0 and abs(env.lander.position.x - 10) < 0.01",
    ),
    "wind": ("    env.reset(", "    env.wind_power *= 1.2\n    env.reset("),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_change_to_gymnasiums_lander_turns_the_gate_red():
    pytest.importorskip("Box2D")
    shutil.copytree(ROOT / "examples" / "gymnasium", "r")
    engine, source = f'"{sys.executable}" r/engine.py', Path("r/engine.py").read_text("utf-8")
    assert [result.outcome for result in lander.accept("r", engine=engine).results] == ["LANDED"]
    flight = lander.load("r/episode.parquet")
    assert flight.events[0].frame < len(flight) - 25  # it goes on after the touchdown
    assert lander.verify("r", engine=engine).counts["identical"] == 1
    moved = {}
    for name, (old, new) in CHANGES.items():
        assert old in source
        write("r/engine.py", source.replace(old, new))
        (result,) = lander.verify("r", engine=engine).results
        moved[name] = result.status, {e.column for e in result.largest_errors if e.error > 0.01}
    assert moved["leg spring"][1] >= {"y", "angle"} and moved["wind"][1] >= {"x", "vx"}
    assert (moved["reward"], moved["crash rule"]) == (("drifted", {"score"}), ("flipped", set()))


@needs_node
def test_the_javascript_physics_agrees_on_the_whole_corpus_until_it_has_drag():
    landers = [p for p in ROOT.glob("replays/*.parquet") if lander.load(p).mission.kind == "lander"]
    assert len(landers) > 40
    results = lander.verify(landers, engine=NODE, atol=1e-6).results
    assert [(r.path, r.status, r.notes) for r in results if not r.passed] == []
    fast = ROOT / "replays/crash-too-fast.parquet"
    (dragged,) = lander.verify(fast, engine=f"{NODE} 0.02", atol=1e-6).results
    assert (dragged.status, dragged.first_divergence.frame) == ("drifted", 2)
