"""Tiny games of both kinds, which behave alike, and a key log to play them."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

import lander_cli as lander
from tests.support import write

needs_browser = pytest.mark.skipif(
    not (find_spec("playwright") and shutil.which("chromium")),
    reason="needs Playwright and Chromium",
)
needs_pygame = pytest.mark.skipif(not find_spec("pygame"), reason="needs pygame")
KINDS = [pytest.param("html", marks=needs_browser), pytest.param("py", marks=needs_pygame)]

# The ship falls from y = 50 at 400 px/s², or brakes at as much while Up is held, down to 250.
SOURCES = {
    "html": """<!doctype html><body style="margin: 0"><canvas width=400 height=300></canvas><script>
const pen = document.querySelector("canvas").getContext("2d"), SPEED = 30;
let y = 50, vy = 0, up = 0, last, outcome = null;
const rocks = [7, 8].map((id) => ({ id, x: Math.random() * 300, y: 100, radius: 9 }));
onkeydown = ({ key }) => key === "r" ? [y, vy, outcome] = [50, 0, null] : up = key === "ArrowUp";
onkeyup = () => (up = 0);
function frame(now) {
  const dt = (now - (last ?? now)) / 1000; last = now;
  // EACH
  if (!outcome) { vy += (400 - 800 * up) * dt; y += vy * dt; }
  if (!outcome && y >= 250) outcome = vy < 350 ? "LANDED" : "CRASHED";
  for (const rock of rocks) rock.x += SPEED * dt;
  pen.fillStyle = "#102040"; pen.fillRect(0, 0, 400, 300);
  pen.fillStyle = "#ff0000"; pen.fillRect(190, y - 10, 20, 20);
  requestAnimationFrame(frame);
}
requestAnimationFrame(frame);
window.landerState = () => ({ x: 200, y, vy, rocks, outcome /* MORE */ });
</script>""",
    "py": """import pygame, random, time
pygame.init(); screen, clock, SPEED = pygame.display.set_mode((400, 300)), pygame.time.Clock(), 30
y, vy, outcome = 50, 0, None
rocks = [{"id": id, "x": random.random() * 300, "y": 100, "radius": 9} for id in (7, 8)]
def lander_state(): return dict(x=200, y=y, vy=vy, rocks=rocks, outcome=outcome,  # MORE
    )
while True:
    dt = clock.tick(60) / 1000
    for event in pygame.event.get():
        if event.type == pygame.QUIT: raise SystemExit
    # EACH
    if not outcome: vy += (400 - 800 * pygame.key.get_pressed()[pygame.K_UP]) * dt; y += vy * dt
    if not outcome and y >= 250: outcome = "LANDED" if vy < 350 else "CRASHED"
    for rock in rocks: rock["x"] += SPEED * dt
    screen.fill("#102040"); screen.fill("#ff0000", (190, y - 10, 20, 20))
    pygame.display.flip()
""",
}


def game(kind, each="", more="", **edits):
    """Write a game, with a statement for each frame, more of a state, and other edits."""
    text = SOURCES[kind].replace("// EACH" if kind == "html" else "# EACH", each)
    text = text.replace("/* MORE */", f", {more}").replace("# MORE", more)
    for old, new in edits.values():
        assert old in text
        text = text.replace(old, new)
    return write(f"game/game.{kind}", text)


def played(path, output="flights/a.parquet", **keywords):
    """Brake from 0.7 s to 0.9 s, which lands."""
    keys = write("keys.csv", "t,type,code\n0.7,keydown,ArrowUp\n0.9,keyup,ArrowUp\n")
    keywords.setdefault("overrides", {"sim.max_time": 3})
    (recorded,) = lander.record(path, output, inputs=keys, **keywords)
    return recorded


@contextmanager
def recording(path, *options):
    line = [sys.executable, "-m", "lander_cli", "record", path, "-o", "flights/a.parquet", *options]
    hidden = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=hidden, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
