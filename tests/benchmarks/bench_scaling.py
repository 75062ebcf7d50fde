"""Each command at a usual size and at ten times that: the cost may grow no faster than the job.

Start-up would hide any growth, so the time and the peak memory of a tiny job of the same sort are
taken off.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from math import sqrt
from pathlib import Path
from unittest import mock

import lander_cli as lander
from tests.benchmarks.figures import Figure, peak_megabytes
from tests.support import ROOT, write

# Ten, with room for noise, and for data that has outgrown the processor's caches.
MOST = 13
# Memory that does not grow at all would give noise over noise, so less counts as this much.
LEAST_MEGABYTES = 2
# In one process, and by turns: a process's start varies by more than a usual job takes.
TIMED = """
import contextlib, functools, gc, io, json, sys
from lander_cli.cli import execute
from tests.benchmarks.figures import best_seconds

def command(words):
    with contextlib.redirect_stdout(io.StringIO()):
        assert execute(words) == 0

gc.set_threshold(100_000)  # as `lander` does
jobs = [functools.partial(command, words) for words in json.loads(sys.argv[1])]
print(json.dumps(best_seconds(*jobs, rounds=5)))
"""
LANDER = (sys.executable, "-m", "lander_cli")


def toml_array(name, entries):
    return f"{name} = [\n" + "".join(f"{{ {entry} }},\n" for entry in entries) + "]\n"


def run(name, mission):
    return f"run {write(f'{name}.toml', mission)} -o {name}.parquet"


def weaving(frames):
    """A weightless craft that crosses its terrain, and turns the other way every ten frames."""
    steps = (f"at = {k / 6}, turn = {(-1) ** k}" for k in range(frames // 10))
    return toml_array("script", steps) + (
        f"physics.gravity = 0\nstart.vx = {6000 / frames}\nsim.max_time = {frames / 60}\n"
    )


def run_lander(frames):
    return run(f"lander-{frames}", weaving(frames))


def run_bodies(count):
    side = 3 * sqrt(count)
    box = f"world = {{ width = {side}, height = {side} }}\nsim.max_time = 1\n"
    return run(f"bodies-{count}", f'kind = "bodies"\n{box}[[fill]]\ncount = {count}\nspeed = 3\n')


def run_rover(count):
    """A slalom with as many obstacles and surfaces as waypoints."""
    gates = range(1, count + 1)
    course = (
        toml_array("waypoint", (f"x = {3 * (k % 2)}, y = {20 * k}, radius = 4" for k in gates))
        + toml_array("obstacle", (f"x = {12 * (-1) ** k}, y = {20 * k}, radius = 1" for k in gates))
        + toml_array("surface", (f"x = 0, y = {20 * k}, radius = 6, grip = 0.8" for k in gates))
    )
    return run(f"rover-{count}", f'kind = "rover"\npilot = "auto"\nsim.max_time = 1e4\n{course}')


def verify(flights):
    lander.run("apollo11").save(first := Path(f"flights-{flights}", "0.parquet"))
    for number in range(1, flights):
        shutil.copy(first, first.with_stem(str(number)))
    return f"verify {first.parent} --jobs 1"


def render(pictures):
    lander.run(write("filmed.toml", weaving(2 * pictures))).save(flight := f"{pictures}.parquet")
    return f"render {flight} -o film.mp4 --size 640x360 --fps 30 --outro 0"


def sweep(cases):
    vary = "--vary start.vx=normal(0,8) --vary start.x=uniform(60,340)"
    return f"sweep apollo11 -n {cases} {vary} -o cases.parquet --jobs 1"


# What makes the command line, what it counts, and the tiny and the usual size.
JOBS = {
    "run, a lander": (run_lander, "frames", 60, 36_000),
    "run, bodies": (run_bodies, "bodies", 10, 1000),
    "run, many bodies": (run_bodies, "bodies", 10, 10_000),
    "run, a rover": (run_rover, "waypoints", 2, 300),
    "verify": (verify, "flights", 1, 100),
    "render": (render, "pictures", 5, 180),
    "sweep": (sweep, "cases", 64, 10_000),
}


def net_seconds(tiny, jobs):
    command = [sys.executable, "-c", TIMED, json.dumps([tiny, *jobs])]
    fixed, *times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return [seconds - fixed for seconds in times]


def growth(name, line, unit, smallest, size):
    tiny, *jobs = (line(count).split() for count in (smallest, size, 10 * size))
    what = f"{name}: {{}} for {10 * size:,} {unit} over {size:,}"
    usual, large = net_seconds(tiny, jobs)
    yield Figure(what.format("time"), large / usual, f"{large:.2f} s, {usual:.3f} s", at_most=MOST)
    if os.name == "posix":
        fixed = peak_megabytes(*LANDER, *tiny)
        usual, large = (peak_megabytes(*LANDER, *job) - fixed for job in jobs)
        ratio = max(large, LEAST_MEGABYTES) / max(usual, LEAST_MEGABYTES)
        detail = f"{large:.0f} MB, {usual:.0f} MB, above {fixed:.0f} MB"
        yield Figure(what.format("memory"), ratio, detail, at_most=MOST)


def measure():
    # Compiled throughout: a switch on the way to the larger job would flatter it.
    settings = {"LANDER_JIT": "1", "PYTHONPATH": str(ROOT)}
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        mock.patch.dict(os.environ, settings),
    ):
        for name, job in JOBS.items():
            yield from growth(name, *job)
