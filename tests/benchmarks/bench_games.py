"""The example games: how fast they replay, and what recording costs in time and in bytes."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lander_cli as lander
from tests.benchmarks.devtools import tab
from tests.benchmarks.figures import Figure, best_seconds
from tests.support import ROOT, write

EXAMPLES = ROOT / "examples/games"
GAMES = {"browser": "index.html", "pygame": "game.py"}
LANDER = sys.executable, "-m", "lander_cli"
HIDDEN = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
KEYS = "t,type,code\n0,keydown,ArrowUp\n0.05,keyup,ArrowUp\n"
ROUNDS, WINDOW_FRAMES, PAGE_FRAMES = 3, 3000, 300
NOW = "time.clock_gettime(time.CLOCK_MONOTONIC)"  # a clock that the recorder leaves alone

# These edits make a game play the same frames in every run, with no input and no end. The real
# clock and the real random numbers are still asked, since the recorder's work is in those.
SAME_WINDOW = {
    "LIVES = 3": "LIVES = 99",
    "pygame.init()": "import random, time\nrandom.seed(1)\npygame.init()",
    "while True:": f"began = {NOW}\nfor _ in range({WINDOW_FRAMES}):",
    "min(clock.tick(60) / 1000, 0.05)": "clock.tick() * 0 + 1 / 60",
    "display.flip()": f"display.flip()\nprint('took', {NOW} - began, flush=True)",
}
SAME_PAGE = {
    "LIVES = 3;": "LIVES = 9; let seed = 1, played = 0;",
    "Math.random()": "(Math.random(), (seed = (seed * 16807) % 2147483647) / 2147483647)",
    "Math.min((now - (last ?? now)) / 1000, 0.05)": "(played++, 1 / 60)",
}
# Every position is a full double that changes in every frame, and no two rocks move alike.
CROWD = """
import math, random, pygame
pygame.init(); pygame.display.set_mode((96, 54)); clock = pygame.time.Clock()
rocks = [dict(id=id, x=random.uniform(0, 960), y=random.uniform(0, 540), radius=id % 15 + 5)
         for id in range(50)]
speeds, t = [(random.uniform(-90, 90), random.uniform(-90, 90)) for _ in rocks], 0
def lander_state(): return dict(x=480 + 99 * math.sin(t), y=270 + 99 * math.cos(t / 3), rocks=rocks)
while True:
    dt = clock.tick(60) / 1000; t += dt
    pygame.event.get()
    for rock, (vx, vy) in zip(rocks, speeds):
        rock["x"], rock["y"] = (rock["x"] + vx * dt) % 960, (rock["y"] + vy * dt) % 540
    pygame.display.flip()
"""


def run(*words):
    done = subprocess.run(words, env=HIDDEN, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def scripted(game, output, seconds):
    keys = write(output.with_suffix(".csv"), KEYS)
    limits = "--set", f"sim.max_time={seconds}", "--set", "sim.rate=60"
    run(*LANDER, "record", game, "-o", output, "--inputs", keys, *limits)
    return output


def edited(kind, name, edits, scratch):
    folder = shutil.copytree(EXAMPLES / kind, scratch / kind)
    text = (folder / name).read_text(encoding="utf-8")
    for old, new in edits.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    write(folder / name, text)
    return folder / GAMES[kind]


def replaying(kind, scratch):
    """The fixed start-up is what the command takes for one flight of a tenth of a second."""
    game, flights = EXAMPLES / kind / GAMES[kind], EXAMPLES / kind / "flights"
    ends = [lander.load(path).row(-1) for path in flights.glob("*.parquet")]
    played, frames = sum(end["t"] for end in ends), sum(end["frame"] + 1 for end in ends)
    brief = scripted(game, scratch / f"brief-{kind}.parquet", 0.1)
    whole, fixed = best_seconds(
        lambda: run(*LANDER, "verify", flights, "--game", game),
        lambda: run(*LANDER, "verify", brief, "--game", game),
        rounds=ROUNDS,
    )
    detail = f"{played:.1f} s, or {frames:,} frames, in {whole:.2f} s"
    yield Figure(f"{kind}: played over verifying", played / whole, detail, at_least=30)
    detail = f"which is {fixed:.2f} s"
    yield Figure(f"{kind}: the same without the start-up", played / (whole - fixed), detail)


def window_frames(scratch):
    """Yields a frame's ms without and with the recorder. The game does not wait between frames."""
    game = edited("pygame", "game.py", SAME_WINDOW, scratch)
    recorded = *LANDER, "record", game, "-o", scratch / "window.parquet"
    for _ in range(ROUNDS):
        said = run(sys.executable, game), run(*recorded)
        yield [float(re.search(r"took (\S+)", each)[1]) * 1000 / WINDOW_FRAMES for each in said]


def page_frame(address):
    """The ms for which the page's main thread works in a frame, at the browser's own pace."""

    def reading():
        metrics = page.tell("Performance.getMetrics")["metrics"]
        seconds = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        return seconds, page.evaluate("played")

    with tab(address, "", 960, 540) as page:
        page.wait_for("typeof played === 'number' && played > 60")
        page.tell("Performance.enable", timeDomain="threadTicks")
        began, first = reading()
        while page.evaluate("played") < first + PAGE_FRAMES:
            time.sleep(0.25)
        ended, last = reading()
    return (ended - began) * 1000 / (last - first)


def page_frames(scratch):
    """Yields a frame's ms without and with the recorder."""
    game = edited("browser", "game.js", SAME_PAGE, scratch)
    line = *LANDER, "record", game, "-o", scratch / "page.parquet", "--no-open"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for _ in range(ROUNDS):
        with subprocess.Popen(line, text=True, **pipes) as recorder:
            try:
                address = recorder.stdout.readline().strip()
                yield page_frame(game.as_uri()), page_frame(address)
            finally:
                recorder.terminate()


def measure():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for kind, frames in ("browser", page_frames), ("pygame", window_frames):
            yield from replaying(kind, scratch)
            plain, recorded = map(min, zip(*frames(scratch), strict=True))
            what, detail = (
                "ms that recording adds to a frame",
                f"{recorded:.2f} against {plain:.2f}",
            )
            yield Figure(f"{kind}: {what}", recorded - plain, detail, at_most=1)
        path = scripted(write(scratch / "crowd/game.py", CROWD), scratch / "crowd.parquet", 600)
        last = lander.load(path).row(-1)
        assert last["t"] > 599
        what, detail = "MB for ten minutes with 50 moving entities", f"{last['frame'] + 1:,} frames"
        yield Figure(what, path.stat().st_size / 1e6, detail, at_most=10)
