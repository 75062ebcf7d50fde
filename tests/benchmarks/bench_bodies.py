"""A pile of circles beside pymunk, one thread each; how it scales; and the memory of a long run."""

import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import pymunk

import lander_cli as lander
from lander_cli.physics.bodies.measures import overlaps
from lander_cli.physics.bodies.placement import filled
from lander_cli.physics.bodies.simulation import scenery_of
from lander_cli.physics.bodies.world import World, area
from tests.benchmarks.figures import Figure, peak_megabytes
from tests.physics.bodies.scenes import pile

FRAMES = 600
# The lowest rows land at once, and the highest after about 2 s. Then the pile heaves and settles.
FALLING, PILED = slice(0, 120), slice(540, 600)
TURN = 10  # frames that one engine runs before the next, so that a busy spell slows all alike


class Ours:
    def __init__(self, mission):
        new = filled(mission.fill[0], mission.seed, "fill 0")
        self.world = World(mission.sim, mission.physics, scenery_of(mission), len(new.x))
        self.world.add(new)
        self.step = self.world.step


class Pymunk:
    def __init__(self, mission):
        new, physics = filled(mission.fill[0], mission.seed, "fill 0"), mission.physics
        self.space = space = pymunk.Space()
        space.gravity = 0, -physics.gravity
        space.use_spatial_hash(1.0, 10 * len(new.x))
        right, top = mission.world.width + 1, mission.world.height
        walls = ((-1, -1), (right, -1)), ((-1, -1), (-1, top)), ((right, -1), (right, top))
        shapes = [pymunk.Segment(space.static_body, *ends, 1.0) for ends in walls]
        for x, y, radius in zip(new.x, new.y, new.radius, strict=True):
            body = pymunk.Body(area(radius), pymunk.moment_for_circle(area(radius), 0, radius))
            body.position = x, y
            space.add(body)
            shapes.append(pymunk.Circle(body, radius))
        for shape in shapes:  # it multiplies the coefficients of the two shapes
            shape.friction, shape.elasticity = physics.friction**0.5, physics.restitution**0.5
        space.add(*shapes)

    def step(self, frame):
        self.space.step(1 / 60)


def milliseconds(*engines):
    """Of each engine, for each frame."""
    times = [[] for _ in engines]
    for start in range(0, FRAMES, TURN):
        for engine, own in zip(engines, times, strict=True):
            for frame in range(start, start + TURN):
                before = time.process_time()
                engine.step(frame)
                own.append(1000 * (time.process_time() - before))
    return times


def mean(values):
    return sum(values) / len(values)


def against_pymunk():
    ours = Ours(pile(200))
    our_times, their_times = milliseconds(ours, Pymunk(pile(200)))
    for phase, frames, target in (("piled", PILED, 4), ("falling", FALLING, 1)):
        us, them = mean(our_times[frames]), mean(their_times[frames])
        detail = f"{us:.2f} ms a frame against {them:.2f}"
        yield Figure(f"10,000 {phase}, times pymunk's speed", them / us, detail, at_least=target)
    shares = overlaps(ours.world.rows())
    yield Figure("mean overlap, % of a diameter", 100 * shares.mean(), at_most=1)
    yield Figure("largest overlap, % of a diameter", 100 * shares.max(), at_most=7)


def scaling():
    small, middle, large = map(mean, milliseconds(*(Ours(pile(n)) for n in (20, 200, 2000))))
    yield Figure("1,000 circles, frames a second", 1000 / small, at_least=1000)
    detail = f"{large:.1f} ms a frame against {middle:.2f}"
    yield Figure("100,000 over 10,000", large / middle, detail, at_most=15)


def memory():
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        source, flight, video = (Path(folder, name) for name in ("m.toml", "f.parquet", "v.mp4"))
        for seconds in (2, 20):
            scene = f"kind = 'bodies'\nsim.max_time = {seconds}\n[[fill]]\ncount = 3000\n"
            source.write_text(scene)
            for words in (
                ("run", source, "-o", flight),
                ("verify", flight),
                ("render", flight, "-o", video, "--size", "320x180", "--duration", 2),
            ):
                peak = peak_megabytes(sys.executable, "-m", "lander_cli", *words)
                peaks.setdefault(words[0], []).append(peak)
    for command, (short, long) in peaks.items():
        detail = f"{long:.0f} MB against {short:.0f} MB"
        what = f"`{command}`, memory for ten times the frames"
        yield Figure(what, long / short, detail, at_most=1.15)


def measure():
    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        lander.run("explosion")  # so that nothing below waits for the compiler
        yield from against_pymunk()
        yield from scaling()
        yield from memory()
